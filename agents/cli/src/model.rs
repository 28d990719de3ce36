//! Choosing the model.

use std::path::Path;
use std::sync::Arc;

use hookpoint_agent::{Error, Model, Secrets, Settings, connect};

#[derive(Debug, clap::Args)]
pub struct ModelArgs {
    /// The model to ask, as in openai/gpt-5
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,

    /// Another server for the provider's API, as in http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

pub fn open(args: &ModelArgs, settings: &Settings, _user_dir: &Path) -> Result<Arc<dyn Model>, Error> {
    // The settings' server goes with the settings' model, and gets no other model's key.
    let base_url = args.base_url.as_ref().or(settings.base_url.as_ref().filter(|_| args.model.is_none()));
    let model = args.model.as_ref().or(settings.model.as_ref());
    let model = model.ok_or_else(|| Error::Config("no model is configured: pass --model PROVIDER/NAME".to_owned()))?;
    connect(model, base_url.map(String::as_str))
}

/// Every API key within reach, in use or not.
pub fn secrets(_user_dir: &Path) -> Secrets {
    Secrets::new(std::env::var("OPENAI_API_KEY").ok())
}

/// What `hookpoint check` reports about models. It sends nothing.
pub fn faults(settings: &Settings, _user_dir: &Path) -> Vec<String> {
    let fault = settings.model.as_ref().and_then(|model| connect(model, settings.base_url.as_deref()).err());
    Vec::from_iter(fault.map(|fault| fault.to_string()))
}
