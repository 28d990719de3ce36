//! Where tools run, and what they may do.

use std::io;
use std::path::Path;

use async_trait::async_trait;
use hookpoint_agent::{ApprovalRequest, Approver, Error, Secrets, ToolContext};

use crate::terminal;

#[derive(Debug, clap::Args)]
pub struct ToolArgs {
    /// Approve every write, every command, and reading outside the working directory
    #[arg(long, global = true)]
    pub yes: bool,
}

pub fn context(args: &ToolArgs, user_dir: &Path, secrets: Secrets) -> Result<ToolContext, Error> {
    let approval = if args.yes {
        Approval::Given
    } else if terminal::is_attended() {
        Approval::Ask
    } else {
        Approval::NobodyToAsk
    };
    Ok(ToolContext::new(".")?.with_user_dir(user_dir).with_secrets(secrets).with_approver(approval))
}

enum Approval {
    Given,
    Ask,
    NobodyToAsk,
}

#[async_trait]
impl Approver for Approval {
    fn approves_all(&self) -> bool {
        matches!(self, Self::Given)
    }

    async fn approve(&self, request: &ApprovalRequest) -> Result<(), Error> {
        let reason = match self {
            Self::Given => return Ok(()),
            Self::NobodyToAsk => {
                "this call needs approval, and there is no terminal to ask at; --yes would allow it".to_owned()
            }
            Self::Ask => {
                let question = question(request);
                // On a thread, so that Ctrl-C is noticed meanwhile.
                match tokio::task::spawn_blocking(move || ask(&question)).await.unwrap_or_else(|e| Err(e.into())) {
                    Ok(true) => return Ok(()),
                    Ok(false) => "the user said no".to_owned(),
                    Err(error) => format!("the user could not be asked: {error}"),
                }
            }
        };
        Err(Error::Refused(reason))
    }
}

fn question(request: &ApprovalRequest) -> String {
    let accesses = String::from_iter(request.accesses.iter().map(|access| format!("{access}\n")));
    let details = terminal::masked(accesses + request.preview.as_deref().unwrap_or_default());
    // The bar keeps the model's text from passing for ours.
    let details = String::from_iter(details.lines().map(|line| format!("| {}\n", terminal::unambiguous(line))));
    format!("{} wants to\n{details}Allow? [y/N] ", terminal::unambiguous(&request.tool_name))
}

fn ask(question: &str) -> io::Result<bool> {
    Ok(matches!(&*terminal::ask(question)?.to_lowercase(), "y" | "yes"))
}
