use hookpoint::extension;
use shop::cart::Cart;

#[extension(start = shop::shipping)]
async fn on_a_sync_point() {}

#[extension(end = Cart::total)]
async fn result_is_not_send() {}

#[extension(start = Cart::add)]
async fn is_not_send() {
    let local = std::rc::Rc::new(());
    std::future::ready(()).await;
    drop(local);
}

fn main() {}
