//! Scopes.

use std::sync::mpsc;

use hookpoint::{AttachError, Call, Extension, Scope, extensible, extension, extension_fn, provided};

use crate::support::{abandon, finish, log, logged, pause, point, scope};

#[extensible(module = "scopes")]
fn path(steps: String) -> String {
    steps
}

#[extension(start = path)]
fn linked(steps: &mut String) {
    steps.push('L');
}

fn step(letter: char) -> Extension {
    extension_fn!(start = path, name = "a", move |steps: &mut String| steps.push(letter))
}

fn walk() -> String {
    path(String::new())
}

#[test]
fn scopes_nest_and_end() {
    let (outer, inner) = (scope([step('o')]), scope([step('i')]));
    let seen = outer.run(|| [walk(), inner.run(walk), walk()]);
    assert_eq!(seen, ["Lo", "Loi", "Lo"]);
    assert_eq!((inner.run(walk), walk()), ("Li".into(), "L".into()));
}

#[test]
fn a_scope_that_is_in_effect_is_not_applied_twice() {
    let scope = scope([step('s')]);
    assert_eq!(scope.run(|| Scope::current().run(|| scope.run(walk))), "Ls");
}

#[test]
fn only_current_carries_scopes_to_another_thread() {
    let on_a_thread = |scope: Scope| std::thread::spawn(move || scope.run(walk)).join().unwrap();
    let seen =
        scope([step('o')]).run(|| scope([step('i')]).run(|| [Scope::default(), Scope::current()].map(on_a_thread)));
    assert_eq!(seen, ["L", "Loi"]);
}

#[test]
fn a_future_is_in_its_scope_on_every_poll_and_its_sibling_never() {
    let twice = async || {
        let before = walk();
        pause().await;
        format!("{before} {}", walk())
    };
    let both = async { tokio::join!(scope([step('i')]).attach(twice()), twice()) };
    assert_eq!(finish(scope([step('o')]).attach(both)), ("Loi Loi".into(), "Lo Lo".into()));
}

#[test]
fn disable_holds_in_inner_scopes_and_a_name_can_be_replaced() {
    let without = Scope::builder().disable("scopes::path", "linked").build().unwrap();
    assert_eq!(without.run(|| scope([step('i')]).run(walk)), "i");

    scope([step('o')]).run(|| {
        let replaced = Scope::builder().disable("scopes::path", "a").add(step('r')).build().unwrap();
        assert_eq!(replaced.run(walk), "Lr");
        let names =
            replaced.run(|| point("scopes::path").extensions().map(|info| info.name().to_owned()).collect::<Vec<_>>());
        assert_eq!(names, ["linked", "a"]);
    });
}

#[test]
fn a_misspelling_is_an_error() {
    let error = |builder: hookpoint::ScopeBuilder| builder.build().unwrap_err();
    assert!(matches!(error(Scope::builder().disable("scopes::pth", "linked")), AttachError::UnknownPoint { .. }));
    assert!(matches!(error(Scope::builder().profile("retail")), AttachError::UnknownProfile { .. }));
    assert_eq!(
        error(Scope::builder().disable("scopes::path", "lnked")).to_string(),
        "`scopes::path` has no extension named `lnked`"
    );
}

#[test]
fn disable_takes_a_glob() {
    let without = Scope::builder().disable("scopes::pa*", "linked").build().unwrap();
    assert_eq!((without.run(walk), walk()), (String::new(), "L".to_owned()));
    let unknown = Scope::builder().disable("scopes::pa*", "absent").build();
    assert!(matches!(unknown, Err(AttachError::UnknownExtension { .. })));
}

/// What a call sees of the scopes: their extensions, and the number that they provide.
fn surroundings() -> String {
    format!("{} {:?}", walk(), provided::<u16>())
}

fn with_value(letter: char, value: u16) -> Scope {
    Scope::builder().add(step(letter)).provide(value).build().unwrap()
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0()
    }
}

#[test]
fn a_scope_applies_in_the_destructor_of_a_thread_local() {
    type Flush = OnDrop<Box<dyn FnMut()>>;
    thread_local! {
        static EARLY: std::cell::Cell<Option<Flush>> = const { std::cell::Cell::new(None) };
        static LATE: std::cell::Cell<Option<Flush>> = const { std::cell::Cell::new(None) };
    }
    let (sender, receiver) = mpsc::channel();
    let flush = move || {
        let sender = sender.clone();
        Some(OnDrop(Box::new(move || sender.send(with_value('s', 1).run(surroundings)).unwrap()) as Box<dyn FnMut()>))
    };
    // One is set before the framework's own thread-locals are, and one after, so either order of destructors is tried.
    let thread = std::thread::spawn(move || {
        EARLY.set(flush());
        with_value('x', 0).run(surroundings);
        LATE.set(flush());
    });
    thread.join().unwrap();
    assert_eq!(Vec::from_iter(receiver), ["Ls Some(1)"; 2]);
}

#[test]
fn an_attached_future_is_dropped_inside_its_scope() {
    let work = || {
        let cleanup = OnDrop(|| log(surroundings()));
        with_value('s', 1).attach(async move {
            let _cleanup = cleanup;
            pause().await
        })
    };
    drop(work());
    abandon(work());
    finish(work());
    let cleanup = OnDrop(|| log(surroundings()));
    finish(with_value('s', 1).attach(std::future::poll_fn(move |_| {
        let _kept = &cleanup;
        std::task::Poll::Ready(())
    })));
    assert_eq!(logged(), ["Ls Some(1)"; 4]);
    assert_eq!(surroundings(), "L None");
}

#[extensible]
async fn slow() {
    let _cleanup = OnDrop(|| log(format!("body {:?}", provided::<u16>())));
    pause().await
}

#[test]
fn a_cancelled_call_provides_its_values_to_its_destructors() {
    let provide = || extension_fn!(start = slow, order = 1, |call: &mut Call| call.provide(7u16));
    abandon(scope([provide()]).attach(slow()));
    let waits = extension_fn!(start = slow, async || {
        let _cleanup = OnDrop(|| log(format!("start {:?}", provided::<u16>())));
        pause().await
    });
    abandon(scope([provide(), waits]).attach(slow()));
    assert_eq!(logged(), ["body Some(7)", "start Some(7)"]);

    #[cfg(feature = "async-around")]
    {
        let wraps = extension_fn!(around = slow, async |next: hookpoint::AsyncNext<'_, ()>| {
            let _cleanup = OnDrop(|| log(format!("wrapper {:?}", provided::<u16>())));
            next.await
        });
        abandon(scope([provide(), wraps]).attach(slow()));
        assert_eq!(logged(), ["body Some(7)", "wrapper Some(7)"]);
    }
    assert_eq!(provided::<u16>(), None);
}

#[test]
fn current_and_none_replace_the_scopes_of_the_thread() {
    let (outside, carried) = (Scope::current(), with_value('c', 1).run(Scope::current));
    with_value('t', 2).run(|| {
        assert_eq!(
            [&outside, &Scope::none(), &carried].map(|it| it.run(surroundings)),
            ["L None", "L None", "Lc Some(1)"]
        );
        assert_eq!(
            finish(carried.attach(async {
                pause().await;
                surroundings()
            })),
            "Lc Some(1)"
        );
        assert_eq!(carried.run(|| with_value('i', 3).run(surroundings)), "Lci Some(3)");
        assert_eq!(Scope::default().run(surroundings), "Lt Some(2)");
    });
}

#[test]
fn a_stolen_job_that_carries_its_scope_sees_none_of_the_thief() {
    let admin = Scope::builder().disable("scopes::path", "linked").provide(1u16).build().unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let own = Scope::current();
    let (stole, seen) = pool.install(|| rayon::join(|| admin.run(rayon::yield_now), || own.run(surroundings)));
    assert_eq!((stole, &*seen), (Some(rayon::Yield::Executed), "L None"));
}
