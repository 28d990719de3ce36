//! Tests that mock a function and inject a fault. Each has a scope, so they can run in parallel.
//!
//! Run them with `cargo test --example mock`.

use std::io::{self, ErrorKind};

use hookpoint::extensible;

#[extensible]
fn read_config(path: &str) -> io::Result<String> {
    std::fs::read_to_string(path)
}

fn port() -> io::Result<u16> {
    match read_config("port.txt") {
        Ok(text) => text.trim().parse().map_err(io::Error::other),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(8080),
        Err(error) => Err(error),
    }
}

fn main() -> io::Result<()> {
    println!("port {}", port()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use hookpoint::{Scope, Start, extension_fn};

    use super::*;

    #[test]
    fn the_port_comes_from_the_file() {
        let mock = extension_fn!(start = read_config, |path: &str| {
            assert_eq!(path, "port.txt");
            Start::Return(Ok("9000\n".to_owned()))
        });
        assert_eq!(Scope::builder().add(mock).build().unwrap().run(port).unwrap(), 9000);
    }

    #[test]
    fn only_a_missing_file_means_the_default() {
        let port_after = |kind: ErrorKind| {
            let fault = extension_fn!(start = read_config, move || -> io::Result<()> { Err(kind.into()) });
            Scope::builder().add(fault).build().unwrap().run(port).map_err(|error| error.kind())
        };
        assert_eq!(port_after(ErrorKind::NotFound), Ok(8080));
        assert_eq!(port_after(ErrorKind::PermissionDenied), Err(ErrorKind::PermissionDenied));
    }
}
