//! From a name to a model.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::aliases::{self, Alias};
use super::providers::{PROVIDERS, Target, parse_url};
use super::recording::Replay;
use super::remote::RemoteModel;
use super::variables;
use crate::{Error, Model, Secrets, read_text};

/// Returns the model called `PROVIDER/NAME` or `replay/FILE`. Nothing is sent until it is asked to
/// respond. For a user's aliases too, go through a [`ModelCatalog`].
///
/// `base_url` replaces the provider's own address, and ends in the API's version (`…/v1`). The
/// key comes from the provider's usual environment variable, and is optional with a `base_url`.
/// Timeouts and the limit on output come from the live [`settings`](crate::settings).
pub fn connect(model: &str, base_url: Option<&str>) -> Result<Arc<dyn Model>, Error> {
    ModelCatalog::default().connect(model, base_url)
}

/// The providers, and the aliases of a user's `models.json`. The default has no aliases.
#[derive(Default)]
pub struct ModelCatalog {
    path: PathBuf,
    aliases: Vec<Alias>,
    /// Why the file as a whole is unusable.
    file_fault: Option<String>,
}

impl ModelCatalog {
    /// Reads `models.json` in the user folder, if there is one.
    ///
    /// A fault in it shows in [`faults`](Self::faults), and when the alias that has it is used.
    pub fn load(user_dir: &Path) -> Self {
        let path = user_dir.join("models.json");
        let parsed = read_text(&path).map_err(|error| error.to_string()).and_then(|text| {
            aliases::parse(&text.unwrap_or_default()).map_err(|fault| format!("{}: {fault}", path.display()))
        });
        match parsed {
            Ok(aliases) => Self { path, aliases, file_fault: None },
            Err(fault) => Self { path, aliases: Vec::new(), file_fault: Some(fault) },
        }
    }

    /// Like [`connect`], but `model` may be an alias, which beats any other reading of it.
    pub fn connect(&self, model: &str, base_url: Option<&str>) -> Result<Arc<dyn Model>, Error> {
        let alias = self.aliases.iter().find(|alias| alias.name.eq_ignore_ascii_case(model.trim()));
        let target = match (alias, model.strip_prefix("replay/")) {
            (Some(alias), _) => self.target_of(alias).cloned(),
            (None, Some(file)) => return Ok(Arc::new(Replay::open(Path::new(file))?)),
            (None, None) => Target::parse(model).map_err(|fault| self.with_alternatives(fault)),
        };
        let mut target = target.map_err(Error::Config)?;
        if let Some(text) = base_url {
            let fault = || Error::Config(format!("the base URL `{text}` is not an http:// or https:// address"));
            target.base_url = Some(parse_url(text).ok_or_else(fault)?);
        }
        Ok(Arc::new(RemoteModel::new(target).map_err(Error::Config)?))
    }

    /// The names of the aliases in the file's order, faulty ones included.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.aliases.iter().map(|alias| &*alias.name)
    }

    /// A message for each fault in `models.json`, which names the file, the alias and the field.
    pub fn faults(&self) -> Vec<String> {
        let of_aliases = self.aliases.iter().filter_map(|alias| self.target_of(alias).err());
        self.file_fault.iter().cloned().chain(of_aliases).collect()
    }

    /// Every provider's key in the environment, and the keys and secret headers of the aliases.
    pub fn secrets(&self) -> Secrets {
        let usual =
            PROVIDERS.iter().flat_map(|provider| provider.key_variables).filter_map(|name| variables::read(name));
        Secrets::new(usual.chain(self.aliases.iter().flat_map(|alias| alias.secrets.iter().cloned())))
    }

    fn target_of<'a>(&self, alias: &'a Alias) -> Result<&'a Target, String> {
        alias.target.as_ref().map_err(|fault| format!("{}: alias `{}`: {fault}", self.path.display(), alias.name))
    }

    fn with_alternatives(&self, fault: String) -> String {
        match &self.file_fault {
            Some(file_fault) => format!("{fault}; no alias can be used because of {file_fault}"),
            None if self.aliases.is_empty() => fault,
            None => format!("{fault}; the aliases are: {}", Vec::from_iter(self.aliases()).join(", ")),
        }
    }
}

impl fmt::Debug for ModelCatalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelCatalog").field("aliases", &Vec::from_iter(self.aliases())).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_context_length_comes_from_the_alias_the_list_or_the_default() {
        let folder = tempfile::tempdir().unwrap();
        let aliases =
            "{ small: { type: 'openai', name: 'gpt-5', context_length: 9000 }, big: 'gemini/gemini-2.5-pro' }";
        std::fs::write(folder.path().join("models.json"), aliases).unwrap();
        let catalog = ModelCatalog::load(folder.path());
        let length = |model| catalog.connect(model, Some("http://127.0.0.1/v1")).unwrap().context_length();

        assert_eq!(length("small"), 9000);
        assert_eq!(length("big"), 1_048_576);
        assert_eq!(length("openrouter/anthropic/claude-sonnet-4.5"), 200_000);
        assert_eq!(length("openai/gpt-5-chat-latest"), 128_000);
        assert_eq!(length("ollama/mine"), 128_000);
    }
}
