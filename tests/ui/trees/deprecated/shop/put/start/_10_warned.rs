#[hookpoint::extension]
fn warned() {}
