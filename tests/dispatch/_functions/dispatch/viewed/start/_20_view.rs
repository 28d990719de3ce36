use hookpoint::Start;

#[hookpoint::extension]
fn view(doubled: u64) -> Start<u64> {
    Start::Return(doubled)
}
