use crate::*;

#[extension]
fn act(owned: u64, borrowed: u64, result: &mut Outcome, call: &Call) -> Result<End, Refusal> {
    linked(4).at_end(owned, &mut { borrowed }, result, call.attempt())
}
