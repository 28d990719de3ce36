struct Cart;

impl Cart {
    #[hookpoint::extensible]
    fn capacity() -> usize {
        10
    }
}

fn main() {}
