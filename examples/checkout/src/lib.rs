//! A host whose extensions, in `_functions/`, can be linked in or dropped in. `plugin/` builds the same files as a module.

use serde::{Deserialize, Serialize};

// With a profile, the linked ones run only in a scope that asks for them, so a test can compare the two ways.
hookpoint::extensions!("_functions", profile = "linked");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub customer: String,
    pub lines: Vec<Line>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub item: String,
    pub count: u32,
    pub cents: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub total: u32,
    pub text: String,
}

/// Takes payment for an order.
#[hookpoint::extensible]
pub fn pay(order: Order, coupon: &str) -> Result<Receipt, String> {
    if order.lines.is_empty() {
        return Err("the order is empty".to_owned());
    }
    let total = order.lines.iter().map(|line| line.count * line.cents).sum();
    Ok(Receipt { total, text: format!("{order:?} with {coupon:?}") })
}

/// What it costs to send a parcel, in cents.
#[hookpoint::extensible]
pub fn shipping(grams: u32) -> u32 {
    300 + grams / 10
}
