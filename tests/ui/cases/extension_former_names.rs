#![deny(deprecated)]

use hookpoint::{extensible, extension};

#[extensible(module = "shop", was = "shop::put", arg(item, was = "name"))]
fn add(_item: u8) {}

#[extension(start = put)]
fn former_key() {}

#[extension(start = add)]
fn former_name(name: &mut u8) {
    *name += 1;
}

fn main() {}
