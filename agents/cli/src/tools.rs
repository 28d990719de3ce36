//! Where tools run, and what they may do.

use std::path::Path;

use hookpoint_agent::{ApprovalRequest, Approver, Error, Secrets, ToolContext, async_trait};

use crate::terminal::{self, approval};

#[derive(Debug, clap::Args)]
pub struct ToolArgs {
    /// Approve every write, every command, and reading outside the working directory
    #[arg(long, global = true)]
    pub yes: bool,

    /// Run the calls that this rule covers without asking, as in 'shell(cargo test *)' or 'edit(src/**)'
    #[arg(long, global = true, value_name = "RULE")]
    pub allow: Vec<String>,

    /// Refuse the calls that this rule covers, also with --yes
    #[arg(long, global = true, value_name = "RULE")]
    pub deny: Vec<String>,
}

pub fn context(args: &ToolArgs, user_dir: &Path, secrets: Secrets) -> Result<ToolContext, Error> {
    let context = ToolContext::new(".")?.with_user_dir(user_dir).with_secrets(secrets);
    let approval = if args.yes {
        Approval::Given
    } else if terminal::is_attended() {
        Approval::Ask(context.clone())
    } else {
        Approval::NobodyToAsk
    };
    Ok(context.with_approver(approval))
}

enum Approval {
    Given,
    Ask(ToolContext),
    NobodyToAsk,
}

#[async_trait]
impl Approver for Approval {
    fn approves_all(&self) -> bool {
        matches!(self, Self::Given)
    }

    async fn approve(&self, request: &ApprovalRequest) -> Result<(), Error> {
        match self {
            Self::Given => Ok(()),
            Self::NobodyToAsk => {
                let reason = String::from_iter(request.reason.iter().map(|reason| format!(" ({reason})")));
                let rules = String::from_iter(request.rules.iter().map(|rule| format!(" --allow '{rule}'")));
                let narrower = if rules.is_empty() { rules } else { format!(", and so would{rules}") };
                Err(Error::Refused(format!(
                    "this call needs approval{reason}, and there is no terminal to ask at; --yes would allow it{narrower}"
                )))
            }
            Self::Ask(context) => approval::ask(request, context).await,
        }
    }
}
