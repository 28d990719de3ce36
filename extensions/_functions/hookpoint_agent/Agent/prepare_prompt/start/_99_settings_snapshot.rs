//! Snapshots the settings, so that one prompt sees the same values even if they change while it is prepared.

use hookpoint::Call;
use hookpoint_agent::{Settings, settings};

#[hookpoint::extension]
fn settings_snapshot(call: &mut Call) {
    call.provide(Settings::clone(&settings()));
}
