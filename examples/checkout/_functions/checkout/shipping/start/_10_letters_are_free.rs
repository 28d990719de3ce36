use hookpoint::Start;

#[hookpoint::extension]
fn letters_are_free(grams: u32) -> Start<u32> {
    if grams <= 20 { Start::Return(0) } else { Start::Continue }
}

#[test]
fn a_parcel_is_no_letter() {
    assert_eq!([20, 21].map(letters_are_free), [Start::Return(0), Start::Continue]);
}
