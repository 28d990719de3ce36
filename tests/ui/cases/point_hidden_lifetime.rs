#![allow(mismatched_lifetime_syntaxes)]

struct Cart(Vec<String>);

#[hookpoint::extensible]
impl Cart {
    #[extensible]
    fn items(&mut self) -> std::slice::IterMut<String> {
        self.0.iter_mut()
    }
}

fn main() {}
