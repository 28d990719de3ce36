#[hookpoint::extension]
fn capitals(country: &mut String) {
    *country = country.to_uppercase();
}
