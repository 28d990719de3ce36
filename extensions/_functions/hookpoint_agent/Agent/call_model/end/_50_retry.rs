//! Retries after a transient failure: status 408, 409, 429 or 5xx, a dropped stream or a server that has gone away.

use std::time::Duration;

use hookpoint::{Call, End};
use hookpoint_agent::{Agent, Error, ItemKind, ModelError, Prompt, settings};

use crate::compaction::too_long;
use crate::images;

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// A longer `Retry-After` means that the quota is used up, which the user should be told at once.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

#[hookpoint::extension]
async fn retry(this: &Agent, prompt: &Prompt, error: Option<&Error>, call: &Call) -> End {
    let has_images = || prompt.messages.iter().any(|message| !message.images().is_empty());
    let (error, asked) = match error {
        // Retrying cannot fix a prompt that is too long, although some servers report it with status 500.
        Some(error) if too_long::is_reported_by(error) => return End::Continue,
        Some(error) if images::are_blamed_by(error) && has_images() => return End::Continue,
        // If the server has never been reached, the address is probably wrong, which the user should be told at once.
        Some(Error::Model(error @ ModelError::Unreachable { .. })) if this.iteration() > 1 || call.attempt() > 1 => {
            (error, None)
        }
        Some(Error::Model(error @ ModelError::Status { status: 408 | 409 | 429 | 500..=599, retry_after, .. })) => {
            (error, *retry_after)
        }
        Some(Error::Model(error @ ModelError::Dropped { .. })) => (error, None),
        _ => return End::Continue,
    };
    let settings = settings();
    if call.skipped() || call.attempt() > settings.max_model_retries || asked > Some(LONGEST_RETRY_AFTER) {
        return End::Continue;
    }

    let doubled =
        Duration::from_millis(settings.retry_delay_ms).saturating_mul(2u32.saturating_pow(call.attempt() - 1));
    // The jitter keeps clients that failed together from coming back together.
    let wait = asked.unwrap_or_else(|| doubled.min(LONGEST_BACKOFF).mul_f64(1.0 + fastrand::f64() / 4.0));
    this.log_item(ItemKind::Notice, format!("{error}; trying again in {wait:.1?}"));
    tokio::time::sleep(wait).await;
    End::Retry
}
