//! Views that last to the end, and replacing an `impl AsRef` or an `impl Into`.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hookpoint::{End, Next, Start, extensible, extension_fn};

use crate::support::{finish, log, logged, pause, scope};

#[extensible(module = "generic_arguments")]
fn read(path: impl AsRef<Path>) -> Result<String, String> {
    log("body");
    Ok(path.as_ref().display().to_string())
}

#[extensible(module = "generic_arguments")]
async fn read_later<P>(path: P) -> String
where
    P: AsRef<str> + Send + 'static,
{
    pause().await;
    path.as_ref().to_owned()
}

#[test]
fn a_wrapper_and_an_end_extension_see_the_final_view() {
    let replace = extension_fn!(start = read, |path: &mut Cow<'_, Path>| *path = path.with_extension("md").into());
    let guard = extension_fn!(start = read, guard, |path: &Path| log(format!("guard {}", path.display())));
    let wrap = extension_fn!(around = read, |path: &Path, next: Next<'_, Result<String, String>>| {
        log(format!("around {}", path.display()));
        next.run()
    });
    let end = extension_fn!(end = read, |path: &Path| log(format!("end {}", path.display())));
    assert_eq!(scope([replace, guard, wrap, end]).run(|| read(PathBuf::from("a.txt"))).unwrap(), "a.md");
    assert_eq!(logged(), ["guard a.md", "around a.md", "body", "end a.md"]);
}

#[test]
fn the_view_is_there_at_end_when_the_body_was_skipped() {
    let end = || extension_fn!(end = read, |path: &Path| log(path.display()));
    let refuse = extension_fn!(start = read, || -> Result<(), String> { Err("no".into()) });
    let answer = extension_fn!(start = read, || Start::Return(Ok(String::new())));
    assert!(scope([refuse, end()]).run(|| read("a")).is_err());
    assert!(scope([answer, end()]).run(|| read("b")).is_ok());
    assert_eq!(logged(), ["a", "b"]);
}

#[test]
fn an_async_point_has_both_and_stays_send() {
    fn sent<T: Send>(value: T) -> T {
        value
    }

    let replace = extension_fn!(start = read_later, |path: &mut Cow<'_, str>| path.to_mut().push('!'));
    let end = extension_fn!(end = read_later, |path: &str, result: &mut String| result.push_str(path));
    assert_eq!(finish(scope([replace, end]).attach(sent(read_later("a")))), "a!a!");
}

/// Counts its copies.
struct Counted(Rc<Cell<u32>>);

impl Clone for Counted {
    fn clone(&self) -> Self {
        self.0.set(self.0.get() + 1);
        Self(Rc::clone(&self.0))
    }
}

#[extensible(module = "generic_arguments", view(counted: &Counted = &pair.0))]
fn take<T>(pair: (Counted, T)) {
    drop(pair);
}

#[test]
fn a_view_is_copied_only_if_it_is_asked_for_after_the_start() {
    let copies_with = |extension| {
        let copies = Rc::new(Cell::new(0));
        scope([extension]).run(|| take((Counted(Rc::clone(&copies)), ())));
        copies.get()
    };
    assert_eq!(copies_with(extension_fn!(start = take, |_counted: &Counted| {})), 0);
    assert_eq!(copies_with(extension_fn!(end = take, || {})), 0);
    assert_eq!(copies_with(extension_fn!(end = take, |_counted: &Counted| {})), 1);
}

#[extensible(module = "generic_arguments", view(length: &usize = &list.len()))]
fn grow(list: &mut Vec<u8>) -> Result<(), String> {
    list.push(0);
    Ok(())
}

#[test]
fn a_guard_judges_a_view_again_before_a_retry() {
    let short = extension_fn!(start = grow, guard, |length: usize| -> Result<(), String> {
        if length > 1 { Err("long".into()) } else { Ok(()) }
    });
    let again = extension_fn!(end = grow, |length: usize, error: Option<&String>| {
        log(length);
        if error.is_none() { End::Retry } else { End::Continue }
    });
    let mut list = Vec::new();
    assert_eq!(scope([short, again]).run(|| grow(&mut list)), Err("long".into()));
    assert_eq!((list.len(), &logged()[..2]), (2, &["0".to_owned(), "1".to_owned()][..]));
}

struct Name(&'static str);

impl From<Name> for String {
    fn from(name: Name) -> Self {
        log("into");
        name.0.to_owned()
    }
}

#[extensible(module = "generic_arguments")]
fn greet(name: impl Into<String>) -> String {
    log("body");
    format!("hello {}", name.into())
}

#[test]
fn into_runs_early_only_if_an_extension_asks() {
    assert_eq!(greet(Name("ann")), "hello ann");
    assert_eq!(scope([extension_fn!(start = greet, || log("start"))]).run(|| greet(Name("ann"))), "hello ann");
    assert_eq!(logged(), ["body", "into", "start", "body", "into"]);

    let shout = extension_fn!(start = greet, |name: &mut String| *name = name.to_uppercase());
    let end = extension_fn!(end = greet, |name: &String| log(name));
    assert_eq!(scope([shout, end]).run(|| greet(Name("ann"))), "hello ANN");
    assert_eq!(logged(), ["into", "body", "ANN"]);
}

#[cfg(feature = "dynamic")]
#[test]
fn an_extension_that_sees_json_replaces_both_and_reads_them_at_end() {
    use hookpoint::dynamic;
    let around = |key: &str, name: &'static str| {
        let set = dynamic::start(key).asks([name]).build(move |view| {
            view.set(name, format!("{}2", view.get(name).unwrap().as_str().unwrap()));
            Ok(())
        });
        let read = dynamic::end(key).asks([name]).build(move |view| {
            log(view.get(name).unwrap());
            Ok(())
        });
        scope([set.unwrap(), read.unwrap()])
    };
    assert_eq!(around("generic_arguments::read", "path").run(|| read("a")).unwrap(), "a2");
    assert_eq!(around("generic_arguments::greet", "name").run(|| greet("b")), "hello b2");
    assert_eq!(logged(), ["body", "\"a2\"", "body", "\"b2\""]);
}
