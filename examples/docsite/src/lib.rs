//! A service that renders pages from any storage. `docsite-hooks` extends it from another crate.

use std::path::Path;
use std::time::Duration;

use hookpoint::{Scope, extensible};
use serde::de::DeserializeOwned;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    Missing,
    Malformed(String),
    Refused(String),
    Timeout,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page(pub String);

#[derive(Default)]
pub struct Config {
    /// A delay that simulates real work.
    pub latency: Duration,
    pub is_public: bool,
}

#[extensible]
pub trait Storage: Send + Sync {
    fn read(&self, path: &Path) -> Result<String, Error>;

    fn write(&self, path: &Path, text: &str) -> Result<(), Error>;

    #[extensible]
    fn exists(&self, path: &Path) -> Result<bool, Error> {
        Ok(self.read(path).is_ok())
    }
}

pub struct Service<S> {
    storage: S,
    config: Config,
    hooks: Scope,
}

#[extensible(scope = self.hooks, view(config: &Config = &self.config))]
impl<S: Storage> Service<S> {
    /// The extensions of `hooks` apply to this service alone.
    pub fn new(storage: S, config: Config, hooks: Scope) -> Self {
        Self { storage, config, hooks }
    }

    #[extensible]
    pub async fn render(&self, path: impl AsRef<Path>) -> Result<Page, Error> {
        let text = self.storage.read(path.as_ref())?;
        tokio::time::sleep(self.config.latency).await;
        tracing::info!("rendered");
        Ok(Page(format!("<p>{text}</p>")))
    }

    #[extensible]
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        serde_json::from_str(&self.storage.read(Path::new(name))?).map_err(|error| Error::Malformed(error.to_string()))
    }

    /// Writes a page, and then names it in the index.
    #[extensible]
    pub async fn publish(&self, name: &str, text: &str) -> Result<(), Error> {
        self.storage.write(Path::new(name), text)?;
        tokio::time::sleep(self.config.latency).await;
        let index = self.storage.read(Path::new("index"))?;
        self.storage.write(Path::new("index"), &format!("{index} {name}"))
    }
}
