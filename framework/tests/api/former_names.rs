//! The options `was`, `arg` and `fail`.

use hookpoint::{ExtensionError, extensible, extension, extension_fn};

use crate::support::{point, scope};

struct Cart(Vec<String>);

#[extensible(module = "former", was = "older::Basket")]
impl Cart {
    #[extensible(was = "former::Cart::put", was = "older::push", arg(item, was = "name", was = "label"))]
    fn add(&mut self, item: String) -> Result<usize, String> {
        self.0.push(item);
        Ok(self.0.len())
    }
}

#[extension(start = Cart::add, guard)]
fn not_blank(item: &str) -> Result<(), String> {
    if item.is_empty() { Err("blank".into()) } else { Ok(()) }
}

#[test]
fn a_point_is_found_under_each_former_key() {
    let add = point("former::Cart::add");
    assert!(add.former_keys().eq(["former::Cart::put", "older::push", "older::Basket::add"]));
    assert!(add.arguments().eq(["this", "item"]));
    assert!(add.matches("older::*") && !add.matches("oldest::*"));
    for key in add.former_keys() {
        hookpoint::require_guard(key, "not_blank").unwrap();
    }
    let unguarded = hookpoint::Scope::builder().disable("older::push", "not_blank").build().unwrap();
    assert_eq!(unguarded.run(|| Cart(Vec::new()).add(String::new())), Ok(1));
}

#[test]
#[expect(deprecated)]
fn a_rust_extension_with_the_former_names_still_runs() {
    let shout = extension_fn!(start = Cart::put, |name: &mut String| *name = name.to_uppercase());
    let count = extension_fn!(end = Cart::add, |label: &String, result: &mut Result<usize, String>| {
        *result = Ok(label.len());
    });
    let mut cart = Cart(Vec::new());
    assert_eq!(scope([shout, count]).run(|| cart.add("tea".into())), Ok(3));
    assert_eq!(cart.0, ["TEA"]);
}

#[cfg(feature = "dynamic")]
#[test]
fn a_glob_matches_once_and_json_has_the_former_name() {
    let mark = hookpoint::dynamic::start("older::*").asks(["name"]).build(|view| {
        view.set("name", format!("{}!", view.get("name").unwrap().as_str().unwrap()));
        Ok(())
    });
    let mut cart = Cart(Vec::new());
    scope([mark.unwrap()]).run(|| cart.add("tea".into())).unwrap();
    assert_eq!(cart.0, ["tea!"]);
}

#[cfg(feature = "dynamic")]
#[test]
fn an_argument_is_set_under_two_names_only_to_one_value() {
    let add_after_setting = |[item, name]: [&'static str; 2]| {
        let set = hookpoint::dynamic::start("former::Cart::add").build(move |view| {
            view.set("item", item);
            view.set("name", name);
            Ok(())
        });
        let mut cart = Cart(Vec::new());
        scope([set.unwrap()]).run(|| cart.add("tea".into())).map(|_| cart.0)
    };
    assert_eq!(add_after_setting(["pot", "pot"]), Ok(vec!["pot".to_owned()]));
    assert!(add_after_setting(["pot", "cup"]).unwrap_err().contains("which are names of one argument"));
}

type Failure = (std::io::Error, u32);

fn failure(error: ExtensionError) -> Failure {
    (std::io::Error::other(error), 7)
}

#[extensible(module = "former", fail = |error| (std::io::Error::other(error), 0))]
fn open(size: u32) -> Result<u32, Failure> {
    Ok(size)
}

#[extensible(module = "former", fail = failure)]
async fn open_later<T>(value: T) -> Result<T, Failure> {
    Ok(value)
}

#[test]
fn fail_lets_a_point_with_a_foreign_error_fail() {
    assert!(point("former::open").can_fail() && point("former::open_later").can_fail());
    assert_eq!((open(1).unwrap(), crate::support::finish(open_later('a')).unwrap()), (1, 'a'));

    #[cfg(feature = "dynamic")]
    {
        let refuse = hookpoint::dynamic::start("former::open*").guard().build(|_| Err(ExtensionError::new("no")));
        let refusing = scope([refuse.unwrap()]);
        let now = refusing.run(|| open(1)).unwrap_err();
        let later = crate::support::finish(refusing.attach(open_later('a'))).unwrap_err();
        assert_eq!([now, later].map(|(error, code)| format!("{error} {code}")), ["no 0", "no 7"]);
    }
}
