//! Marks a message that came by neither `submit` nor `steer` as the user's, before an extension can add to it.

use hookpoint::Call;
use hookpoint_agent::OwnWords;

#[hookpoint::extension]
fn own_words(message: &str, call: &mut Call) {
    if hookpoint::provided::<OwnWords>().is_none() {
        call.provide(OwnWords::new(message));
    }
}
