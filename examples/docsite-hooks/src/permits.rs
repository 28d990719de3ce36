use std::sync::Arc;

use docsite::Error;
use hookpoint::{Call, extension};
use tokio::sync::Semaphore;

/// Limits how many renderings run at once. The others wait.
pub struct Permits(pub Arc<Semaphore>);

#[extension]
impl Permits {
    #[extension(start = docsite::Service::render)]
    async fn permit(&self, call: &mut Call) -> Result<(), Error> {
        call.hold(Arc::clone(&self.0).acquire_owned().await.map_err(|_| Error::Refused("closed".into()))?);
        Ok(())
    }
}
