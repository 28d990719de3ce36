//! Types whose serde impls depend on a lifetime.

use std::borrow::Cow;
use std::cell::RefCell;

use hookpoint::dynamic::{self, Value};
use hookpoint::{ExtensionError, Scope, extensible};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use crate::support::scope;

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Name<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Name<'static> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self(name.into()))
    }
}

impl From<ExtensionError> for Name<'static> {
    fn from(error: ExtensionError) -> Self {
        Self(error.to_string().into())
    }
}

fn setting(key: &str, name: &'static str, value: Value) -> Scope {
    let extension = dynamic::start(key).build(move |view| {
        if name == "result" {
            view.set_result(value.clone())
        } else {
            view.set(name, value.clone())
        }
        Ok(())
    });
    scope([extension.unwrap()])
}

#[test]
fn a_type_that_is_deserialised_only_as_static_can_be_written() {
    #[extensible(module = "lifetimes")]
    fn greet(name: Name<'_>, others: &[Name<'_>], list: &mut Vec<Name<'_>>, cell: RefCell<Cow<'_, str>>) -> String {
        format!("{} {} {} {}", name.0, others[0].0, list.remove(0).0, cell.borrow())
    }

    #[extensible(module = "lifetimes")]
    fn first(text: &str) -> Result<Name<'_>, Name<'_>> {
        Ok(Name(text.into()))
    }

    let text = String::from("a");
    let name = || Name(text.as_str().into());
    for (argument, value, expected) in [
        ("name", json!("b"), "b a a a"),
        ("others", json!(["b"]), "a b a a"),
        ("list", json!(["b"]), "a a b a"),
        ("cell", json!("b"), "a a a b"),
    ] {
        let call = || greet(name(), &[name()], &mut vec![name()], RefCell::new(name().0));
        assert_eq!(setting("lifetimes::greet", argument, value).run(call), expected);
    }
    assert_eq!(setting("lifetimes::first", "result", json!("b")).run(|| first(&text)), Ok(Name("b".into())));
    assert!(setting("lifetimes::first", "result", json!(1)).run(|| first(&text)).is_err());
}

#[derive(Serialize, Deserialize)]
struct Request<'a> {
    id: u8,
    path: &'a str,
}

#[derive(Serialize, Deserialize)]
enum Token<'a> {
    End,
    Word(&'a str),
}

#[derive(Serialize, Deserialize)]
struct Nested<'a> {
    text: Cow<'a, str>,
    children: Vec<Nested<'a>>,
}

#[extensible(module = "lifetimes")]
fn search<'a>(
    _words: &[&str],
    _filter: Option<&str>,
    _pair: (u8, &[u8]),
    _request: Request<'_>,
    _token: Token<'_>,
    _nested: Nested<'_>,
    _text: &str,
) -> Result<&'a str, String> {
    Ok("")
}

#[test]
fn a_type_that_borrows_its_text_says_so_when_it_is_written() {
    let nested = || Nested { text: "".into(), children: vec![] };
    let call = || search(&[], None, (0, &[]), Request { id: 0, path: "" }, Token::End, nested(), "");
    for (name, value) in [("words", json!(["a"])), ("filter", json!("a")), ("result", json!("a"))] {
        let error = setting("lifetimes::search", name, value).run(call).unwrap_err();
        assert!(error.contains("which cannot be written, as its type borrows"), "{error}");
    }
}

#[cfg(feature = "schemas")]
#[test]
fn a_type_that_borrows_its_text_does_not_look_writable() {
    use hookpoint::Phase;

    let point = hookpoint::points().find(|point| point.key() == "lifetimes::search").unwrap();
    let writable = point.shapes().filter(|shape| shape.is_writable(Phase::Start));
    assert_eq!(Vec::from_iter(writable.map(|shape| shape.name())), ["nested", "text"]);
}

#[test]
fn a_type_that_is_serialised_only_as_static_is_absent_unless_it_is_static() {
    #[derive(Deserialize)]
    struct Label<'a>(Cow<'a, str>);

    impl Serialize for Label<'static> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            self.0.serialize(serializer)
        }
    }

    #[extensible(module = "lifetimes")]
    fn label<'a>(one: Label<'a>, _list: &[Label<'_>], _fixed: &Label<'static>) -> Result<Option<Label<'a>>, String> {
        Ok(Some(one))
    }

    let extension = dynamic::end("lifetimes::label").asks_all().build(|view| {
        let seen = ["one", "list", "fixed", "result"].map(|name| view.get(name).is_some());
        Err(ExtensionError::new(format!("{seen:?}")))
    });
    let text = String::from("a");
    let outcome = scope([extension.unwrap()]).run(|| label(Label(text.as_str().into()), &[], &Label("b".into())));
    assert_eq!(outcome.err().unwrap(), "[false, false, true, false]");
}
