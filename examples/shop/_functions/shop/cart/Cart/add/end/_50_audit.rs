use crate::cart::{Cart, Error};

#[hookpoint::extension]
fn audit(this: &mut Cart, item: &str, result: &Result<usize, Error>) {
    let verb = if result.is_ok() { "added" } else { "refused" };
    this.log.push(format!("{verb} {item}"));
}
