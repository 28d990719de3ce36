//! `hookpoint::api`. Each pair of modules is one host, before and after a change.

#![expect(dead_code, unused_variables, clippy::ptr_arg, reason = "the points are only described")]

use hookpoint::api::{breaks_since, snapshot};
use hookpoint::extensible;

/// The breaks from the points of the module `old` to those of `new`.
fn breaks(old: &str, new: &str) -> Vec<String> {
    let text = snapshot(&format!("{old}::*")).replace(&format!("{old}::"), &format!("{new}::"));
    let prefix = format!("{new}::");
    breaks_since(&text).unwrap().iter().map(|it| it.to_string().replacen(&prefix, "", 1)).collect()
}

mod old {
    use super::*;

    #[extensible(module = "snap_old")]
    fn gone() {}

    #[extensible(module = "snap_old")]
    fn put(name: String, count: u32) -> Result<u32, String> {
        Ok(count)
    }

    #[extensible(module = "snap_old")]
    fn weigh(grams: u32, note: &mut String, unit: u8) -> Result<u32, String> {
        Ok(grams)
    }

    #[extensible(module = "snap_old")]
    fn wait() {}

    #[extensible(module = "snap_old", was = "snap_old::pay", arg(cents, was = "sum"))]
    fn charge(cents: u32) {}
}

mod new {
    use super::*;

    #[extensible(module = "snap_new", was = "snap_new::put", arg(item, was = "name"))]
    fn add(count: u32, item: String, gift: bool) -> Result<u32, String> {
        Ok(count)
    }

    #[extensible(module = "snap_new", hide(unit))]
    fn weigh(grams: u64, note: &String, unit: u8) -> Result<u32, u8> {
        Ok(0)
    }

    #[extensible(module = "snap_new")]
    async fn wait() {}

    #[extensible(module = "snap_new")]
    fn charge(cents: u32) {}

    #[extensible(module = "snap_new")]
    fn added() {}
}

#[test]
fn what_is_lost_is_a_break_and_what_is_added_or_renamed_is_not() {
    let mut found = breaks("snap_old", "snap_new");
    found.retain(|line| !line.contains("JSON"));
    assert_eq!(
        found,
        [
            "`charge`: `sum` is gone",
            "`pay`: the point is gone",
            "`gone`: the point is gone",
            "`wait`: it no longer allows sync wrappers",
            "`weigh`: it no longer allows failing",
            "`weigh`: it no longer allows retries",
            "`weigh`: `grams` was `u32`, and is now `u64`",
            "`weigh`: `note` has lost `write at start`",
            "`weigh`: `note` has lost `write at end`",
            "`weigh`: `unit` is gone",
            "`weigh`: `result` was `Result<u32, String>`, and is now `Result<u32, u8>`",
        ]
    );
}

#[test]
fn no_point_of_this_binary_breaks_its_own_snapshot() {
    assert_eq!(breaks_since(&snapshot("*")).unwrap(), []);
}

#[test]
fn a_snapshot_is_read_as_people_save_it() {
    let (clean, expected) = (snapshot("snap_old::*").replace("snap_old", "snap_new"), breaks("snap_old", "snap_new"));
    let saved = format!("\u{feff}\n{}", clean.replace('\n', " \r\n\r\n").replace("  ", "\t"));
    assert_eq!(breaks_since(&saved).unwrap().len(), expected.len());
}

#[test]
fn a_text_that_would_guard_nothing_is_an_error() {
    let header = "hookpoint points, format 1\n";
    let deep = String::from_iter((0..300).map(|depth| format!("{:depth$}point a\n", "")));
    for (text, expected) in [
        (String::new(), "line 1 of the snapshot: it is empty"),
        ("point a::b".to_owned(), "it does not begin with `hookpoint points, format 1`"),
        ("hookpoint points, format 2".to_owned(), "it has format 2, and this release reads only 1"),
        (snapshot("no such point"), "it has no point"),
        (format!("{header}feature later\npoint a::b"), "line 2 of the snapshot: it was taken with the feature `later`"),
        (format!("{header}point a::b\n<<<<<<< HEAD"), "line 3 of the snapshot: `<<<<<<< HEAD` does not belong here"),
        (format!("{header}point a::b\nvalue c: u8"), "line 3 of the snapshot: `value c: u8` does not belong here"),
        (format!("{header}  point a::b"), "line 2 of the snapshot: it is indented"),
        (format!("{header}{deep}"), "nested more than 200 deep"),
    ] {
        let error = breaks_since(&text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[cfg(feature = "schemas")]
mod fields {
    use super::*;

    macro_rules! version {
        ($module:ident $key:tt $order:item $($types:item)*) => {
            mod $module {
                use super::*;

                $(#[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)] $types)*
                #[derive(Clone, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
                $order

                #[extensible(module = $key)]
                fn place(order: Order) {}
            }
        };
    }

    version! { old "fields_old"
        struct Order { lines: Vec<Line>, note: String, pay: Pay, parts: Vec<Order>, gift: bool }
        struct Line { item: String, count: u32 }
        enum Pay { Cash, Cheque, Card { number: String }, Voucher { code: String } }
    }

    version! { renamed "fields_renamed"
        struct Order { lines: Vec<Row>, note: String, pay: Means, parts: Vec<Order>, gift: bool, added: u8 }
        struct Row { count: u32, item: String }
        enum Means { Voucher { code: String }, Card { number: String }, Coin, Cheque, Cash }
    }

    version! { broken "fields_broken"
        struct Order { lines: Vec<Line>, note: Option<String>, pay: Pay, parts: Vec<Order> }
        struct Line { item: String, count: String }
        enum Pay { Cash, Card { last_digits: String }, Voucher { code: String } }
    }

    #[test]
    fn fields_are_compared_by_structure() {
        assert_eq!(breaks("fields_old", "fields_renamed"), [""; 0]);
        assert_eq!(
            breaks("fields_old", "fields_broken"),
            [
                "`place`: `order.gift` is gone",
                "`place`: `order.lines[].count` can no longer be integer (uint32)",
                "`place`: `order.note` can now be null",
                "`place`: `order.pay` can no longer be \"Cheque\"",
                "`place`: `order.pay.Card.number` is gone",
            ]
        );
    }

    #[test]
    fn the_text_is_stable() {
        let expected = "\
hookpoint points, format 1
feature dynamic
feature schemas

point snap_old::charge
  was snap_old::pay
  allows retries
  allows sync wrappers
  value cents: u32
    was sum
    read at start, around, end
    write at start
    read as JSON at start, end
    write as JSON at start
    is integer (uint32)
  value result: ()
    read at end
    write at end
    read as JSON at end
    write as JSON at start, end
    is null
";
        assert_eq!(snapshot("snap_old::charge"), expected);
    }
}
