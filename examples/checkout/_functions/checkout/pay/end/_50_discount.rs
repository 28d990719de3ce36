use hookpoint::Call;

use crate::Receipt;

#[hookpoint::extension]
fn discount(result: &mut Result<Receipt, String>, call: &Call) {
    match (result, call.get::<u32>()) {
        (Ok(receipt), Some(percent_off)) => receipt.total -= receipt.total * percent_off / 100,
        (Err(error), _) if !call.skipped() => error.insert_str(0, "sorry, "),
        _ => {}
    }
}
