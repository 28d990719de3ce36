//! What the three versions share: a command that prints a snapshot, compares with one, or takes orders.

use std::{env, fs};

use hookpoint::{Plugins, api};

pub fn main(order: fn(&str, u32) -> Result<String, String>) {
    match &Vec::from_iter(env::args().skip(1))[..] {
        [] => print!("{}", api::snapshot("shop::*")),
        [command, file] if command == "breaks" => {
            api::breaks_since(&fs::read_to_string(file).unwrap()).unwrap().iter().for_each(|it| println!("{it}"));
        }
        [.., user_dir] => {
            let _plugins = Plugins::builder().user_dir(user_dir).expose(["shop::*"]).load().unwrap();
            for (item, count) in [(" tea ", 1), (" sword ", 1), ("tea", 99)] {
                println!("{:?}", order(item, count));
            }
        }
    }
}
