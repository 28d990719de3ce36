use hookpoint::extensible;

hookpoint::extensions!("_functions");

/// What it costs to send a parcel, in cents.
#[extensible]
pub fn shipping(country: String, grams: u32) -> Result<u32, String> {
    println!("(asking the carrier)");
    match country.as_str() {
        "FR" => Ok(300 + grams / 10),
        "DE" => Ok(500 + grams / 10),
        _ => Err(format!("we do not ship to {country}")),
    }
}
