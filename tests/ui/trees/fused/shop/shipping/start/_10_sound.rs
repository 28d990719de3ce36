#[hookpoint::extension]
fn sound(_grams: u32) {}
