//! Where tools run, and what they may do.

use std::path::{Path, PathBuf};

use hookpoint_agent::{ApprovalRequest, Approver, Error, Secrets, ToolContext, async_trait};

use crate::terminal::{self, approval};

#[derive(Debug, clap::Args)]
pub struct ToolArgs {
    /// Approve every write, every command, and reading outside the working directory
    #[arg(long, global = true)]
    pub yes: bool,
}

pub fn context(args: &ToolArgs, user_dir: &Path, secrets: Secrets) -> Result<ToolContext, Error> {
    let context = ToolContext::new(".")?;
    let approval = if args.yes {
        Approval::Given
    } else if terminal::is_attended() {
        Approval::Ask { project: context.working_dir().to_owned() }
    } else {
        Approval::NobodyToAsk
    };
    Ok(context.with_user_dir(user_dir).with_secrets(secrets).with_approver(approval))
}

enum Approval {
    Given,
    Ask { project: PathBuf },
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
            Self::NobodyToAsk => Err(Error::Refused(
                "this call needs approval, and there is no terminal to ask at; --yes would allow it".to_owned(),
            )),
            Self::Ask { project } => approval::ask(request, project).await,
        }
    }
}
