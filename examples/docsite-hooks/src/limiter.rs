use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use docsite::Error;
use hookpoint::extension;

/// Allows a fixed number of renderings, and refuses the rest.
pub struct Limiter {
    left: AtomicU32,
}

#[extension]
impl Limiter {
    pub fn new(limit: u32) -> Self {
        Self { left: AtomicU32::new(limit) }
    }

    #[extension(start = docsite::Service::render, guard, after = "no_drafts")]
    fn limit(&self) -> Result<(), Error> {
        let taken = self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        taken.map(drop).map_err(|_| Error::Refused("over the limit".into()))
    }
}
