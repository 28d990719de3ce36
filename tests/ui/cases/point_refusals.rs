use hookpoint::extensible;

#[extensible]
const fn constant() {}

#[extensible]
fn diverges() -> ! {
    panic!()
}

#[extensible]
#[track_caller]
fn tracked() {}

trait Greet {
    #[extensible]
    fn by_default(&self) {}
}

#[extensible]
impl Greet for [u8] {
    #[extensible]
    fn by_default(&self) {}
}

struct Cart;

impl Cart {
    #[extensible]
    fn block_is_unmarked(&self) {}
}

#[extensible]
impl Cart {
    fn methods_are_unmarked(&self) {}
}

#[async_trait::async_trait]
trait Store {
    async fn save(&self);
}

#[async_trait::async_trait]
#[extensible]
impl Store for Cart {
    #[extensible]
    async fn save(&self) {}
}

#[extensible(hide(gram))]
fn hides_a_stranger(_grams: u32) {}

#[extensible(name = "two words")]
fn badly_named() {}

#[extensible(anchor = Cart)]
fn anchored() {}

fn main() {}
