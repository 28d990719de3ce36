use hookpoint::extensible;

#[extensible]
pub fn shipping(grams: u32) -> u32 {
    300 + grams / 10
}

pub mod cart {
    use hookpoint::extensible;

    pub struct Cart(pub Vec<String>);
    pub struct Receipt;

    #[extensible]
    impl Cart {
        #[extensible]
        pub async fn add(&mut self, item: String, _note: &str) -> Result<usize, String> {
            self.0.push(item);
            Ok(self.0.len())
        }

        #[extensible]
        pub fn last(&mut self) -> Option<&mut String> {
            self.0.last_mut()
        }

        #[extensible]
        pub fn file(&self, _receipt: Receipt) {}

        #[extensible]
        pub fn fold<T>(&self, start: T) -> T {
            start
        }

        #[extensible]
        pub async fn total(&self) -> Result<u32, Box<dyn std::error::Error>> {
            Ok(0)
        }
    }

    #[extensible(module = "shop")]
    pub fn tax(cents: u32) -> u32 {
        cents / 5
    }

    #[extensible]
    #[allow(mismatched_lifetime_syntaxes)]
    pub fn letters(text: &str) -> std::str::Chars {
        text.chars()
    }
}

hookpoint::reexport!(cart::tax);

pub use shelf::Shelf;

mod shelf {
    pub struct Shelf<T>(pub Vec<T>);

    #[hookpoint::extensible(module = "shop")]
    impl<T> Shelf<T> {
        #[extensible]
        pub fn count(&self) -> usize {
            self.0.len()
        }
    }
}

pub mod stock {
    mod rates {
        #[hookpoint::extensible]
        pub fn discount() {}

        pub struct Table;

        #[hookpoint::extensible]
        impl Table {
            #[extensible]
            pub fn look_up(&self) {}
        }
    }

    hookpoint::reexport!(rates::discount);
    pub use rates::Table;
}

#[extensible]
#[deprecated = "use `Cart::add`"]
pub fn put() {}
