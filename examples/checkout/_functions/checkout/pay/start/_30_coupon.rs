use std::borrow::Cow;

use hookpoint::Call;

#[hookpoint::extension(before = "drop_empty_lines")]
fn coupon(coupon: &mut Cow<'_, str>, call: &mut Call) {
    *coupon = coupon.to_uppercase().into();
    let percent_off: u32 = if coupon == "HALF" { 50 } else { 0 };
    call.insert(percent_off);
}
