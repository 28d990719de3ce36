//! Async points whose arguments or results are not `Send`, or not known to be.

use std::cell::Cell;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::str::FromStr;

use hookpoint::extensible;

#[extensible]
pub async fn local_success() -> Result<impl Iterator<Item = u8>, Box<dyn Error + Send>> {
    let shared = Rc::new(1);
    Ok((0..3).map(move |one| one + *shared))
}

#[extensible]
pub async fn local_beside_send() -> (impl Debug + Send, impl Debug) {
    (1, Rc::new(2))
}

#[extensible]
pub async fn local_iterator_of_send() -> impl Iterator<Item = Box<dyn Debug + Send>> {
    let shared = Rc::new(1);
    (0..3).map(move |one| Box::new(one + *shared) as _)
}

#[extensible]
pub async fn local_with_send_item() -> impl Iterator<Item = impl Debug + Send> {
    let shared = Rc::new(1);
    (0..3).map(move |one| one + *shared)
}

#[extensible]
pub async fn local_result(count: u8) -> Rc<u8> {
    Rc::new(count)
}

#[extensible]
pub async fn local_error(text: &str) -> Result<u8, Box<dyn Error>> {
    Ok(text.parse()?)
}

#[extensible(hide(result))]
pub async fn hidden_local(text: &str) -> Result<&str, Rc<str>> {
    Ok(text)
}

#[extensible]
pub async fn unbounded<T: FromStr>(text: &str) -> Result<T, T::Err> {
    text.parse()
}

#[extensible]
pub async fn borrowed_error<T: FromStr>(text: &str) -> Result<T, &str> {
    text.parse().map_err(|_| text)
}

#[extensible]
pub async fn not_sync(cell: Cell<u8>, shown: impl Display + Send, path: impl AsRef<Path> + Send) -> String {
    std::future::ready(()).await;
    format!("{} {shown} {}", cell.get(), path.as_ref().display())
}

#[extensible]
pub async fn exclusive(cell: &mut Cell<u8>, out: &mut (dyn std::io::Write + Send), bytes: &[u8]) {
    cell.set(out.write(bytes).unwrap_or_default() as u8);
}

#[extensible]
pub async fn awaits<F: Future>(future: Pin<&mut F>) -> F::Output {
    future.await
}

/// The futures of these plain functions would be `Send`, so those of the points must be.
pub fn all_are_send<T: FromStr>() -> impl Send {
    let results = (local_success(), local_beside_send(), local_result(1), local_error(""), hidden_local(""));
    let generic = (unbounded::<T>(""), borrowed_error::<T>(""));
    let arguments = (not_sync(Cell::new(1), 'a', "a"), async {
        exclusive(&mut Cell::new(1), &mut Vec::new(), &[]).await;
    });
    (results, generic, arguments)
}
