//! The work of `bench/guest`, as an Extism plugin that takes and returns its arguments by name.

use extism_pdk::{FnResult, Json, plugin_fn};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Number {
    x: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Page {
    text: String,
}

#[plugin_fn]
pub fn add(Json(number): Json<Number>) -> FnResult<Json<Number>> {
    Ok(Json(Number { x: number.x + 1 }))
}

#[plugin_fn]
pub fn replace(Json(page): Json<Page>) -> FnResult<Json<Page>> {
    Ok(Json(Page { text: page.text.replace("coffee", "tea") }))
}
