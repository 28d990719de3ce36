//! All that the shop offers to its users' plugins.

use std::path::Path;

use hookpoint::Plugins;
use hookpoint::plugins::{Builder, Function};
use serde_json::json;

pub fn builder(user_dir: &Path) -> Builder {
    Plugins::builder()
        .user_dir(user_dir)
        .project_dir(".shop")
        .version("1.0.0")
        .expose(["shop::*"])
        .sandboxed_only()
        .add_function("stock", Function::new(stock).doc("How many of an item the shop has.").typed())
        .settings("stock", json!({ "keep_back": 1 }))
}

fn stock(item: String) -> Result<u32, String> {
    match item.as_str() {
        "tea" | "green tea" => Ok(40),
        "teapot" => Ok(1),
        _ => Err(format!("the shop has never sold `{item}`")),
    }
}
