use hookpoint::{extensible, extension};

#[extensible(was = "put")]
fn not_a_whole_key() {}

#[extensible(was = "shop::put", was = "shop::put")]
fn key_twice() {}

#[extensible(module = "shop", was = "shop::itself")]
fn itself() {}

#[extensible(arg(item))]
fn no_former_name(_item: u8) {}

#[extensible(arg(name, was = "item"))]
fn names_swapped(_item: u8) {}

#[extensible(hide(secret), arg(secret, was = "key"))]
fn hidden(_secret: u8) {}

#[extensible(arg(item, was = "count"))]
fn name_in_use(_item: u8, _count: u8) {}

#[extensible(arg(item, was = "an item"))]
fn no_identifier(_item: u8) {}

#[extensible(fail = |error| error)]
fn cannot_fail() -> u8 {
    0
}

#[extensible(fail = |error| error.to_string())]
fn another_error() -> Result<(), (u8, u8)> {
    Ok(())
}

#[extensible(hide(result), fail = |_| 0)]
fn hidden_result() -> Result<(), u8> {
    Ok(())
}

struct Cart;

#[extensible]
impl Cart {
    #[extensible(fail = |_| Self)]
    fn names_self(&self) -> Result<(), Cart> {
        Ok(())
    }
}

#[extensible(arg(item, was = "name"))]
fn add(_item: u8) {}

#[allow(deprecated)]
#[extension(start = add)]
fn both_names(item: &u8, name: &u8) {
    let _ = (item, name);
}

fn main() {}
