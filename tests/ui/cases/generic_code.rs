use std::fmt::{Debug, Display};
use std::path::Path;

use hookpoint::{Start, extensible, extension};

#[extensible(view(length: &usize = &text.len()))]
fn load<T: Default>(
    path: impl AsRef<Path>,
    name: impl Into<String>,
    id: impl Debug,
    value: T,
    text: String,
) -> Result<T, String> {
    let _ = (path, name, id, text);
    Ok(value)
}

#[extensible]
fn count() -> u32 {
    1
}

#[extension(start = load)]
fn hidden(_value: &u32) {}

#[extension(start = load)]
fn changes_what_a_view_reads(_length: usize, _text: &mut String) {}

#[extension(start = load)]
fn other_bound(_id: &dyn Display) {}

#[extension(end = load)]
fn hidden_result(_result: &Result<u32, String>) {}

#[extension(start = load)]
fn makes_up_a_result() -> Result<Start<u32>, String> {
    Ok(Start::Return(1))
}

#[extension(start = load)]
fn error_at_start(_error: Option<&String>) {}

#[extension(end = load)]
fn error_by_reference(_error: &String) {}

#[extension(end = load)]
fn error_of_another_type(_error: Option<&u32>) {}

#[extension(end = count)]
fn no_error(_error: Option<&String>) {}

#[extension(end = count)]
fn error_beside_result(_result: &mut u32, _error: Option<&String>) {}

fn main() {}
