#[hookpoint::extension]
fn nothing() {}

#[hookpoint::extension]
fn more() {}
