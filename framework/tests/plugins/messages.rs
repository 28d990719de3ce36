//! What an author is told about a parameter or a name that is not there.

use hookpoint::extensible;

use crate::support::*;

#[extensible(module = "shop", hide(card))]
fn pay(cents: u32, card: &str) -> Result<u32, String> {
    if card.is_empty() { Err("no card".into()) } else { Ok(cents) }
}

/// The faults and then the warnings of a plugin that registers this.
fn said_of(arguments: &str) -> String {
    let folders = Folders::new();
    let source = format!("import hookpoint\nhookpoint.register_callback({arguments})");
    folders.write("user/plugins/a/register_callbacks.py", &source);
    let plugin = folders.load().list().remove(0);
    [plugin.faults(), plugin.warnings()].concat().join("\n").replace("plugin `a`: register_callbacks.py:2: ", "")
}

#[test]
fn a_parameter_that_is_withheld_is_not_said_to_be_absent() {
    assert!(
        said_of("'shop::pay/start', lambda card: None").starts_with("shop::pay/start hides `card` from extensions")
    );
    assert!(said_of("'shop::pay/start', lambda result: None").ends_with("has no `result` yet: ask for it at `end`"));
    let _turn = Folders::new();
    assert_eq!(pay(1, "1234"), Ok(1));
}

#[test]
fn a_guard_cannot_have_a_default_in_place_of_an_argument() {
    let guard = |parameters: &str| said_of(&format!("'shop::pay/start', lambda {parameters}: None, guard=True"));
    assert!(guard("card=''").contains("hides `card`"));
    for (parameters, name) in [("cent=0", "cent"), ("amount=0", "amount"), ("cents, *, limit=5, **others", "limit")] {
        assert!(guard(parameters).starts_with(&format!("this guard would only ever see its default for `{name}`")));
    }
    let bound = "'shop::pay/start', __import__('functools').partial(lambda cents, limit: None, limit=5), guard=True";
    assert_eq!([guard("cents=0"), said_of(bound), said_of("'shop::pay/start', lambda amount=0: None")], ["", "", ""]);
}

#[test]
fn another_extension_whose_default_hides_a_mistake_is_warned_of() {
    assert!(said_of("'shop::pay/start', lambda cent=0: None").starts_with("this extension only ever sees its default"));
    assert_eq!(said_of("'shop::pay/start', lambda result=None, error=None: None"), "");
}

#[extensible(module = "till")]
#[deprecated = "use `pay`"]
#[expect(dead_code)]
fn charge() -> Result<(), String> {
    Ok(())
}

#[test]
fn a_plugin_that_extends_a_deprecated_point_is_warned_of() {
    let warning = "`till::charge` is deprecated, so calls may go past this extension: use `pay`";
    assert_eq!(said_of("'till::charge/start', lambda: None, guard=True"), warning);

    let folders = Folders::new();
    let plugins = folders.default_builder().load().unwrap();
    plugins.watch().unwrap();
    let path = folders.write_script("user/plugins/a/_functions/till/charge/end/_50_log", ["", ""]);
    folders.await_notices(1, &format!("{}:1: {warning}", path.file_name().unwrap().display()));
}

#[test]
fn a_suggestion_is_close_or_absent() {
    for (written, suggested) in [
        ("'shop::oredr/end', lambda: None", Some("shop::order")),
        ("'Shop::Order/end', lambda: None", Some("shop::order")),
        ("'store::cart::order/end', lambda: None", Some("shop::order")),
        ("'shop::refund/end', lambda: None", None),
        ("'shop::buy/end', lambda: None", None),
        ("'startup', lambda: None", None),
        ("'ordered', lambda item: None", Some("items")),
        ("'ordered', lambda customer: None", None),
        ("'ordered', lambda x: None", None),
    ] {
        let said = said_of(written);
        let found = said.split_once("; the nearest is `").map(|(_, name)| name.trim_end_matches('`'));
        assert!(said.contains(" no ") && found == suggested, "{written}: {said}");
    }
}
