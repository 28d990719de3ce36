//! A shop with two points. All of its rules are files under `_functions/`: add or delete one and
//! run `cargo run --example shop` again.
//!
//! Given a folder, it also loads the plugins in it, with no build step. This one needs `python3`:
//! `cargo run --example shop -- examples/shop/user`.

mod cart;

use cart::Cart;
use hookpoint::plugins::PluginError;
use hookpoint::{Plugins, extensible};

hookpoint::extensions!("shop/_functions");

/// What it costs to send a parcel, in cents.
#[extensible]
fn shipping(grams: u32) -> u32 {
    300 + grams / 10
}

fn main() -> Result<(), PluginError> {
    // A plugin that does not load may have held a guard, so the shop does not open without it.
    let load = |folder| Plugins::builder().user_dir(folder).fail_on_faults().load();
    let _plugins = std::env::args().nth(1).map(load).transpose()?;

    println!("Extensions, in the order they run:");
    for point in hookpoint::points() {
        println!("  {}", point.key());
        for extension in point.extensions() {
            println!("    {:5} {:3} {}", extension.phase(), extension.order(), extension.name());
        }
    }

    println!("\nThe cart, which by itself takes anything as typed:");
    let mut cart = Cart::default();
    for item in ["  green tea ", "teapot", " sword "] {
        println!("  add({item:?}) -> {:?}", cart.add(item.to_owned()));
    }
    println!("  items: {:?}", cart.items);
    println!("  log:   {:?}", cart.log);

    println!("\nShipping, which by itself is 300 + grams / 10:");
    for grams in [10, 1_000, 50_000] {
        println!("  shipping({grams}) -> {}", shipping(grams));
    }
    Ok(())
}

#[test]
fn the_tree_trims_refuses_and_audits() {
    let mut cart = Cart::default();
    assert_eq!(cart.add(" tea ".into()), Ok(1));
    assert_eq!(cart.add(" sword ".into()), Err(cart::Error::Banned));
    assert_eq!(cart.items, ["tea"]);
    assert_eq!(cart.log, ["added tea", "refused sword"]);
}

#[test]
fn the_tree_changes_shipping() {
    assert_eq!([10, 1_000, 50_000].map(shipping), [0, 400, 1_500]);
}

#[test]
fn a_plugin_refuses_an_item() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/shop/user");
    let _plugins = Plugins::builder().user_dir(folder).fail_on_faults().load().unwrap();
    assert_eq!(Cart::default().add(" teapot".into()), Err(cart::Error::Plugin("teapots are sold out".into())));
}
