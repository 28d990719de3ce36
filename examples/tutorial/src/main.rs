use clap::Parser;
use hookpoint::Plugins;
use hookpoint::plugins::{Command, PluginError};

#[derive(Parser)]
enum Post {
    /// Print the price of each parcel
    Quote { country: String, weights: Vec<u32> },
    /// List, trust, disable or create plugins
    #[command(subcommand)]
    Plugins(Command),
}

fn main() -> Result<(), PluginError> {
    let builder = Plugins::builder().user_dir("user").expose(["post::*"]).sandboxed_only();
    match Post::parse() {
        Post::Plugins(command) => command.run(builder)?,
        Post::Quote { country, weights } => {
            let _plugins = builder.load()?;
            for grams in weights {
                println!("{grams} g: {:?}", post::shipping(country.clone(), grams));
            }
        }
    }
    Ok(())
}
