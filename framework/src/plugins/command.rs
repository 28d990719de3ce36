//! The commands with which a user manages plugins, for a host that uses `clap`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use serde_json::json;

use super::report::unambiguous;
use super::{Builder, PluginError, PluginInfo, Plugins};

/// A ready-made `clap` subcommand for managing plugins, as in `shop plugins trust NAME`. This needs the feature `clap`.
///
/// ```no_run
/// use clap::Parser;
/// use hookpoint::{Plugins, plugins};
///
/// #[derive(Parser)]
/// enum Shop {
///     /// Open the shop
///     Open,
///     /// List, trust, disable or begin plugins
///     #[command(subcommand)]
///     Plugins(plugins::Command),
/// }
///
/// let builder = Plugins::builder().user_dir("/home/me/.shop").project_dir(".shop");
/// match Shop::parse() {
///     Shop::Plugins(command) => command.run(builder)?,
///     Shop::Open => {
///         let _plugins = builder.load()?;
///     }
/// }
/// # Ok::<(), plugins::PluginError>(())
/// ```
#[derive(Clone, Debug, clap::Subcommand)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub enum Command {
    /// List the user's and this project's plugins
    #[non_exhaustive]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Look at a project's plugin, and let exactly those files run
    #[non_exhaustive]
    Trust {
        /// The plugin's name
        name: String,
        /// Trust it without asking, if it has this digest
        #[arg(long, value_name = "SHA256")]
        digest: Option<String>,
    },
    /// Take trust in a project's plugin back
    #[non_exhaustive]
    Revoke {
        /// The plugin's name
        name: String,
    },
    /// Undo disable
    #[non_exhaustive]
    Enable {
        /// The plugin's name
        name: String,
    },
    /// Keep a plugin from loading
    #[non_exhaustive]
    Disable {
        /// The plugin's name
        name: String,
    },
    /// Write a first extension into a plugin of the user's
    #[non_exhaustive]
    New {
        /// The plugin's name
        name: String,
        /// A short name, or a point's key or the end of one, with or without /start or /end
        point: String,
        /// Write it in Luau, which runs in a sandbox, instead of Python
        #[arg(long)]
        luau: bool,
    },
    /// Write the Python packages that plugins import, for editors, type checkers and tests
    #[non_exhaustive]
    Sdk {
        /// The folder to write them into
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Download and install the packages in a plugin's requirements.txt, for that plugin alone
    #[non_exhaustive]
    Install {
        /// The plugin's name
        name: String,
    },
}

/// The output and prompts of a [`Command`], for a host that has its own user interface.
///
/// The text that is passed to a console has no control characters other than line ends and tabs.
pub trait Console {
    /// Shows the command's output, followed by a line end.
    ///
    /// # Errors
    ///
    /// An error from this method fails the command.
    fn print(&mut self, text: &str) -> io::Result<()>;

    /// Shows `question` and returns the line that the user types, or `None` if there is nobody to ask.
    ///
    /// # Errors
    ///
    /// An error from this method fails the command, and nothing is trusted.
    fn ask(&mut self, question: &str) -> io::Result<Option<String>>;
}

struct Terminal;

impl Console for Terminal {
    fn print(&mut self, text: &str) -> io::Result<()> {
        match writeln!(io::stdout(), "{text}") {
            // A reader such as `head` has closed the pipe because it has read enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }

    fn ask(&mut self, question: &str) -> io::Result<Option<String>> {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(None);
        }
        io::stderr().write_all(question.as_bytes())?;
        io::stdin().lines().next().unwrap_or(Ok(String::new())).map(Some)
    }
}

impl Command {
    /// Runs the command, printing to standard output and prompting on the terminal.
    ///
    /// Pass the builder with which the host loads its plugins. Only `list` runs any plugin, in order to find its
    /// faults.
    ///
    /// # Errors
    ///
    /// Fails if the operation fails, or if the user declines to trust the plugin. A fault in a plugin is not an error.
    pub fn run(&self, builder: Builder) -> Result<(), PluginError> {
        self.run_with(builder, &mut Terminal)
    }

    /// Like [`run`](Self::run), with a console of the host's own.
    ///
    /// # Errors
    ///
    /// Fails in the same cases as [`run`](Self::run).
    pub fn run_with(&self, builder: Builder, console: &mut dyn Console) -> Result<(), PluginError> {
        let plugins = if matches!(self, Self::List { .. }) { builder.reporting() } else { builder.dormant() }.load()?;
        let done = |verb: &str, name: &str| format!("{verb} `{}`.", unambiguous(name));
        let text = match self {
            Self::List { json: true } => as_json(&plugins.list()),
            Self::List { json: false } => as_table(&plugins),
            Self::Trust { name, digest } => {
                trust(&plugins, name, digest.as_deref(), console).map(|()| done("Trusted", name))?
            }
            Self::Revoke { name } => plugins.revoke(name).map(|()| done("Revoked", name))?,
            Self::Enable { name } => plugins.enable(name).map(|()| done("Enabled", name))?,
            Self::Disable { name } => plugins.disable(name).map(|()| done("Disabled", name))?,
            Self::Install { name } => plugins.install(name).map(|()| done("Installed the packages of", name))?,
            Self::New { name, point, luau } => {
                let path = if *luau { plugins.scaffold_luau(name, point) } else { plugins.scaffold(name, point) }?;
                unambiguous(&path.display().to_string())
            }
            Self::Sdk { folder } => {
                plugins.write_sdk(folder)?;
                format!("Wrote the SDK. Put {} on PYTHONPATH and MYPYPATH.", unambiguous(&folder.display().to_string()))
            }
        };
        console.print(&text).map_err(|error| PluginError::new(format!("cannot write the output: {error}")))
    }
}

fn as_json(plugins: &[PluginInfo]) -> String {
    let row = |plugin: &PluginInfo| {
        json!({
            "name": plugin.name(),
            "tier": plugin.tier().to_string(),
            "status": plugin.status().to_string(),
            "digest": plugin.digest(),
            "faults": plugin.faults(),
            "warnings": plugin.warnings(),
        })
    };
    // `serde_json` leaves the control characters from U+007F on unescaped.
    let escaped = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    serde_json::Value::from_iter(plugins.iter().map(row)).to_string().chars().map(escaped).collect()
}

fn as_table(plugins: &Plugins) -> String {
    let listed = plugins.list();
    if listed.is_empty() {
        return format!("No plugins. Begin one with {}.", plugins.host.command("new NAME POINT"));
    }
    let names = Vec::from_iter(listed.iter().map(|plugin| unambiguous(plugin.name())));
    let width = names.iter().map(|name| name.chars().count()).fold(4, usize::max);
    let mut lines = vec![format!("{:width$}  TIER     STATUS     DIGEST", "NAME")];
    lines.extend(names.iter().zip(&listed).map(|(name, plugin)| {
        format!(
            "{name:width$}  {:7}  {:9}  {}",
            plugin.tier().to_string(),
            plugin.status(),
            plugin.digest().unwrap_or("-")
        )
    }));
    let mut notes = listed.iter().flat_map(|plugin| plugin.faults().iter().chain(plugin.warnings())).peekable();
    lines.extend(notes.peek().map(|_| String::new()));
    lines.extend(notes.map(|note| unambiguous(note)));
    lines.join("\n")
}

fn trust(plugins: &Plugins, name: &str, digest: Option<&str>, console: &mut dyn Console) -> Result<(), PluginError> {
    let review = plugins.review(name)?;
    let reason = match digest {
        Some(digest) if digest.trim().eq_ignore_ascii_case(review.digest()) => return plugins.trust(&review),
        Some(_) => "its files do not have that digest".to_owned(),
        None => match console.ask(&format!("{review}\nType trust to let these bytes run: ")) {
            Ok(Some(answer)) if answer.trim() == "trust" => return plugins.trust(&review),
            Ok(Some(_)) => "you did not type `trust`".to_owned(),
            Ok(None) => {
                let list = plugins.host.command("list");
                format!("there is no terminal to ask at. Read its files, then pass the `--digest` from {list}")
            }
            Err(error) => error.to_string(),
        },
    };
    Err(PluginError::new(format!("`{name}` was not trusted: {reason}")))
}
