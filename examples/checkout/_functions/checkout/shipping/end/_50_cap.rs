#[hookpoint::extension]
fn cap(result: &mut u32) {
    *result = (*result).min(1_500);
}
