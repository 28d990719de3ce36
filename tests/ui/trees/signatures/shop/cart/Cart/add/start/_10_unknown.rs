#[hookpoint::extension]
fn trim(itme: &mut String) {
    itme.clear();
}
