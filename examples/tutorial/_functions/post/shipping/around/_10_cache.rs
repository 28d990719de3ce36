use std::collections::BTreeMap;
use std::sync::Mutex;

use hookpoint::Next;

static PRICES: Mutex<BTreeMap<(String, u32), u32>> = Mutex::new(BTreeMap::new());

#[hookpoint::extension]
fn cache(next: Next<'_, Result<u32, String>>, country: &str, grams: u32) -> Result<u32, String> {
    let parcel = (country.to_owned(), grams);
    if let Some(&cents) = PRICES.lock().unwrap().get(&parcel) {
        return Ok(cents);
    }
    let cents = next.run()?;
    PRICES.lock().unwrap().insert(parcel, cents);
    Ok(cents)
}
