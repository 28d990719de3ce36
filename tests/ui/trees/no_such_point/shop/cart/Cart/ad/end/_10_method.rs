#[hookpoint::extension]
fn audit(_item: &str, _result: &usize) {}
