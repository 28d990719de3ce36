//! Every row of the argument table.

use std::borrow::Cow;
use std::sync::Arc;

use hookpoint::{Call, Start, extensible, extension};

use crate::support::{log, logged};

#[test]
fn an_owned_argument_is_changed_at_start_and_read_at_end() {
    #[extensible]
    fn label(mut name: String, count: u32) -> String {
        name.push('!');
        format!("{count} {name}")
    }
    #[extension(start = label, order = 1)]
    fn change(count: &mut u32, name: &mut str) {
        *count += 1;
        name.make_ascii_uppercase();
    }
    #[extension(start = label, order = 2)]
    fn read(name: &str, count: u32) {
        log(format!("start {name} {count}"));
    }
    #[extension(end = label)]
    fn review(result: &mut String, count: &u32, name: &str) {
        log(format!("end {name} {count}"));
        result.push('?');
    }

    assert_eq!(label("tea".into(), 1), "2 TEA!?");
    assert_eq!(logged(), ["start TEA 2", "end TEA 2"]);
}

#[test]
fn an_owned_argument_is_cloned_only_if_an_end_extension_asks() {
    #[extensible]
    fn holders(asked: Arc<()>, unasked: Arc<()>) -> (usize, usize) {
        (Arc::strong_count(&asked), Arc::strong_count(&unasked))
    }
    #[extension(start = holders)]
    fn before(_unasked: &Arc<()>) {}
    #[extension(end = holders)]
    fn after(_asked: &Arc<()>) {}

    assert_eq!(holders(Arc::new(()), Arc::new(())), (2, 1));
}

#[test]
fn references_are_passed_in_both_phases() {
    #[extensible]
    fn extend(into: &mut Vec<u8>, from: &[u8]) {
        into.extend(from);
    }
    #[extension(start = extend)]
    fn open(into: &mut Vec<u8>, from: &[u8]) {
        into.push(from.len() as u8);
    }
    #[extension(end = extend)]
    fn close(from: &[u8], into: &mut Vec<u8>) {
        into.push(from[0]);
    }

    let mut bytes = Vec::new();
    extend(&mut bytes, &[7, 8]);
    assert_eq!(bytes, [2, 7, 8, 7]);
}

#[test]
fn a_str_is_replaced_through_a_cow() {
    #[extensible]
    fn parse<T: std::str::FromStr>(text: &str) -> Result<T, String> {
        text.parse().map_err(|_| text.to_owned())
    }
    #[extension(start = parse, order = 1)]
    fn drop_commas(text: &mut Cow<str>) {
        *text = text.replace(',', "").into();
    }
    #[extension(start = parse, order = 2)]
    fn before(text: &str) {
        log(text);
    }
    #[extension(end = parse)]
    fn after(text: &str) {
        log(text);
    }

    assert_eq!(parse::<u32>("1,024"), Ok(1024));
    assert_eq!(logged(), ["1024", "1024"]);
}

#[test]
fn an_extension_can_return_part_of_a_borrowed_argument() {
    #[extensible]
    fn first_word(text: &str) -> &str {
        text.split(' ').next().unwrap()
    }
    #[extension(start = first_word)]
    fn quoted(text: &str) -> Start<&str> {
        text.split('"').nth(1).map_or(Start::Continue, Start::Return)
    }

    let text = String::from("\"green tea\" pot");
    assert_eq!(first_word(&text), "green tea");
    assert_eq!(first_word("green tea"), "green");
}

#[test]
fn every_receiver_is_this() {
    #[derive(Clone)]
    struct Counter(u32);

    #[extensible]
    impl Counter {
        #[extensible]
        fn new(from: u32) -> Self {
            Self(from)
        }
        #[extensible]
        fn get(&self) -> u32 {
            self.0
        }
        #[extensible]
        fn bump(&mut self) {
            self.0 += 1;
        }
        #[extensible]
        fn into_inner(self) -> u32 {
            self.0
        }
    }
    #[extension(end = Counter::new)]
    fn double(result: &mut Counter) {
        result.0 *= 2;
    }
    #[extension(end = Counter::get)]
    fn peek(this: &Counter) {
        log(this.0);
    }
    #[extension(end = Counter::bump)]
    fn again(this: &mut Counter) {
        this.0 += 10;
    }
    #[extension(start = Counter::into_inner)]
    fn last(this: &mut Counter) {
        this.0 += 100;
    }
    #[extension(end = Counter::into_inner)]
    fn gone(this: &Counter) {
        log(this.0);
    }

    let mut counter = Counter::new(1);
    counter.bump();
    assert_eq!((counter.get(), counter.into_inner()), (13, 113));
    assert_eq!(logged(), ["13", "113"]);
}

#[test]
fn reserved_names_get_an_underscore_and_leading_ones_do_not_count() {
    #[extensible]
    fn event(this: u8, result: u8, error: u8, call: u8, _quiet: u8, r#type: u8) -> u8 {
        this + result + error + call + r#type
    }
    #[extension(end = event)]
    fn all(this_: u8, _result_: u8, error_: u8, call_: u8, quiet: u8, _type: u8, _call: &Call) {
        log(format!("{this_}{_result_}{error_}{call_}{quiet}{_type}"));
    }

    assert_eq!(event(1, 2, 3, 4, 5, 6), 16);
    assert_eq!(logged(), ["123456"]);
}
