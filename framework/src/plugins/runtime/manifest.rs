//! What a plugin's files declare when they are loaded.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Failure;

#[derive(Default, Clone, Deserialize)]
pub struct Manifest {
    /// The declared extensions. A call refers to one by its index.
    pub extensions: Vec<Declared>,
    /// The load errors, by the path of the file that failed.
    pub errors: BTreeMap<String, String>,
}

#[derive(Default, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// The short name or `key/phase` to attach to. It is `None` for a file in the tree, whose folder gives the target.
    pub target: Option<String>,
    /// The file that was being loaded. It may differ from `file`, which defines the function.
    pub loading: String,
    pub file: String,
    pub line: u32,
    pub name: String,
    pub parameters: Vec<String>,
    /// The parameters that have no default.
    pub required: Vec<String>,
    pub takes_all: bool,
    pub order: u32,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub guard: bool,
    pub optional: bool,
    pub timeout: Option<f64>,
}

impl Manifest {
    /// Checks that a restarted runtime declared the same extensions. Otherwise an index could reach the wrong
    /// extension.
    pub fn check_restart<T>(&self, restarted: Result<(T, Self), Failure>) -> Result<T, Failure> {
        match restarted {
            Ok((runtime, again)) if again.extensions == self.extensions => Ok(runtime),
            Ok(_) => Err("declared other extensions when it started again".to_owned().into()),
            Err(failure) => Err(failure.reworded(|cause| format!("cannot start again: {cause}"))),
        }
    }
}

impl Declared {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}
