//! Keys, and the options that change them.

use hookpoint::{Call, extensible, extension};

use crate::support::{log, logged, point};

mod inner {
    use hookpoint::extensible;

    #[extensible(module = "api::keys")]
    pub fn moved() -> u8 {
        1
    }

    #[extensible(name = "rate", hide(secret))]
    pub fn rate_v2(grams: u8, secret: u8) -> u8 {
        grams + secret
    }

    pub struct Cart;

    #[extensible(module = "api")]
    impl Cart {
        #[extensible]
        pub fn add(&self) {}
    }

    pub mod r#type {
        #[hookpoint::extensible]
        pub fn r#match() {}
    }
}

// A module and a function of one name, as is common.
mod parse {
    #[hookpoint::extensible]
    pub fn parse() -> u8 {
        1
    }
}

use parse::parse;

hookpoint::reexport!(inner::moved);

#[extension(end = self::moved)]
fn through_the_reexport(result: &mut u8, call: &Call) {
    log(call.key());
    *result += 1;
}

#[extension(start = inner::rate)]
fn by_point_name(grams: &mut u8) {
    *grams += 10;
}

#[extension(end = crate::keys::inner::rate_v2)]
fn by_function_name(result: &mut u8) {
    *result *= 2;
}

#[extension(start = inner::Cart::add)]
fn on_a_method(call: &Call) {
    log(call.key());
}

#[extension(start = inner::r#type::r#match)]
fn on_raw_names(call: &Call) {
    log(call.key());
}

#[extension(end = parse::parse)]
fn beside_its_module(result: &mut u8) {
    *result = 9;
}

#[test]
fn module_pins_the_key() {
    assert_eq!(moved(), 2);
    inner::Cart.add();
    assert_eq!(logged(), ["api::keys::moved", "api::Cart::add"]);
}

#[test]
fn name_replaces_the_last_part_and_hide_withholds_an_argument() {
    assert_eq!(inner::rate_v2(1, 2), 26);
    assert_eq!(point("api::keys::inner::rate").arguments().collect::<Vec<_>>(), ["grams"]);
}

#[test]
fn a_key_has_no_raw_prefixes() {
    inner::r#type::r#match();
    assert_eq!(logged(), ["api::keys::inner::type::match"]);
}

#[test]
fn a_function_may_share_its_modules_name() {
    assert_eq!(parse(), 9);
}

#[test]
fn a_nested_function_goes_under_its_module() {
    #[extensible]
    fn nested() {}

    nested();
    assert_eq!(point("api::keys::nested").signature(), "fn nested()");
}

struct Crate<T>(T);

#[extensible]
impl<T> Crate<T> {
    #[extensible]
    fn weight(&self) -> u8 {
        1
    }
}

#[extension(end = Crate::weight)]
fn add_the_lid(result: &mut u8) {
    *result += 1;
}

#[test]
fn a_generic_type_needs_no_instantiation_in_its_own_module() {
    assert_eq!((Crate("tea").weight(), Crate(7).weight()), (2, 2));
}

#[test]
fn the_links_key_and_the_linker_section_hold_the_version() {
    let version = match env!("CARGO_PKG_VERSION_MAJOR") {
        "0" => format!("0.{}", env!("CARGO_PKG_VERSION_MINOR")),
        major => major.to_owned(),
    };
    assert!(include_str!("../../Cargo.toml").contains(&format!("links = \"hookpoint-{version}\"")));
    let section = format!("static HOOKPOINT_{}_ITEMS", version.replace('.', "_"));
    assert!(include_str!("../../src/chain/link/section.rs").contains(&section));
}
