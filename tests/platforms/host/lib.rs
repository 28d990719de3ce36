//! A host that knows nothing of its extensions.

use hookpoint::extensible;

#[extensible]
pub fn refund(cents: u32) -> Result<u32, String> {
    Ok(cents)
}

#[extensible]
pub async fn shipping(grams: u32) -> u32 {
    300 + grams / 10
}
