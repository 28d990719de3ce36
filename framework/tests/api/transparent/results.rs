same_as_plain! {
    opaque,
    hooks: [evens, adder, trimmer, finder, fallible, counted, later],

    #[extensible]
    fn evens(numbers: &[u8]) -> impl Iterator<Item = &u8> {
        numbers.iter().filter(|number| *number % 2 == 0)
    }
    #[extensible]
    fn adder(by: &mut u8) -> impl FnMut(u8) -> u8 {
        move |x| { *by += 1; x + *by }
    }
    // The closure's signature can only come from the return type.
    #[extensible]
    fn trimmer() -> impl Fn(&str) -> &str {
        |text| text.trim()
    }
    #[extensible]
    fn finder<'a, T: PartialEq, const N: usize>(within: &'a [T; N], _: impl Sized) -> impl Fn(&'a T, &str) -> usize {
        move |item, text| within.iter().filter(|other| *other == item).count() + text.len()
    }
    #[extensible]
    fn fallible(text: &str) -> Result<impl ToString + use<>, Box<dyn std::error::Error>> {
        Ok(text.parse::<u8>()?)
    }
    #[extensible]
    fn counted(into: &mut Vec<u8>) -> impl ToString + 'static {
        into.push(1);
        into.len()
    }
    #[extensible]
    async fn later(text: &str) -> impl Iterator<Item = char> {
        text.chars()
    }

    pub fn observe() -> String {
        let parsed = |text| fallible(text).map(|number| number.to_string()).map_err(|error| error.to_string());
        let letters: Vec<_> = crate::support::finish(later("ab")).collect();
        let evens: Vec<_> = evens(&[1, 2, 4]).collect();
        format!("{:?}", (evens, adder(&mut 1)(2), trimmer()(" a "), finder(&[1, 1], ())(&1, "a"), parsed("1"), parsed("x"), counted(&mut vec![]).to_string(), letters))
    }
}

same_as_plain! {
    borrowed,
    hooks: [first, longer, letters, last_mut, stash, both, cow, tail],

    #[extensible]
    fn first(text: &str) -> Option<&str> {
        text.split(' ').next()
    }
    #[extensible]
    fn longer<'a, 'b: 'a>(a: &'a str, b: &'b str, _unrelated: &str) -> &'a str {
        if a.len() > b.len() { a } else { b }
    }
    #[extensible]
    #[allow(unknown_lints, mismatched_lifetime_syntaxes)]
    fn letters(text: &str) -> std::str::Chars {
        text.chars()
    }
    #[extensible]
    fn last_mut(numbers: &mut [u8]) -> std::slice::IterMut<'_, u8> {
        numbers.iter_mut()
    }
    #[extensible]
    fn stash<'a>(value: &'a mut u8, into: &mut Vec<&'a mut u8>) {
        into.push(value);
    }
    #[extensible]
    fn both<'a>(a: &'a mut u8, b: &'a mut u8) -> u8 {
        *a + *b
    }
    #[extensible]
    fn cow(text: std::borrow::Cow<'_, str>) -> std::borrow::Cow<'_, str> {
        text
    }
    #[extensible]
    async fn tail<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
        *rest = &rest[1..];
        rest
    }

    pub fn observe() -> String {
        let (text, mut numbers, mut value) = (String::from("a bc"), [1, 2], 3);
        last_mut(&mut numbers).for_each(|number| *number += 1);
        let mut stashed = Vec::new();
        stash(&mut value, &mut stashed);
        let tail = crate::support::finish(tail(&mut &numbers[..]));
        format!("{:?}", (first(&text), longer("a", &text, ""), letters(&text).count(), stashed, both(&mut 1, &mut 2), cow(text.as_str().into()), tail))
    }
}

same_as_plain! {
    trait_objects,
    hooks: [pick, parse, later, write, poke, call],

    use std::fmt::{Display, Write};

    #[extensible]
    fn pick(number: bool) -> Box<dyn Display> {
        if number {
            return Box::new(1);
        }
        Box::new("one")
    }
    #[extensible]
    fn parse(text: &str) -> Result<Box<dyn Display + '_>, Box<dyn std::error::Error>> {
        if text.is_empty() {
            return Ok(Box::new(text));
        }
        Ok(Box::new(text.parse::<u8>()?))
    }
    #[extensible]
    async fn later(text: &str) -> Result<Box<dyn Display>, Box<dyn std::error::Error>> {
        if text.is_empty() {
            return Ok(Box::new('-'));
        }
        Ok(Box::new(text.parse::<u8>()?))
    }
    #[extensible]
    fn write(out: &mut dyn Write, also: &mut (dyn Write + Send), value: &dyn Display) -> std::fmt::Result {
        write!(out, "{value}")?;
        write!(also, "{value}")
    }
    #[extensible]
    fn poke(any: &mut dyn std::any::Any) -> Option<&mut u8> {
        any.downcast_mut()
    }
    #[extensible]
    async fn call(f: &mut dyn FnMut(&str) -> &str, g: fn(&str) -> &str, h: Box<dyn FnOnce() -> u8 + '_>) -> String {
        format!("{} {}", f(g(" a ")), h())
    }

    pub fn observe() -> String {
        let (mut a, mut b) = (String::new(), String::new());
        write(&mut a, &mut b, &7).unwrap();
        let shown = |result: Result<Box<dyn Display>, Box<dyn std::error::Error>>| result.map(|value| value.to_string()).map_err(|error| error.to_string());
        let parsed = ["", "1", "x"].map(|text| (shown(parse(text)), shown(crate::support::finish(later(text)))));
        let called = crate::support::finish(call(&mut |text| text, str::trim, Box::new(|| a.len() as u8)));
        format!("{} {} {a} {b} {parsed:?} {:?} {called}", pick(true), pick(false), poke(&mut 1u8))
    }
}
