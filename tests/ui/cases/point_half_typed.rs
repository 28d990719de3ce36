#[hookpoint::extensible]
fn shipping(grams: u32) -> u32 {
    grams.
}

#[hookpoint::extension(start = shipping)]
fn still_attaches(_grams: u32) {}

fn main() {}
