use crate::*;

#[extension]
fn act(owned: u64, borrowed: &mut u64, result: &mut Outcome, call: &Call) -> Result<End, Refusal> {
    linked(3).at_end(owned, borrowed, result, call.attempt())
}
