#[hookpoint::extension]
fn asks_twice(_grams: u32, grams: u32) {}
