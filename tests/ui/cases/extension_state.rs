use hookpoint::{extensible, extension};

#[extensible]
fn render() {}

struct Counter(u32);

#[extension]
impl Counter {
    #[extension(start = render)]
    fn exclusive(&mut self) {
        self.0 += 1;
    }

    #[extension]
    fn no_point(&self) {}
}

struct NoMethods;

#[extension]
impl NoMethods {}

struct OfATrait;

#[extension]
impl Drop for OfATrait {
    #[extension(start = render)]
    fn drop(&mut self) {}
}

struct Local(std::cell::Cell<u32>);

#[extension]
impl Local {
    #[extension(start = render)]
    fn count(&self) {
        self.0.set(1);
    }
}

struct Plain;

fn main() {
    let _ = hookpoint::install(Plain);
    let _ = hookpoint::install(Local(0.into()));
}
