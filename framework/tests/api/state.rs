//! Extensions with state: installed values, scopes of instances, and what is provided or held.

use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hookpoint::{Call, Scope, extensible, extension, extension_fn, provided};

use crate::support::{Dropped, abandon, finish, log, logged, pause, scope};

#[derive(Default)]
struct Site {
    hooks: Scope,
    visits: u32,
}

#[extensible(module = "state", scope = self.hooks)]
impl Site {
    #[extensible]
    fn new(hooks: Scope) -> Self {
        Self { hooks, visits: 0 }
    }

    #[extensible]
    fn visit(&mut self, other: Option<&mut Self>) -> Result<u32, String> {
        self.visits += 1;
        other.map_or(Ok(self.visits), |other| other.visit(None))
    }

    #[extensible]
    async fn render(&self) -> Result<Option<u8>, String> {
        pause().await;
        Ok(provided().as_deref().copied())
    }
}

struct Limiter {
    limit: u32,
    used: AtomicU32,
}

fn limiter(limit: u32) -> Limiter {
    Limiter { limit, used: AtomicU32::new(0) }
}

#[extension]
impl Limiter {
    #[extension(start = Site::visit, guard)]
    fn check(&self) -> Result<(), String> {
        if self.used.load(Relaxed) < self.limit { Ok(()) } else { Err(format!("over {}", self.limit)) }
    }

    #[extension(end = Site::visit)]
    fn count(&self) {
        self.used.fetch_add(1, Relaxed);
    }

    #[extension(start = Site::render)]
    async fn wait(&self) {
        pause().await;
        log(self.limit);
    }

    #[cfg(false)]
    #[extension(start = nothing)]
    fn absent(&self) {}
}

fn limited(limit: u32) -> Site {
    Site::new(Scope::builder().install(limiter(limit)).build().unwrap())
}

#[test]
fn each_instance_has_its_own_extensions_on_any_thread() {
    let (mut one, mut two, mut free) = (limited(1), limited(2), Site::default());
    let visit = |site: &mut Site| {
        std::thread::scope(|threads| threads.spawn(|| [site.visit(None), site.visit(None)]).join().unwrap())
    };
    assert_eq!(visit(&mut one), [Ok(1), Err("over 1".into())]);
    assert_eq!(visit(&mut two), [Ok(1), Ok(2)]);
    assert_eq!(visit(&mut free), [Ok(1), Ok(2)]);
    assert_eq!(finish(two.render()), Ok(None));
    assert_eq!(logged(), ["2"]);
}

#[test]
fn what_a_call_calls_does_not_inherit_the_instance() {
    let shared = Arc::new(limiter(9));
    let mut site = Site::new(Scope::builder().install(Arc::clone(&shared)).build().unwrap());
    assert_eq!(site.visit(Some(&mut Site::default())), Ok(1));
    assert_eq!(shared.used.load(Relaxed), 1);
    drop(site);
    assert_eq!(Arc::strong_count(&shared), 1);
}

#[test]
fn a_scope_of_the_thread_joins_that_of_the_instance_and_none_applies_twice() {
    let mut site = limited(9);
    let double =
        scope([extension_fn!(end = Site::visit, |result: &mut Result<u32, String>| *result.as_mut().unwrap() *= 10)]);
    assert_eq!(double.run(|| site.visit(None)), Ok(10));
    assert_eq!(site.visit(None), Ok(2));
    let mut same = Site::new(double.clone());
    assert_eq!(double.run(|| same.visit(None)), Ok(10));
}

#[extensible]
fn global(x: u32) -> u32 {
    x
}

struct Both<T>(T);

#[extension]
impl<T: Copy + Into<u32>> Both<T> {
    #[extension(start = global)]
    fn add(&self, x: &mut u32) {
        *x += self.0.into();
    }

    #[extension(end = global)]
    fn take_back(&self, result: &mut u32) {
        *result -= self.0.into();
    }
}

#[test]
fn no_call_sees_half_of_an_installed_value() {
    let value = Arc::new(Both(5u8));
    assert!(hookpoint::points().all(|point| point.extensions().all(|info| info.name() != "take_back")));
    std::thread::scope(|threads| {
        let toggling = threads.spawn(|| (0..2_000).for_each(|_| drop(hookpoint::install(Arc::clone(&value)))));
        while !toggling.is_finished() {
            assert_eq!(global(100), 100);
        }
    });
    assert_eq!(Arc::strong_count(&value), 1);
}

#[derive(Debug, PartialEq)]
struct Pool(&'static str);

fn pool() -> Option<&'static str> {
    provided::<Pool>().map(|pool| pool.0)
}

#[extensible]
fn within(name: &'static str, f: &dyn Fn()) {
    log(name);
    f();
}

#[extension(start = within)]
fn provide_it(name: &'static str, call: &mut Call) {
    call.provide(Pool(name));
}

#[test]
fn the_innermost_value_wins_and_current_carries_it() {
    let of = |name| Scope::builder().provide(Pool(name)).build().unwrap();
    let (older, newer) = (hookpoint::provide(Pool("older")), hookpoint::provide(Pool("newer")));
    assert_eq!(std::thread::spawn(pool).join().unwrap(), Some("newer"));
    drop(newer);
    of("scope").run(|| {
        assert_eq!(pool(), Some("scope"));
        within("call", &|| {
            assert_eq!((pool(), of("inner").run(pool), pool()), (Some("call"), Some("inner"), Some("call")));
            let current = Scope::current();
            assert_eq!(std::thread::spawn(move || current.run(pool)).join().unwrap(), Some("call"));
        });
        assert_eq!(pool(), Some("scope"));
    });
    let waiting = of("future").attach(async {
        pause().await;
        pool()
    });
    assert_eq!((finish(waiting), pool()), (Some("future"), Some("older")));
    drop(older);
    assert_eq!(pool(), None);
}

#[test]
fn an_instance_provides_to_its_own_calls_alone() {
    let site = Site::new(Scope::builder().provide(7u8).build().unwrap());
    let mut waiting = std::pin::pin!(site.render());
    abandon(waiting.as_mut());
    assert_eq!(finish(Site::default().render()), Ok(None));
    assert_eq!(finish(waiting), Ok(Some(7)));
    assert_eq!(provided::<u8>(), None);
}

#[extensible]
async fn guarded(panics: bool) {
    pause().await;
    assert!(!panics);
}

#[extension(start = guarded, order = 1)]
fn first_permit(call: &mut Call) {
    call.hold(Dropped("first"));
}

#[extension(start = guarded, order = 2)]
fn second_permit(call: &mut Call) {
    call.hold((Dropped("second"), std::cell::Cell::new("need not be `Sync`")));
    log("held");
}

#[test]
fn held_values_of_one_type_are_dropped_last_first_on_every_exit() {
    finish(guarded(false));
    abandon(guarded(false));
    assert!(catch_unwind(|| finish(guarded(true))).is_err());
    assert_eq!(logged(), ["held", "second", "first"].repeat(3));
}
