//! The Python that a plugin runs in: the host's, or a virtual environment with the plugin's own packages.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, iter};

use serde::{Deserialize, Serialize};

use crate::plugins::base::Tier;
use crate::plugins::host::Host;
use crate::plugins::runtime::Source;
use crate::plugins::runtime::wait::{Deadline, Wait};
use crate::plugins::system::{self, PYTHON_COMMANDS, PYTHON_OF_ENVIRONMENT};
use crate::plugins::trust::{File, Store, digest};

pub const REQUIREMENTS: &str = "requirements.txt";
const TIME_TO_INSTALL: Duration = Duration::from_secs(30 * 60);
const PREFIX: &str = "environment-";

/// Runs a module as `python -m` would, with all that it prints on standard error, which the host passes on.
const RUN_MODULE: &str = "import os, runpy, sys; os.dup2(2, 1); del sys.argv[0]; runpy.run_module(sys.argv[0], run_name='__main__', alter_sys=True)";

/// A record of which environment in its folder is complete, and of the digest that it was built from.
#[derive(Default, Serialize, Deserialize)]
struct Built {
    folder: String,
    digest: String,
}

impl Store for Built {
    const FILE_NAME: &str = "installed.json";
}

pub struct Interpreter {
    pub path: PathBuf,
    /// The text of `requirements.txt`, if this is the host's Python, which may or may not have those packages.
    pub unchecked_requirements: Option<String>,
    is_private: bool,
    install_command: String,
}

impl Interpreter {
    pub fn of(source: &Source<'_>) -> Result<Self, String> {
        let Some(requirements) = source.snapshot.file(REQUIREMENTS) else { return Self::of_host(source) };
        let (root, install_command) = (root_of(source), install_command(source));
        match Built::read(&root).map_err(|error| error.to_string())? {
            Built { folder, .. } if folder.is_empty() => {
                let unchecked_requirements = Some(String::from_utf8_lossy(&requirements.bytes).into_owned());
                Ok(Self { unchecked_requirements, ..Self::of_host(source)? })
            }
            Built { folder, digest } if digest == digest_of(source, requirements) => {
                let path = system::place_in(&root.join(folder), PYTHON_OF_ENVIRONMENT);
                Ok(Self { path, unchecked_requirements: None, is_private: true, install_command })
            }
            _ => Err(format!(
                "its {REQUIREMENTS}, or a file that it names, has changed since the packages were installed; run {install_command}"
            )),
        }
    }

    fn of_host(source: &Source<'_>) -> Result<Self, String> {
        let path = source.host.options.python.clone().or_else(system::find_python);
        let path = path.ok_or_else(|| no_python(PYTHON_COMMANDS))?;
        Ok(Self { path, unchecked_requirements: None, is_private: false, install_command: install_command(source) })
    }

    pub fn cannot_start(&self, error: &io::Error) -> String {
        let path = self.path.display();
        match error.kind() {
            _ if self.is_private => format!("cannot start {path}: {error}; run {}", self.install_command),
            ErrorKind::NotFound if self.path.is_relative() => no_python(&format!("`{path}`")),
            _ => format!("cannot start `{path}`: {error}"),
        }
    }

    pub fn lacks(&self, requirement: &str) -> String {
        format!("{REQUIREMENTS}: `{requirement}` is not installed; run {}", self.install_command)
    }
}

fn no_python(commands: &str) -> String {
    format!("it needs Python 3.9 or later, and there is no {commands} on the PATH")
}

fn install_command(Source { host, name, .. }: &Source<'_>) -> String {
    host.command(&format!("install {name}"))
}

fn root_of(source: &Source<'_>) -> PathBuf {
    environments_of(source.host, source.tier, source.name)
}

/// The folder that holds a plugin's packages.
pub fn environments_of(host: &Host, tier: Tier, plugin: &str) -> PathBuf {
    host.folder_for("plugin_environments", tier, plugin)
}

/// Hashes `requirements.txt` and the plugin's files that it names, such as wheels, but not the plugin's code.
fn digest_of(source: &Source<'_>, requirements: &File) -> String {
    let text = String::from_utf8_lossy(&requirements.bytes);
    let text = system::with_slashes(&text);
    let named = text.split_whitespace().map(|word| word.trim_start_matches('\u{feff}').trim_start_matches("./"));
    digest(iter::once(requirements).chain(named.filter_map(|path| source.snapshot.file(path))))
}

/// Builds a new environment. The one that the plugin had is removed only once the new one is complete.
pub fn install(source: &Source<'_>) -> Result<(), String> {
    let requirements = source.snapshot.file(REQUIREMENTS).ok_or(format!("it has no {REQUIREMENTS}"))?;
    let installed = source.installed()?;
    let root = root_of(source);
    let base = Interpreter::of_host(source)?;
    let folder = fs::create_dir_all(&root).and_then(|()| tempfile::Builder::new().prefix(PREFIX).tempdir_in(&root));
    let folder = folder.map_err(|error| format!("{}: {error}", root.display()))?;

    let (mut wait, deadline) = (Wait::new(source.host), Deadline::after(TIME_TO_INSTALL));
    let mut run = |python: &Path, module: &str, arguments: &[&Path]| {
        let mut command = Command::new(python);
        command.args(["-I", "-u", "-X", "utf8", "-c", RUN_MODULE, module]).args(arguments);
        // Run in the private copy, so that a relative path in the file leads to bytes that were trusted.
        command.current_dir(installed.files()).stdin(Stdio::null()).stdout(Stdio::null());
        let mut process = installed.spawn(&mut command).map_err(|error| base.cannot_start(&error))?;
        process.succeed(&mut wait, deadline).map_err(|failure| format!("`{module}` {}", failure.cause))
    };
    run(&base.path, "venv", &[folder.path()])?;
    let arguments =
        ["install", "--no-input", "--no-cache-dir", "--disable-pip-version-check", "--requirement", &requirements.path];
    run(&system::place_in(folder.path(), PYTHON_OF_ENVIRONMENT), "pip", &arguments.map(Path::new))?;

    let name = folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut built = Built { folder: name, digest: digest_of(source, requirements) };
    let saved = Built::edit(&root, |record| {
        std::mem::swap(record, &mut built);
        Ok(())
    });
    saved.map_err(|error| error.to_string())?;
    let _ = folder.keep();
    if built.folder.starts_with(PREFIX) && !built.folder.contains(std::path::is_separator) {
        // This is only clean-up, so errors are ignored.
        let _ = fs::remove_dir_all(root.join(built.folder));
    }
    Ok(())
}
