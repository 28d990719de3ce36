use std::time::Duration;

use docsite::{Error, Page};
use hookpoint::AsyncNext;

const LIMIT: Duration = Duration::from_secs(60);

#[hookpoint::extension]
async fn deadline(next: AsyncNext<'_, Result<Page, Error>>) -> Result<Page, Error> {
    tokio::time::timeout(LIMIT, next).await.map_err(|_| Error::Timeout)?
}
