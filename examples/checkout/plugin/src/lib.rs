//! The checkout's own tree, as a module. These types have only the fields that its files use.

use serde::{Deserialize, Serialize};

hookpoint::extensions!("../_functions");

#[derive(Serialize, Deserialize)]
struct Order {
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    item: String,
    count: u32,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    total: u32,
}
