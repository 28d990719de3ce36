//! The same files give the same results, linked and as a module.

use std::process::{Command, Stdio};

use checkout::{Line, Order, Receipt, pay, shipping};
use hookpoint::plugins::Source;
use hookpoint::{Plugins, Scope};

fn results() -> (Vec<Result<Receipt, String>>, [u32; 3]) {
    let order = |lines: &[(&str, u32)]| {
        let line = |(&(item, count), cents): (&(&str, u32), u32)| Line { item: item.to_owned(), count, cents };
        Order { customer: "Ann".into(), lines: lines.iter().zip(100..).map(line).collect(), note: Some("gift".into()) }
    };
    let payments = vec![
        pay(order(&[(" pot ", 0), (" tea ", 2)]), "half"),
        pay(order(&[("tea", 1)]), ""),
        pay(order(&[(" sword ", 1)]), ""),
        pay(order(&[("tea", 0)]), ""),
    ];
    (payments, [10, 1_000, 50_000].map(shipping))
}

fn linked() -> (Vec<Result<Receipt, String>>, [u32; 3]) {
    Scope::builder().profile("linked").build().unwrap().run(results)
}

#[test]
#[ignore = "it downloads a compiler for wasm32"]
fn a_module_does_what_the_linked_files_do() {
    let (plain, linked) = (results(), linked());
    let totals = Vec::from_iter(linked.0.iter().map(|paid| paid.as_ref().map(|it| it.total).map_err(String::as_str)));
    assert_eq!(totals, [Ok(101), Ok(100), Err("we sell no swords"), Err("sorry, the order is empty")]);
    assert_eq!(linked.1, [0, 400, 1_500]);
    assert_ne!(plain, linked);

    let mut build = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/build-guest.sh"));
    let module =
        String::from_utf8(build.arg("checkout-plugin").stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
    let user_dir = tempfile::tempdir().unwrap();
    let plugins = Plugins::builder().user_dir(user_dir.path()).sandboxed_only().load().unwrap();
    plugins.add(&plugins.fetch(&Source::new(module.trim())).unwrap()).unwrap();
    assert_eq!(results(), linked);
    assert_eq!(plugins.faults(), [""; 0]);
}
