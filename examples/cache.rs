//! A cache: one extension answers from it, and another fills it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hookpoint::{Call, Start, extensible, extension};

#[extensible]
fn exchange_rate(currency: &str, requests: &mut u32) -> Result<f64, String> {
    *requests += 1;
    if currency == "EUR" { Ok(1.08) } else { Err(format!("no rate for {currency}")) }
}

static RATES: Mutex<BTreeMap<String, f64>> = Mutex::new(BTreeMap::new());

// Late, so that it sees the arguments as other extensions leave them.
#[extension(start = exchange_rate, order = 90)]
fn look_up(currency: &str) -> Start<Result<f64, String>> {
    RATES.lock().unwrap().get(currency).map_or(Start::Continue, |&rate| Start::Return(Ok(rate)))
}

// Early, so that it stores the body's own result. Later end extensions run on a hit too.
#[extension(end = exchange_rate, order = 10)]
fn store(currency: &str, result: &Result<f64, String>, call: &Call) {
    if let (Ok(rate), false) = (result, call.skipped()) {
        RATES.lock().unwrap().insert(currency.to_owned(), *rate);
    }
}

fn main() {
    let mut requests = 0;
    for currency in ["EUR", "EUR", "XXX", "XXX"] {
        let rate = exchange_rate(currency, &mut requests);
        println!("{currency}: {rate:?}, after {requests} requests");
    }
}

#[test]
fn successes_are_cached_and_errors_are_not() {
    let mut requests = 0;
    let found = ["EUR", "EUR", "XXX", "XXX"].map(|currency| exchange_rate(currency, &mut requests).ok());
    assert_eq!((found, requests), ([Some(1.08), Some(1.08), None, None], 3));
}
