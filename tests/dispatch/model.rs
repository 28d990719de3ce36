//! What the extensions of a random chain do, and the rules that say what a call of it gives.

use std::cell::{Cell, RefCell};
use std::fmt;

use hookpoint::{End, ExtensionError, Start, Tier};

use crate::exits::log;

pub type Outcome = Result<u64, Refusal>;

/// An error that keeps its number on the way through JSON.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal(pub u64);

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<ExtensionError> for Refusal {
    fn from(error: ExtensionError) -> Self {
        Self(error.to_string().parse().unwrap())
    }
}

/// An extension's signature, which is all that dispatch knows of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Start,
    Guard,
    /// An end extension that reads the arguments.
    End,
    /// An end extension that may change an argument.
    Rewrite,
    Around,
}

/// What an extension does when it runs.
#[derive(Clone, Copy, Debug)]
pub enum Act {
    Change,
    /// At start it returns early. At end it retries while there have been fewer attempts than this.
    /// A wrapper answers in the body's place.
    Steer(u32),
    Fail,
}

#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub id: u64,
    pub kind: Kind,
    pub act: Act,
    /// Which of [`ORDERS`] it has.
    pub slot: usize,
    pub tier: Tier,
    pub is_async: bool,
    pub is_json: bool,
    pub may_retry: bool,
    /// Whether it asks for the owned argument after the start, so that the call keeps a clone.
    pub sees_owned: bool,
}

/// Numbers and names, in an order that differs from the one they run in.
///
/// `e` also asks to run after `b`, `f` before `a`, and `g` before `b` and after `e`.
pub const ORDERS: [(u32, &str); 8] =
    [(100, "a"), (10, "b"), (9, "c"), (10, "a"), (20, "d"), (5, "e"), (200, "f"), (50, "g")];

thread_local! {
    /// What each guard last passed.
    pub static PASSED: RefCell<Vec<(u64, (u64, u64))>> = const { RefCell::new(Vec::new()) };
    pub static GUARDS: Cell<usize> = const { Cell::new(0) };
    /// A linked extension cannot capture its spec, so it finds it here.
    pub static LINKED: RefCell<Vec<Spec>> = const { RefCell::new(Vec::new()) };
}

pub fn body(owned: u64, borrowed: u64) -> Outcome {
    let passed = PASSED.with_borrow(|passed| passed.iter().filter(|(_, seen)| *seen == (owned, borrowed)).count());
    assert_eq!(passed, GUARDS.get(), "the body runs on arguments that a guard did not pass");
    log(format!("body {owned} {borrowed}"));
    if owned.is_multiple_of(5) { Err(Refusal(owned)) } else { Ok(owned + borrowed) }
}

impl Spec {
    pub fn at_start(self, owned: &mut u64, borrowed: &mut u64, skipped: bool) -> Result<Start<u64>, Refusal> {
        log(format!("{} sees {owned} {borrowed} {skipped}", self.id));
        match (self.kind, self.act) {
            (_, Act::Steer(_)) => return Ok(Start::Return(self.id)),
            (Kind::Guard, _) if (*owned + *borrowed + self.id).is_multiple_of(5) => return Err(Refusal(self.id)),
            (Kind::Guard, _) => PASSED.with_borrow_mut(|passed| {
                passed.retain(|(id, _)| *id != self.id);
                passed.push((self.id, (*owned, *borrowed)));
            }),
            (_, Act::Change) => (*owned, *borrowed) = (*owned * 3 + self.id, *borrowed + 1),
            (_, Act::Fail) => return Err(Refusal(self.id)),
        }
        Ok(Start::Continue)
    }

    pub fn at_end(self, owned: u64, borrowed: &mut u64, result: &mut Outcome, attempt: u32) -> Result<End, Refusal> {
        let owned = if self.sees_owned { owned } else { 0 };
        log(format!("{} sees {owned} {borrowed} {result:?} {attempt}", self.id));
        *borrowed += self.id;
        match self.act {
            Act::Change => *result = Ok(result.unwrap_or(1) * 3 + self.id),
            Act::Steer(attempts) if attempt < attempts && self.may_retry => return Ok(End::Retry),
            Act::Steer(_) => {}
            Act::Fail => return Err(Refusal(self.id)),
        }
        Ok(End::Continue)
    }

    /// Returns `Some` if the wrapper answers without running its `next`.
    pub fn before_next(self, owned: u64, attempt: u32) -> Option<Outcome> {
        log(format!("{} wraps {} {attempt}", self.id, if self.sees_owned { owned } else { 0 }));
        matches!(self.act, Act::Steer(_)).then_some(Ok(self.id))
    }

    pub fn after_next(self, result: Outcome) -> Outcome {
        log(format!("{} has wrapped {result:?}", self.id));
        if let Act::Fail = self.act { Err(Refusal(self.id)) } else { result.map(|value| value * 2 + self.id) }
    }

    pub fn wrap(self, owned: u64, attempt: u32, next: impl FnOnce() -> Outcome) -> Outcome {
        self.before_next(owned, attempt).unwrap_or_else(|| self.after_next(next()))
    }
}

/// The extensions of these kinds, in the order that the manual states.
fn in_order(specs: &[Spec], kinds: &[Kind]) -> Vec<Spec> {
    let mut chain: Vec<_> = specs.iter().copied().filter(|spec| kinds.contains(&spec.kind)).collect();
    chain.sort_by_key(|spec| (ORDERS[spec.slot].0, spec.tier, ORDERS[spec.slot].1, !spec.is_json));
    let is = |name| move |spec: &Spec| ORDERS[spec.slot].1 == name;
    let is_cycle = ["b", "e", "g"].iter().all(|&name| chain.iter().any(is(name)));
    // Without `b`, the numbers already put `g` after `e`.
    for (mover, other, is_before) in [("e", "b", false), ("g", "b", true), ("f", "a", true)] {
        if chain.iter().any(is(other)) && !(is_cycle && other == "b") {
            let movers: Vec<_> = chain.extract_if(.., |spec| is(mover)(spec)).collect();
            let at = if is_before {
                chain.iter().position(is(other)).unwrap()
            } else {
                chain.iter().rposition(is(other)).unwrap() + 1
            };
            chain.splice(at..at, movers);
        }
    }
    chain
}

fn wrapped(wrappers: &[Spec], owned: u64, borrowed: u64, attempt: u32) -> Outcome {
    let [outer, inner @ ..] = wrappers else { return body(owned, borrowed) };
    outer.wrap(owned, attempt, || wrapped(inner, owned, borrowed, attempt))
}

/// The rules as the manual states them.
pub fn model(specs: &[Spec], is_first: bool, mut owned: u64, borrowed: &mut u64) -> Outcome {
    let (mut attempt, mut starting): (_, &[_]) = (0, &[Kind::Start, Kind::Guard]);
    'attempts: loop {
        let mut early = None;
        for spec in std::mem::take(&mut starting).iter().flat_map(|&kind| in_order(specs, &[kind])) {
            if is_first && early.is_some() && spec.kind != Kind::Guard {
                continue;
            }
            match spec.at_start(&mut owned, borrowed, early.is_some()) {
                Ok(Start::Return(given)) => early = Some(Ok(given)),
                Ok(_) => {}
                Err(error) => {
                    early = Some(Err(error));
                    break;
                }
            }
        }
        // Every guard reads `borrowed`, which the body could change, so a retry runs the guards again.
        starting = &[Kind::Guard];
        attempt += u32::from(early.is_none());
        let mut result = early.unwrap_or_else(|| wrapped(&in_order(specs, &[Kind::Around]), owned, *borrowed, attempt));
        for spec in in_order(specs, &[Kind::End, Kind::Rewrite]) {
            let mut copy = *borrowed;
            let end = spec.at_end(owned, &mut copy, &mut result, attempt);
            // An extension that sees JSON changes nothing if it fails.
            if spec.kind == Kind::Rewrite && !(spec.is_json && end.is_err()) {
                *borrowed = copy;
            }
            match end {
                Ok(End::Retry) if early.is_none() => continue 'attempts,
                Ok(_) => {}
                Err(error) => result = Err(error),
            }
        }
        return result;
    }
}
