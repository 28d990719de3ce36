#[hookpoint::extension(end = shop::shipping)]
fn nothing() {}
