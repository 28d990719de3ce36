//! What a plugin's files declare when they are loaded.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Failure;

#[derive(Default, Clone, Deserialize)]
pub struct Manifest {
    /// A call names one by its index.
    pub extensions: Vec<Declared>,
    /// By the file that failed to load.
    pub errors: BTreeMap<String, String>,
}

#[derive(Default, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// `None` for the extension of a file in the tree, whose folder says.
    pub target: Option<String>,
    /// The file that was being loaded, and the one that has the function.
    pub loading: String,
    pub file: String,
    pub line: u32,
    pub name: String,
    pub parameters: Vec<String>,
    /// Those without a default.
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
    /// Checks what came of starting a runtime again. With any other list, a call could reach the wrong extension.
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
