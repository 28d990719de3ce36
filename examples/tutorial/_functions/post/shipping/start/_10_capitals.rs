#[hookpoint::extension]
fn capitals(country: &mut String) {
    country.make_ascii_uppercase();
}
