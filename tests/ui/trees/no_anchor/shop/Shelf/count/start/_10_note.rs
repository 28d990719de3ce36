#[hookpoint::extension]
fn note() {}
