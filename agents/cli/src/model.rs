//! Choosing the model.

use std::path::{Path, PathBuf};

use hookpoint_agent::files::expand_home;
use hookpoint_agent::{Agent, Error, ModelCatalog, Secrets, Settings, record};

#[derive(Debug, clap::Args)]
pub struct ModelArgs {
    /// The model to ask: PROVIDER/NAME, as in openai/gpt-5, an alias from models.json, or replay/FILE
    #[arg(long, value_name = "MODEL")]
    pub model: Option<String>,

    /// Another server for the provider's API, as in http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,

    /// Save the model's turns, for --model replay/FILE to play back
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

impl ModelArgs {
    /// Copies the chosen model and server into the settings, so that a task added in this run inherits them.
    pub fn apply(&self, settings: &mut Settings) {
        let (model, base_url) = (self.model.as_ref(), self.base_url.as_ref());
        // The saved `base_url` belongs to the saved model, and must not be sent another model's API key.
        if model.is_some() || base_url.is_some() {
            settings.base_url = base_url.cloned();
        }
        settings.model = model.cloned().or(settings.model.take());
    }

    /// Makes the command line's model override the one in the agent's file, and starts recording for `--record`.
    pub fn choose(&self, agent: &mut Agent) -> Result<(), Error> {
        if (self.model.is_some() || self.base_url.is_some())
            && let Some(name) = self.model.clone().or_else(|| agent.model_name())
        {
            agent.set_model(&name, agent.connect_model(&name, self.base_url.clone())?);
        }
        if let Some(path) = &self.record {
            let recording = record(agent.model()?, &expand_home(path), agent.tool_context().secrets().clone())?;
            agent.set_model(agent.model_name().unwrap_or_default(), recording);
        }
        Ok(())
    }
}

/// Every API key that this process can find, whether or not it is in use.
pub fn secrets(user_dir: &Path) -> Secrets {
    ModelCatalog::load(user_dir).secrets()
}

/// The faults that `hookpoint check` reports about models. No request is sent.
pub fn faults(settings: &Settings, user_dir: &Path) -> Vec<String> {
    let catalog = ModelCatalog::load(user_dir);
    let mut faults = catalog.faults();
    let chosen = settings.model.as_ref().and_then(|model| catalog.connect(model, settings.base_url.as_deref()).err());
    let chosen =
        chosen.map(|fault| fault.to_string()).filter(|fault| !faults.iter().any(|known| fault.contains(known)));
    faults.extend(chosen.map(|fault| format!("the setting `model`: {fault}")));
    faults
}
