#[hookpoint::extension]
fn add_one(x: &mut u64) {
    *x += 1;
}
