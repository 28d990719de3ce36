//! Scopes.

use hookpoint::{AttachError, Extension, Scope, extensible, extension, extension_fn};

use crate::support::{finish, pause, point, scope};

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
