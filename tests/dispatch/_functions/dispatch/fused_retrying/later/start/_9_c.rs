use crate::*;

#[extension]
fn act(owned: &mut u64, borrowed: &mut u64, call: &Call) -> Result<Start<u64>, Refusal> {
    linked(1).at_start(owned, borrowed, call.skipped())
}
