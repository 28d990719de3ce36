//! Ask and deny rules that name a tool, server, agent or skill that does not exist.
//!
//! If something has nearly that name, the rule may be meant for it, so it is refused until the rule is mended.

use std::collections::BTreeSet;

use hookpoint_agent::{Agent, Error, Roster};

use super::Policy;
use super::names::{comparable, may_mean, may_mean_tool};
use super::rule::Rule;
use super::shell::Pattern;
use super::wildcard::fits;
use crate::mcp::Offered;
use crate::skills;

pub struct Slip {
    pub fault: String,
    /// Rules for all that it might have covered.
    pub instead: Vec<Rule>,
}

/// Finds the slips. With `tool`, it skips the names of agents and skills unless that tool takes one.
pub async fn find(agent: &Agent, policy: &Policy, tool: Option<&str>) -> Result<Vec<Slip>, Error> {
    let rules = Vec::from_iter(policy.deny.about_calls().chain(policy.ask.about_calls()));
    let mut known = Known::of(agent);
    if rules.iter().any(|(_, rule)| matches!(rule, Rule::OtherTool(name) if !known.tools.contains(name))) {
        known.tools.extend(agent.available_tools().await?.specs().map(|spec| spec.name.to_lowercase()));
    }
    let mut slips = Vec::new();
    for (text, rule) in rules {
        let slip = match rule {
            Rule::OtherTool(name) => known.tool_slip(name),
            Rule::Mcp { server, tool } => known.mcp_slip(server, tool),
            Rule::Argument { tool: its_tool, name, value } if tool.is_none_or(|tool| tool == *its_tool) => {
                name_slip(agent, its_tool, name, value)
            }
            _ => None,
        };
        slips.extend(slip.map(|Slip { fault, instead }| Slip { fault: format!("{text} {fault}"), instead }));
    }
    Ok(slips)
}

struct Known {
    tools: BTreeSet<String>,
    servers: BTreeSet<String>,
    /// The servers that are on offer, each with one of its tools.
    of_servers: BTreeSet<(String, String)>,
}

impl Known {
    fn of(agent: &Agent) -> Self {
        let origins = agent.monologue_state::<Offered>().into_iter().flat_map(|offered| offered.origins.values());
        let offered = agent.tools().specs().map(|spec| spec.name.to_lowercase());
        Self {
            // This tool is on offer only when there is a skill.
            tools: offered.chain(["activate_skill".to_owned()]).collect(),
            servers: agent.mcp().servers().iter().map(|server| comparable(&server.name)).collect(),
            of_servers: origins.map(|(server, tool)| (comparable(server), comparable(tool))).collect(),
        }
    }

    fn tool_slip(&self, name: &str) -> Option<Slip> {
        let is_on_offer = |server: &String| self.of_servers.iter().any(|(its_server, _)| its_server == server);
        let may_be_unlisted = |server: &String| name.starts_with(&format!("{server}_")) && !is_on_offer(server);
        if self.tools.contains(name) || self.servers.iter().any(may_be_unlisted) {
            return None;
        }
        let near = Vec::from_iter(self.tools.iter().filter(|tool| may_mean_tool(name, tool)).cloned());
        let fault = if near.is_empty() { "names no tool".to_owned() } else { refusing("tool", &near) };
        // A rule such as `sudo` is meant for a command.
        let command = Pattern::parse(&format!("{name} *")).map(|pattern| Rule::Shell(vec![pattern]));
        Some(Slip { fault, instead: [Rule::Tools(near)].into_iter().chain(command).collect() })
    }

    /// A server with no near name is no slip, since many rules are for servers that only their author has.
    fn mcp_slip(&self, server: &str, tool: &str) -> Option<Slip> {
        let whole = format!("{server}__{tool}");
        if !self
            .servers
            .iter()
            .any(|known| fits(server, known) || whole.starts_with(&format!("{known}__")) || whole == *known)
        {
            let near = Vec::from_iter(self.servers.iter().filter(|known| may_mean(server, known)).cloned());
            let instead = near.iter().map(|near| Rule::Mcp { server: near.clone(), tool: tool.to_owned() }).collect();
            return (!near.is_empty()).then(|| Slip { fault: refusing("server", &near), instead });
        }
        let its_tools = || self.of_servers.iter().filter(|(its, _)| fits(server, its)).map(|(_, name)| name);
        if its_tools().any(|name| fits(tool, name)) {
            return None;
        }
        let near = Vec::from_iter(its_tools().filter(|name| may_mean(tool, name)).cloned());
        let instead = near.iter().map(|near| Rule::Mcp { server: server.to_owned(), tool: near.clone() }).collect();
        (!near.is_empty()).then(|| Slip { fault: refusing("tool", &near), instead })
    }
}

fn name_slip(agent: &Agent, tool: &'static str, name: &'static str, given: &str) -> Option<Slip> {
    let context = agent.tool_context();
    let (kind, names) = match name {
        "agent_name" => ("agent", Vec::from_iter(Roster::load(context).agents().map(|spec| spec.name.to_lowercase()))),
        "skill_name" => ("skill", Vec::from_iter(skills::find(context).by_name.keys().map(|name| name.to_lowercase()))),
        _ => return None,
    };
    if names.iter().any(|known| fits(given, known)) {
        return None;
    }
    let near = Vec::from_iter(names.into_iter().filter(|known| may_mean(given, known)));
    let instead = near.iter().map(|near| Rule::Argument { tool, name, value: near.clone() }).collect();
    (!near.is_empty()).then(|| Slip { fault: refusing(kind, &near), instead })
}

fn refusing(kind: &str, near: &[String]) -> String {
    format!("names no {kind}. It may mean `{}`, which it stops until it is mended", near.join("` or `"))
}
