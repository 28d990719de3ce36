//! Takes away the MCP tools that the `tools` or `disallowedTools` of the agent's file leave out.

use hookpoint_agent::Agent;

use crate::claude::tools::fits;
use crate::mcp::Offered;

#[hookpoint::extension]
fn claude_agent_mcp(this: &mut Agent) {
    let limits = this.spec().limits();
    let mut left_out = Vec::new();
    for (offered_as, (server, tool)) in this.monologue_state::<Offered>().into_iter().flat_map(|it| &it.origins) {
        let name = format!("mcp__{server}__{tool}");
        let is_among = |patterns: &Vec<String>| patterns.iter().any(|pattern| fits(pattern, &name));
        if is_among(&limits.barred_mcp_tools) || !limits.mcp_tools.as_ref().is_none_or(is_among) {
            left_out.push(offered_as.clone());
        }
    }
    for name in left_out {
        this.tools_mut().remove(&name);
    }
}
