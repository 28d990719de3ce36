#[hookpoint::extension]
async fn nothing() {}
