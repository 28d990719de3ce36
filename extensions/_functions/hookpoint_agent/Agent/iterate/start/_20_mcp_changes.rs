//! Refreshes the tools on offer as soon as an MCP server changes its list. Servers that load tools on demand do that.

use hookpoint_agent::{Agent, Error};

use crate::mcp::{Offered, known_tools, update_known_tools};

#[hookpoint::extension]
async fn mcp_changes(this: &mut Agent) -> Result<(), Error> {
    let mut has_changed = false;
    for (server, offered) in this.monologue_state::<Offered>().iter().flat_map(|offered| &offered.servers) {
        if this.mcp().may_have_other_tools(server)
            && let Err(error) = update_known_tools(this.mcp(), server).await
        {
            this.log_fault(error.to_string());
        }
        let known = known_tools(this.mcp(), server);
        has_changed |= !std::sync::Arc::ptr_eq(&known, offered) && known != *offered;
    }
    if has_changed { this.refresh_tools().await } else { Ok(()) }
}
