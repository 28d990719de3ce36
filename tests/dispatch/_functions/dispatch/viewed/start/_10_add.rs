#[hookpoint::extension]
fn add(owned: &mut u64) {
    *owned += 1;
}
