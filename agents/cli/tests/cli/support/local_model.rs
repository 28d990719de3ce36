use std::env;
use std::net::SocketAddr;
use std::process::Command;

use super::{Run, free_address};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/local-model.sh");
const DEFAULT_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/local-model");

/// A llama.cpp server with a small real model, which runs until this is dropped.
pub struct LocalModel {
    pub address: SocketAddr,
}

impl LocalModel {
    /// The first use downloads the server and the model into `LOCAL_MODEL_CACHE`.
    pub fn start() -> Self {
        Self::with_context(8192)
    }

    pub fn with_context(tokens: u32) -> Self {
        let address = free_address();
        let model = Self { address };
        let run = Run::of(model.script("start").env("LOCAL_MODEL_CONTEXT", tokens.to_string()));
        assert_eq!(run.status, Some(0), "the local model did not start:\n{}", run.stderr);
        model
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    fn script(&self, action: &str) -> Command {
        let cache = env::var_os("LOCAL_MODEL_CACHE").unwrap_or_else(|| DEFAULT_CACHE.into());
        let mut script = Command::new(SCRIPT);
        script.env("LOCAL_MODEL_CACHE", cache).arg(action).arg(self.address.port().to_string());
        script
    }
}

impl Drop for LocalModel {
    fn drop(&mut self) {
        let _ = self.script("stop").status();
    }
}
