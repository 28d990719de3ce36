use hookpoint::Start;

#[hookpoint::extension]
fn one(owned: u64) -> Start<u64> {
    if owned == 1 { Start::Return(10) } else { Start::Continue }
}
