use crate::*;

#[extension(guard)]
fn act(owned: u64, borrowed: u64, call: &Call) -> Result<Start<u64>, Refusal> {
    linked(5).at_start(&mut { owned }, &mut { borrowed }, call.skipped())
}
