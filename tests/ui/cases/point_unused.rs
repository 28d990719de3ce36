#![deny(unused)]

#[hookpoint::extensible]
fn never_called(never_read: u32, mut never_changed: u32) -> u32 {
    never_changed
}

struct Cart;

#[hookpoint::extensible]
impl Cart {
    #[extensible]
    fn never_called(&self) {}
}

fn main() {}
