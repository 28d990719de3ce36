#[hookpoint::extension]
fn wrong_name(_weight: u32) {}
