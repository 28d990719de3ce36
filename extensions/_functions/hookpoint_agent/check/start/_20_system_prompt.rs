//! Reports what keeps the system prompt from being assembled, such as an unreadable `AGENTS.md`.

use hookpoint_agent::AgentContext;

use crate::instructions::{self, Reader};

#[hookpoint::extension]
async fn system_prompt(context: &AgentContext, faults: &mut Vec<String>) {
    let agent = context.agent().await;
    // Assembly stops at its first fault, so the files are also read one by one.
    let mut reader = Reader::new(agent.tool_context());
    let files = instructions::files(agent.tool_context());
    let mut errors = Vec::from_iter(files.iter().filter_map(|file| reader.read(file, &[]).err()));
    errors.extend(agent.prepare_prompt().await.err());
    for fault in errors.iter().map(ToString::to_string).chain(reader.faults) {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
}
