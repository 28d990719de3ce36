use hookpoint::Start;

#[hookpoint::extension]
fn letters_are_free(grams: u32) -> Start<u32> {
    if grams <= 20 { Start::Return(0) } else { Start::Continue }
}
