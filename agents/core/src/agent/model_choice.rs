use std::sync::Arc;

use hookpoint::extensible;

use super::Agent;
use crate::config::{get_settings_for_prompt, settings};
use crate::model::{Model, ModelCatalog};
use crate::types::Error;

pub(super) type Named = (String, Arc<dyn Model>);

#[derive(Default)]
pub(super) struct Models {
    /// The model in use, once it has been chosen.
    pub(super) current: Option<Named>,
    /// The model for an agent whose file names none. It takes precedence over the model in the settings.
    usual: Option<Named>,
}

impl Models {
    pub(super) fn for_sub_agent(&self) -> Self {
        Self { current: None, usual: self.current.clone().or_else(|| self.usual.clone()) }
    }
}

#[extensible(module = "hookpoint_agent")]
impl Agent {
    /// Returns the agent with its model set, as [`set_model`](Self::set_model) does.
    pub fn with_model(mut self, name: impl Into<String>, model: Arc<dyn Model>) -> Self {
        self.set_model(name, model);
        self
    }

    /// Makes the agent use `model`. After a switch to another agent, that agent uses it too, unless its file names a
    /// model.
    pub fn set_model(&mut self, name: impl Into<String>, model: Arc<dyn Model>) {
        self.models.usual = Some((name.into(), model));
        self.models.current = self.models.usual.clone();
    }

    /// The name of the agent's model, if one is configured.
    pub fn model_name(&self) -> Option<String> {
        let name = |named: &Option<Named>| named.as_ref().map(|(name, _)| name.clone());
        name(&self.models.current)
            .or_else(|| self.spec.model.clone())
            .or_else(|| name(&self.models.usual))
            .or_else(|| get_settings_for_prompt().model.clone())
    }

    /// Returns the agent's model. The first call sets the model up, which sends no request.
    pub fn model(&mut self) -> Result<Arc<dyn Model>, Error> {
        let chosen = self.models.current.take().map_or_else(|| self.choose_model(), Ok)?;
        Ok(Arc::clone(&self.models.current.insert(chosen).1))
    }

    /// Turns `PROVIDER/NAME`, an alias or `replay/FILE` into a model, and sends nothing.
    ///
    /// Extend its start, and return early, to add a provider. Extend its end to wrap every model.
    #[extensible]
    pub fn connect_model(&self, name: &str, base_url: Option<String>) -> Result<Arc<dyn Model>, Error> {
        let catalog = self.tool_context.user_dir().map(ModelCatalog::load).unwrap_or_default();
        catalog.connect(name, base_url.as_deref())
    }

    fn choose_model(&self) -> Result<Named, Error> {
        let settings = settings();
        match (&self.spec.model, &self.models.usual, &settings.model) {
            (Some(own), Some(usual), _) if *own == usual.0 => Ok(usual.clone()),
            (None, Some(usual), _) => Ok(usual.clone()),
            (Some(own), _, set) => {
                // `base_url` applies only to the model in the settings, so that its server gets no other model's key.
                let base_url = settings.base_url.clone().filter(|_| set.as_ref() == Some(own));
                let blame = |error| Error::Config(format!("{}: `model`: {error}", self.spec.source));
                Ok((own.clone(), self.connect_model(own, base_url).map_err(blame)?))
            }
            (None, None, Some(set)) => Ok((set.clone(), self.connect_model(set, settings.base_url.clone())?)),
            (None, None, None) => Err(Error::Config(format!(
                "no model is configured: pass --model PROVIDER/NAME or type /model PROVIDER/NAME, as in openai/gpt-5 with OPENAI_API_KEY set, \
                 or put model = \"PROVIDER/NAME\" in {}",
                self.tool_context.user_dir().unwrap_or("".as_ref()).join("settings.toml").display()
            ))),
        }
    }
}
