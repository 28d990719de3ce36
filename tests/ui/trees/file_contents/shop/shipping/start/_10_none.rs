// #[hookpoint::extension]
fn nothing() {}
