use hookpoint::{Scope, extensible};

pub struct Db<S> {
    pub storage: S,
    hooks: Scope,
}

#[extensible(scope = self.hooks)]
impl<S: Clone> Db<S> {
    #[extensible]
    pub fn read(&self) {}
}

#[extensible(scope = self.hooks)]
impl<S> Db<S> {
    #[extensible]
    pub fn write(&self) {}
}

mod admin {
    #[hookpoint::extensible]
    impl<S> super::Db<S> {
        #[extensible]
        pub fn wipe(&self) {}
    }
}

pub struct Cart(Scope);

#[extensible]
impl Cart {
    #[extensible(scope = self.0)]
    pub fn add(&self) {}

    #[extensible]
    pub fn clear(&self) {}
}

/// None of these needs the scope of its instance.
pub struct Shop(Scope);

#[extensible]
impl Shop {
    #[extensible(scope = self.0)]
    pub fn sell(&self) {}

    #[extensible]
    pub fn open() {}

    #[extensible(scope = request)]
    pub fn serve(&self, request: Scope) {
        drop(request);
    }

    #[extensible]
    #[cfg(false)]
    pub fn close(&self) {}
}

fn main() {}
