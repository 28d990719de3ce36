use std::borrow::Cow;
use std::fmt::Debug;
use std::path::Path;

use hookpoint::{extensible, extension};

#[extensible]
fn open(_path: impl AsRef<Path> + Clone, _job: impl Debug, _name: impl Into<String> + Clone, _to: impl AsRef<Path>) {}

#[extension(start = open)]
fn has_another_bound(_path: &mut Cow<'_, Path>) {}

#[extension(start = open)]
fn converts_with_another_bound(_name: &mut String) {}

#[extension(end = open)]
fn cannot_be_copied(_job: &dyn Debug) {}

#[extension(end = open)]
fn too_late(_to: &mut Cow<'_, Path>) {}

#[extension(start = open)]
fn not_through_a_cow(_to: &mut Path) {}

fn main() {}
