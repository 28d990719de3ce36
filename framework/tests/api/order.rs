//! The order in which extensions run.

use hookpoint::{extensible, extension};

#[test]
fn by_number_then_name_then_source() {
    #[extensible]
    fn event(_seen: &mut Vec<&'static str>) {}

    #[extension(start = event, order = 100)]
    fn hundred(seen: &mut Vec<&'static str>) {
        seen.push("100");
    }
    #[extension(start = event)]
    fn unnumbered(seen: &mut Vec<&'static str>) {
        seen.push("50");
    }
    #[extension(start = event, order = 10)]
    fn b(seen: &mut Vec<&'static str>) {
        seen.push("10 b");
    }
    {
        #[extension(start = event, order = 10)]
        fn a(seen: &mut Vec<&'static str>) {
            seen.push("10 a, first in the file");
        }
    }
    #[extension(start = event, order = 10)]
    fn a(seen: &mut Vec<&'static str>) {
        seen.push("10 a");
    }
    #[extension(start = event, order = 9)]
    fn z(seen: &mut Vec<&'static str>) {
        seen.push("9");
    }

    let mut seen = Vec::new();
    event(&mut seen);
    assert_eq!(seen, ["9", "10 a, first in the file", "10 a", "10 b", "50", "100"]);
}
