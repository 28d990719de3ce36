use crate::cart::Error;

#[hookpoint::extension(guard)]
fn no_weapons(item: &str) -> Result<(), Error> {
    if item == "sword" { Err(Error::Banned) } else { Ok(()) }
}
