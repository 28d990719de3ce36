#[hookpoint::extension]
fn wrong_type(_grams: &mut u64) {}
