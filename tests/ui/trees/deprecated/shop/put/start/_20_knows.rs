#[hookpoint::extension]
#[allow(deprecated)]
fn knows() {}
