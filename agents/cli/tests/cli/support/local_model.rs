use std::env;
use std::net::{SocketAddr, TcpListener};
use std::process::Command;

use super::Run;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/local-model.sh");
const DEFAULT_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/local-model");

/// A llama.cpp server with a small real model, which runs until this is dropped.
pub struct LocalModel {
    pub address: SocketAddr,
}

impl LocalModel {
    /// The first use downloads the server and the model into `LOCAL_MODEL_CACHE`.
    pub fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let model = Self { address };
        let run = Run::of(&mut model.script("start"));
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
