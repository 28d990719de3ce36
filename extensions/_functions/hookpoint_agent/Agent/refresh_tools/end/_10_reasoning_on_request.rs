//! Offers `agent_share_your_reasoning` only to an agent whose file names it.
//! Newer Claude models refuse a request whose tools ask for their reasoning.

use hookpoint_agent::{Agent, Selection};

#[hookpoint::extension]
fn reasoning_on_request(this: &mut Agent) {
    if this.spec().tools == Selection::All {
        this.tools_mut().remove("agent_share_your_reasoning");
    }
}
