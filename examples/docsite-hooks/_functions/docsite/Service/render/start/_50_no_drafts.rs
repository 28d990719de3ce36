use std::path::Path;

use docsite::{Config, Error};

#[hookpoint::extension(guard)]
fn no_drafts(path: &Path, config: &Config) -> Result<(), Error> {
    if config.is_public && path.starts_with("drafts") { Err(Error::Refused("a draft".into())) } else { Ok(()) }
}
