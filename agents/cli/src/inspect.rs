//! `hookpoint prompt` and `hookpoint check`. Neither needs a model.

use hookpoint_agent::{AgentContext, Error, settings};
use serde_json::json;

use crate::plugins::Broken;
use crate::setup::Setup;
use crate::{events, model, stop, terminal};

pub async fn prompt(setup: &Setup<'_>) -> Result<(), Error> {
    setup.refuse_faults()?;
    let (mut agent, _warnings) = (setup.agent(Broken::Refuse)?, events::print_faults());
    let profile = agent.spec().scope()?;
    tokio::select! {
        // Handle signals here, since being killed by one would leave MCP servers running.
        biased;
        () = stop::requested() => return Err(Error::Cancelled),
        refreshed = profile.attach(agent.refresh_tools()) => refreshed?,
    }
    let prompt = profile.attach(agent.prepare_prompt()).await?;
    if setup.args.json { terminal::print_json(&prompt) } else { terminal::print(&prompt.system) }
}

pub async fn check(setup: &Setup<'_>) -> Result<(), Error> {
    // What is worth saying, but is no fault, is logged.
    let _notes = events::print_faults();
    let faults = [setup.faults.clone(), model::faults(&settings(), &setup.user_dir)].concat();
    let faults = hookpoint_agent::check(&AgentContext::new(setup.agent(Broken::Ignore)?), faults).await?;

    if setup.args.json {
        terminal::print_json(&Vec::from_iter(faults.iter().map(|fault| json!({ "fault": fault }))))?;
    } else {
        terminal::print(&if faults.is_empty() { "No faults.".to_owned() } else { faults.join("\n") })?;
    }
    match faults.len() {
        0 => Ok(()),
        1 => Err(Error::Config("1 fault".to_owned())),
        count => Err(Error::Config(format!("{count} faults"))),
    }
}
