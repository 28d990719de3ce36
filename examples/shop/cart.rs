use hookpoint::{ExtensionError, extensible};

#[derive(Default)]
pub struct Cart {
    pub items: Vec<String>,
    pub log: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Error {
    Banned,
    Plugin(String),
}

// This is what lets a plugin fail the call.
impl From<ExtensionError> for Error {
    fn from(error: ExtensionError) -> Self {
        Self::Plugin(error.to_string())
    }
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
