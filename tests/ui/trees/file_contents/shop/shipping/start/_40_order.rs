#[hookpoint::extension(order = 5)]
fn nothing() {}
