//! Choosing the session.

use std::path::Path;

use hookpoint_agent::{Error, Session};

#[derive(Debug, clap::Args)]
pub struct SessionArgs {}

pub fn open(_args: &SessionArgs, _user_dir: &Path, _working_dir: &Path) -> Result<Session, Error> {
    Ok(Session::in_memory())
}
