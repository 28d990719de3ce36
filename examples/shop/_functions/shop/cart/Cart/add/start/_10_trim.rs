#[hookpoint::extension]
fn trim(item: &mut String) {
    *item = item.trim().to_owned();
}
