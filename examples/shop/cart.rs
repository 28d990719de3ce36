use hookpoint::extensible;

#[derive(Default)]
pub struct Cart {
    pub items: Vec<String>,
    pub log: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Error {
    Banned,
}

#[extensible]
impl Cart {
    /// Puts an item in the cart, and returns how many it holds.
    #[extensible]
    pub fn add(&mut self, item: String) -> Result<usize, Error> {
        self.items.push(item);
        Ok(self.items.len())
    }
}
