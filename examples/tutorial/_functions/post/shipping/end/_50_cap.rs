#[hookpoint::extension]
fn cap(result: &mut Result<u32, String>) {
    if let Ok(cents) = result {
        *cents = (*cents).min(1_500);
    }
}
