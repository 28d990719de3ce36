use hookpoint::{AsyncNext, Call};
use tracing::Instrument;

use crate::Rendering;

#[hookpoint::extension]
async fn span<R>(next: AsyncNext<'_, R>, call: &Call) -> R {
    let path = call.get().map(|Rendering(path)| tracing::field::debug(path));
    next.instrument(tracing::info_span!("render", path)).await
}
