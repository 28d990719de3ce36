#[hookpoint::extension]
fn round(grams: &mut u64) {
    *grams += 1;
}
