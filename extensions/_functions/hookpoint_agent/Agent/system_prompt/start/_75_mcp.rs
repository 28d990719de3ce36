//! Adds what each MCP server whose tools are on offer says about using them.

use hookpoint_agent::{Agent, Error};
use serde_json::json;

use crate::mcp::Offered;
use crate::prompts::MCP;

#[hookpoint::extension]
fn mcp(this: &Agent, sections: &mut Vec<String>) -> Result<(), Error> {
    for (server, tools) in this.monologue_state::<Offered>().iter().flat_map(|offered| &offered.servers) {
        if let Some(instructions) = this.mcp().instructions(server).filter(|_| !tools.is_empty()) {
            sections.push(MCP.render(this, &json!({ "server": server, "instructions": instructions }))?);
        }
    }
    Ok(())
}
