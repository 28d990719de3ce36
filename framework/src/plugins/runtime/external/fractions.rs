//! Spelling a process's fractions as serde_json would.
//!
//! Any crate in the program can turn on serde_json's `arbitrary_precision`, and a number then keeps its text. Python's
//! `1e-05` would no longer equal the host's `0.00001`, nor fit a field that is flattened or in an untagged enum.

use std::sync::LazyLock;

use serde_json::{Number, Value};

/// The most significant digits that the text of an `f64` needs. A longer number is meant to be more exact than that.
const DIGITS_OF_F64: usize = 17;

static NUMBERS_KEEP_TEXT: LazyLock<bool> =
    LazyLock::new(|| "0.50".parse::<Number>().is_ok_and(|number| number.to_string() == "0.50"));

pub fn respelt(mut value: Value) -> Value {
    if *NUMBERS_KEEP_TEXT {
        respell(&mut value);
    }
    value
}

fn respell(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(respell),
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Number(number) if number.is_f64() && significant_digits(number) <= DIGITS_OF_F64 => {
            if let Some(respelt) = number.as_f64().and_then(Number::from_f64) {
                *number = respelt;
            }
        }
        _ => {}
    }
}

fn significant_digits(number: &Number) -> usize {
    let text = number.to_string();
    let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').len()
}
