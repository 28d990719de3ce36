//! Output that no call of `run_tool` has returned: that of an interrupted command, or of one that the user ran.
//!
//! An end extension may redact a tool's output, so such text reaches the model only by way of those extensions.

use hookpoint::{Phase, Plugins, Scope};
use serde_json::{Value, json};

use super::{Agent, AgentContext};
use crate::tool::Toolbox;
use crate::types::Error;
use crate::types::interruption::is_interrupted;

const RUN_TOOL: &str = "hookpoint_agent::Agent::run_tool";

/// [Provided](hookpoint::provided) to a call of `run_tool` whose command has already run. No tool runs in such a call.
#[derive(Debug)]
pub struct FinishedOutput(pub(super) String);

impl AgentContext {
    /// Runs a shell command that the user typed, and returns the text to show them. The model gets the output as a note.
    ///
    /// No rule, guard or sandbox applies, so never pass it a command that anyone else wrote.
    pub async fn run_users_command(&self, command: &str) -> Result<String, Error> {
        let mut agent = self.agent().await;
        agent.close_interrupted_command().await?;
        let tools = Toolbox::linked()?;
        let arguments = json!({ "command": command, "timeout": 3600 });
        let result = tools.get("shell")?.call(arguments.clone(), agent.tool_context()).await;
        let output = result.unwrap_or_else(|error| error.to_string());

        let mut shown = output.trim_end_matches("[Exit status 0.]").to_owned();
        let note = match agent.pass_through_end_extensions("shell", arguments, output).await {
            Ok(output) => format!("The user ran `{command}`, which printed:\n{output}"),
            Err(error) => {
                shown += &format!("\nThe model does not get this output: {error}");
                format!("The user ran `{command}`. Its output is withheld.")
            }
        };
        agent.link().add_note(note)?;
        Ok(shown)
    }
}

impl Agent {
    /// Returns `output` as the wrappers and end extensions of `run_tool` leave it. After an error, the model must not
    /// get the output.
    async fn pass_through_end_extensions(
        &mut self,
        tool_name: &str,
        tool_args: Value,
        output: String,
    ) -> Result<String, Error> {
        if let Some(fault) = self.plugins().map(Plugins::load_faults).unwrap_or_default().first() {
            return Err(Error::Refused(format!("a plugin that might redact it has a fault: {fault}")));
        }
        self.connect_for_plugins();
        let profile = self.spec.scope()?;
        let scope = profile.run(|| {
            let scope = Scope::builder().provide(self.link().clone()).provide(FinishedOutput(output));
            only_at_start().into_iter().fold(scope, |scope, name| scope.disable(RUN_TOOL, name)).build()
        });
        let scope = scope.map_err(|error| Error::Extension(error.to_string()))?;
        let result = profile.attach(async { scope.attach(self.run_tool(tool_name, tool_args)).await }).await;
        // Ctrl-C cuts the wait for a plugin short, so that one may not have had its say.
        if is_interrupted() { Err(Error::Cancelled) } else { result }
    }

    /// Gives an interrupted `shell` call its result, with what it had printed. Otherwise that text is dropped.
    pub(super) async fn close_interrupted_command(&mut self) -> Result<(), Error> {
        let Some(printed) = self.tool_context.output_so_far().filter(|_| self.depth == 0) else { return Ok(()) };
        self.tool_context.set_progress(None);
        // A sub-agent's command is left out, since its profile may have extensions that this agent lacks.
        let call = self.open_calls().into_iter().next();
        let printed = match call.filter(|call| call.name == "shell" && !printed.trim().is_empty()) {
            Some(call) => self.pass_through_end_extensions(&call.name, call.arguments, printed).await.ok(),
            None => None,
        };
        self.close_open_calls_with(true, printed)
    }
}

/// The names of the extensions that prepare or judge a call, which is pointless once it has run.
///
/// A name is turned off in all phases, so one that a later phase shares is left on.
fn only_at_start() -> Vec<String> {
    let extensions = hookpoint::points().filter(|point| point.key() == RUN_TOOL).flat_map(|point| point.extensions());
    let (at_start, later): (Vec<_>, Vec<_>) = extensions.partition(|extension| extension.phase() == Phase::Start);
    let names = at_start.iter().map(|extension| extension.name());
    names.filter(|name| later.iter().all(|extension| extension.name() != *name)).map(str::to_owned).collect()
}
