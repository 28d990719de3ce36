use docsite::Error;

#[hookpoint::extension(guard)]
fn no_secrets(name: &str) -> Result<(), Error> {
    if name.starts_with('.') { Err(Error::Refused("a secret".into())) } else { Ok(()) }
}
