#[hookpoint::extension]
fn add_one(result: &mut u64) {
    *result += 1;
}
