use crate::Order;

#[hookpoint::extension(guard)]
fn no_weapons(order: &Order) -> Result<(), String> {
    if order.lines.iter().any(|line| line.item == "sword") { Err("we sell no swords".into()) } else { Ok(()) }
}
