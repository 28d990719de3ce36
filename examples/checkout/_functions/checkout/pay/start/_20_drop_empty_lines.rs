use crate::Order;

#[hookpoint::extension]
fn drop_empty_lines(order: &mut Order) {
    order.lines.retain(|line| line.count > 0);
}
