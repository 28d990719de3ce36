#[hookpoint::extension]
fn nothing() {}
