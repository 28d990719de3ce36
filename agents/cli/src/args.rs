use clap::Parser;

/// A terminal agent whose every step can be extended.
#[derive(Debug, Parser)]
#[command(name = "hookpoint", version, arg_required_else_help = true)]
pub struct Args {
    /// Answer this message and exit
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: String,

    /// The model to ask, as in openai/gpt-5
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,

    /// Another server for the provider's API, as in http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
}
