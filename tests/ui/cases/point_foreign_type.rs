trait Weigh {
    fn grams(&self) -> usize;
}

#[hookpoint::extensible]
impl Weigh for String {
    #[extensible]
    fn grams(&self) -> usize {
        self.len()
    }
}

fn main() {}
