mod group;
mod output;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::timeout;

use self::group::Group;
use self::output::Output;
use crate::tool::{Access, Tool, ToolContext};
use crate::types::Error;

const DEFAULT_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 3600;

/// How long to wait for the end of the output, which a process that left the group can withhold.
const DRAIN_TIME: Duration = Duration::from_millis(250);

/// Runs a command with bash, or sh if there is none, and no input. What it leaves in the background is ended with it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Shell {
    /// The command.
    command: String,
    /// The folder to run it in. By default, the working directory.
    cwd: Option<String>,
    /// The seconds after which it is ended: 60 by default, and at most 3600.
    timeout: Option<u64>,
}

impl Shell {
    fn cwd(&self, context: &ToolContext) -> PathBuf {
        context.resolve(self.cwd.as_deref().unwrap_or("."))
    }
}

impl Tool for Shell {
    const NAME: &str = "shell";

    fn accesses(&self, context: &ToolContext) -> Vec<Access> {
        vec![Access::Shell { command: self.command.clone(), cwd: self.cwd(context) }]
    }

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        let seconds = self.timeout.unwrap_or(DEFAULT_SECONDS);
        if !(1..=MAX_SECONDS).contains(&seconds) {
            return Err(Error::Tool(format!("`timeout` must be from 1 to {MAX_SECONDS} seconds")));
        }
        let cwd = self.cwd(context);
        let failed = |error: io::Error| Error::Tool(format!("cannot run a command in `{}`: {error}", cwd.display()));
        let (mut group, mut pipe) = Group::spawn(&self.command, &cwd, context.secrets()).map_err(failed)?;

        let mut output = Output::default();
        let exit = async {
            tokio::select! {
                status = group.wait_for_shell() => return status,
                read = output.read_from(&mut pipe) => read?,
            }
            group.wait_for_shell().await
        };
        let status = timeout(Duration::from_secs(seconds), exit).await;
        drop(group);
        timeout(DRAIN_TIME, output.read_from(&mut pipe)).await.unwrap_or(Ok(())).map_err(failed)?;

        let mut text = output.into_text(context.secrets());
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let Ok(status) = status else {
            return Err(Error::Tool(format!("{text}[Timed out after {seconds} s, and was ended.]")));
        };
        let status = status.map_err(failed)?;
        Ok(match status.code() {
            Some(code) => format!("{text}[Exit status {code}.]"),
            None => format!("{text}[Ended by {status}.]"),
        })
    }
}
