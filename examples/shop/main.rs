//! A shop with two points. All of its rules are files under `_functions/`: add or delete one and
//! run `cargo run --example shop` again.
//!
//! It is also a whole host for plugins, which need no build step. One is in `user/plugins/`. Try
//! `cargo run --example shop -- plugins list`, or `-- plugins new mine shipping/end --luau`.

mod cart;
mod plugins;

use std::path::PathBuf;
use std::process::ExitCode;

use cart::Cart;
use clap::{Parser, Subcommand};
use hookpoint::extensible;

hookpoint::extensions!("shop/_functions");

/// What it costs to send a parcel, in cents.
#[extensible]
fn shipping(grams: u32) -> u32 {
    300 + grams / 10
}

const USER_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/shop/user");

#[derive(Parser)]
struct Arguments {
    /// The folder that holds the user's `plugins/`
    #[arg(default_value = USER_DIR)]
    user_dir: PathBuf,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List, trust, disable or begin plugins
    #[command(subcommand)]
    Plugins(hookpoint::plugins::Command),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let builder = plugins::builder(&arguments.user_dir);
    let outcome = match arguments.command {
        Some(Command::Plugins(command)) => command.run(builder),
        // A plugin that does not load may have held a guard, so the shop does not open without it.
        None => builder.load().map(|_attached| open()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn open() {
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
fn a_plugin_refuses_what_the_shops_function_and_settings_say_is_sold_out() {
    let _plugins = plugins::builder(USER_DIR.as_ref()).load().unwrap();
    assert_eq!(Cart::default().add("tea".into()), Ok(1));
    assert_eq!(Cart::default().add(" teapot".into()), Err(cart::Error::Plugin("the teapot is sold out".into())));
}

#[test]
fn the_subcommand_begins_a_plugin_in_luau_and_refuses_one_in_python() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let arguments = Arguments::parse_from(line.split(' '));
        let Some(Command::Plugins(command)) = arguments.command else { panic!("{line} has no command") };
        command.run(plugins::builder(folder.path()))
    };
    run("shop plugins new mine shipping/end --luau").unwrap();
    assert!(folder.path().join("plugins/mine/_functions/shop/shipping/end/_50_mine.luau").exists());
    assert!(run("shop plugins new other shipping").unwrap_err().to_string().contains("only sandboxed plugins"));
}
