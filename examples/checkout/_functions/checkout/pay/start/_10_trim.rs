use crate::Order;

#[hookpoint::extension]
fn trim(order: &mut Order) {
    for line in &mut order.lines {
        line.item = line.item.trim().to_owned();
    }
}
