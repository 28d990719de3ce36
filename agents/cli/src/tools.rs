//! Where tools run, and what they may do.

use std::path::Path;

use hookpoint_agent::{Error, Secrets, ToolContext};

#[derive(Debug, clap::Args)]
pub struct ToolArgs {}

pub fn context(_args: &ToolArgs, user_dir: &Path, secrets: Secrets) -> Result<ToolContext, Error> {
    Ok(ToolContext::new(".")?.with_user_dir(user_dir).with_secrets(secrets))
}
