//! The ways in which a plugin's code can run: in Python, as an executable, in Luau or as WebAssembly.
//!
//! A runtime loads files, says what they declare, and makes calls. It decides nothing: checking a
//! declaration against its point, ordering, and failing closed are in `load` and `responder`.

mod call_states;
mod executable;
mod external;
mod log;
#[cfg(feature = "luau")]
mod luau;
mod manifest;
mod python;
mod wait;
#[cfg(feature = "wasm")]
mod wasm;

use std::cell::OnceCell;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use self::external::Installed;
pub use self::external::PrivateCopy;
pub use self::manifest::{Declared, Manifest};
pub use self::python::{PACKAGE as PYTHON_PACKAGE, REQUIREMENTS, environments_of};
pub use self::wait::{Failure, FailureKind};
use super::host::Host;
use super::target::Target;
use super::trust::{File, Snapshot};
use crate::plugins::base::{Answer, Reader, Tier};

/// The time limit for loading a plugin, and the default limit for a call.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);
/// The name of a plugin's WebAssembly module.
pub const MODULE: &str = "extensions.wasm";
#[cfg(not(feature = "wasm"))]
const NO_WASM: &str = "extensions.wasm: this program was built without WebAssembly";
/// The most bytes that a plugin may hand the host at once.
const LARGEST_ANSWER: usize = 64 << 20;

/// What an extension answered, or why it gave no answer.
pub type Reply = Result<Answer, Failure>;
/// The future of a reply. Dropping it abandons the call.
pub type LaterReply = Pin<Box<dyn Future<Output = Reply> + Send>>;

pub trait Runtime: Send + Sync {
    /// Blocks until the extension has answered.
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply;

    /// Like `call`, for an async point, whose thread must not block on another process or an async function.
    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply;
}

/// One extension of a runtime.
pub struct Callee {
    /// The extension's index in the [`Manifest`].
    pub id: usize,
    pub target: Target,
    pub limit: Duration,
    /// The parameters that the extension may read, including `call`.
    pub parameters: Vec<&'static str>,
    /// One bit for each of the parameters that is a former name, until the host is told that it is in use.
    untold: AtomicU64,
}

impl Callee {
    pub fn new(id: usize, target: Target, limit: Duration, parameters: Vec<&'static str>) -> Self {
        let is_former = |name: &&str| target.site.meta.successor_of(name).is_some();
        let untold = parameters.iter().enumerate().map(|(index, name)| u64::from(is_former(name)) << index).sum();
        Self { id, target, limit, parameters, untold: AtomicU64::new(untold) }
    }

    /// Returns a notice for the host if `name` is a former name of an argument, and this is its first use.
    pub fn first_use_of(&self, name: &str) -> Option<String> {
        if self.untold.load(Relaxed) == 0 {
            return None;
        }
        let bit = 1 << self.parameters.iter().position(|other| *other == name)?;
        self.target.renaming(name).filter(|_| self.untold.fetch_and(!bit, Relaxed) & bit != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    Luau,
    Executable,
    Wasm,
}

impl Language {
    pub const ALL: [Self; 4] = [Self::Python, Self::Luau, Self::Executable, Self::Wasm];

    /// The name of the file at the top of a plugin that declares extensions in this language.
    pub fn callbacks(self) -> Option<&'static str> {
        match self {
            Self::Python => Some("register_callbacks.py"),
            Self::Luau => Some("register_callbacks.luau"),
            Self::Executable => None,
            Self::Wasm => Some(MODULE),
        }
    }

    /// The syntax that marks the extension in a file of the tree, for messages.
    pub fn mark(self) -> &'static str {
        if self == Self::Luau { "hookpoint.extension" } else { "@extension" }
    }

    /// Whether this language can get `parameter`. An executable gets its parameters without asking for them, so `this`
    /// and `call` are left out.
    pub fn offers(self, parameter: &str) -> bool {
        self != Self::Executable || !matches!(parameter, "this" | "call")
    }
}

#[cfg(feature = "wasm")]
pub use self::wasm::{check as check_module, declared as declared_by_module};

#[cfg(not(feature = "wasm"))]
pub fn declared_by_module(_: &File) -> Result<Vec<Declared>, String> {
    Err(NO_WASM.to_owned())
}

#[cfg(not(feature = "wasm"))]
pub fn check_module(_: &File) -> Result<(), String> {
    Err(NO_WASM.to_owned())
}

/// A runtime that has loaded its files.
pub struct Started {
    pub language: Language,
    pub runtime: Arc<dyn Runtime>,
    pub manifest: Manifest,
}

/// A plugin that is allowed to run, from which its runtimes are started.
pub struct Source<'a> {
    host: &'a Arc<Host>,
    tier: Tier,
    name: &'a str,
    snapshot: &'a Snapshot,
    /// The private copy that the plugin's Python and its executables share.
    installed: OnceCell<Result<Arc<Installed>, String>>,
}

impl<'a> Source<'a> {
    pub fn new(host: &'a Arc<Host>, tier: Tier, name: &'a str, snapshot: &'a Snapshot) -> Self {
        Self { host, tier, name, snapshot, installed: OnceCell::new() }
    }

    pub fn start(&self, language: Language, files: &[&File]) -> Result<Started, String> {
        if language != Language::Executable && self.host.is_interrupted() {
            return Err("the host was interrupted before it loaded the plugin".to_owned());
        }
        let (runtime, manifest) = match language {
            Language::Python => python::start(self, files)?,
            Language::Executable => executable::start(self, files)?,
            #[cfg(feature = "luau")]
            Language::Luau => luau::start(self, files)?,
            #[cfg(not(feature = "luau"))]
            Language::Luau => return Err("this program was built without Luau".to_owned()),
            #[cfg(feature = "wasm")]
            Language::Wasm => wasm::start(self, files[0])?,
            #[cfg(not(feature = "wasm"))]
            Language::Wasm => return Err(NO_WASM.to_owned()),
        };
        Ok(Started { language, runtime, manifest })
    }

    /// Builds the environment that the plugin's `requirements.txt` asks for.
    pub fn install(&self) -> Result<(), String> {
        python::install(self)
    }

    fn installed(&self) -> Result<Arc<Installed>, String> {
        let make = || Installed::new(self).map_err(|error| format!("cannot make a private copy of it: {error}"));
        self.installed.get_or_init(|| make().map(Arc::new)).clone()
    }
}
