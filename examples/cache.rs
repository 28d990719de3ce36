//! A cache: a wrapper with state, which answers in the body's place when it can.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hookpoint::{Next, extensible, extension};

#[extensible]
fn exchange_rate(currency: &str, requests: &mut u32) -> Result<f64, String> {
    *requests += 1;
    if currency == "EUR" { Ok(1.08) } else { Err(format!("no rate for {currency}")) }
}

#[derive(Default)]
struct Cache(Mutex<BTreeMap<String, f64>>);

#[extension]
impl Cache {
    // A wrapper sees the final arguments and the body's own result. End extensions run on a hit too.
    #[extension(around = exchange_rate)]
    fn cache(&self, next: Next<'_, Result<f64, String>>, currency: &str) -> Result<f64, String> {
        if let Some(&rate) = self.0.lock().unwrap().get(currency) {
            return Ok(rate);
        }
        let rate = next.run()?;
        self.0.lock().unwrap().insert(currency.to_owned(), rate);
        Ok(rate)
    }
}

fn main() {
    let _cache = hookpoint::install(Cache::default());
    let mut requests = 0;
    for currency in ["EUR", "EUR", "XXX", "XXX"] {
        let rate = exchange_rate(currency, &mut requests);
        println!("{currency}: {rate:?}, after {requests} requests");
    }
}

#[test]
fn successes_are_cached_and_errors_are_not() {
    let _cache = hookpoint::install(Cache::default());
    let mut requests = 0;
    let found = ["EUR", "EUR", "XXX", "XXX"].map(|currency| exchange_rate(currency, &mut requests).ok());
    assert_eq!((found, requests), ([Some(1.08), Some(1.08), None, None], 3));
}
