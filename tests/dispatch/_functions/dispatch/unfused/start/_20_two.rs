use hookpoint::Start;

#[hookpoint::extension]
fn two(owned: u64) -> Start<u64> {
    if owned <= 2 { Start::Return(20) } else { Start::Continue }
}
