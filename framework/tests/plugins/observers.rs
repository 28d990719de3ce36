//! Extensions that keep failing: which of them get skipped, and which never do.

use std::fs;

use crate::support::*;

const SHIPPING: &str = "user/plugins/a/_functions/shop/shipping/start";

/// A statement that adds a byte to the file that [`runs`] measures.
fn count(folders: &Folders) -> String {
    format!("print(end='x', file=open({:?}, 'a'), flush=True)", folders.path("runs"))
}

fn runs(folders: &Folders) -> usize {
    fs::read(folders.path("runs")).unwrap_or_default().len()
}

fn observer(options: &str, body: &str) -> String {
    python(options, body).replace("hook(items)", "hook(grams)")
}

#[test]
fn an_observer_that_keeps_failing_is_left_out_with_one_line_until_the_host_retries_it() {
    for failure in [
        "os._exit(1)",
        "raise ValueError(grams)",
        "raise hookpoint.Fail('no')",
        "return hookpoint.Return('x')",
        "exit 1",
    ] {
        let folders = Folders::new();
        let (file, source) = match failure {
            "exit 1" => ("_50_o.sh", format!("#!/bin/sh\nprintf x >> {:?}\nexit 1", folders.path("runs"))),
            _ => ("_50_o.py", observer("", &format!("{}; {failure}", count(&folders)))),
        };
        folders.write(&format!("{SHIPPING}/{file}"), &source);
        let plugins = folders.load();
        for round in 1..=2 {
            assert!((0..200).all(|grams| shipping(grams) == grams));
            assert_eq!((runs(&folders), folders.notices().len()), (3 * round, round), "{failure}");
            plugins.retry_observers();
        }
        assert!(folders.notices()[0].ends_with("left out for a while if it keeps failing"), "{:?}", folders.notices());
    }
}

#[test]
fn an_observer_that_runs_out_of_time_is_left_out_at_once() {
    let folders = Folders::new();
    let body = "if grams == 1: time.sleep(9999)\n    return hookpoint.Return(0)";
    folders.write(&format!("{SHIPPING}/_50_o.py"), &observer("timeout=0.3", body));
    let _plugins = folders.load();
    assert_eq!([shipping(1), shipping(2)], [1, 2]);
    let notices = folders.notices();
    assert!(matches!(&notices[..], [line] if line.ends_with("300ms; it is left out for now")), "{notices:?}");
}

#[test]
fn a_guard_is_never_left_out_and_nor_is_anything_else_that_could_refuse_the_call() {
    for options in ["guard=True", "", "guard=True, optional=True", "optional=True"] {
        let (folders, is_optional) = (Folders::new(), options.contains("optional"));
        let body = format!("{}\n    if 'bad' in items: raise hookpoint.Fail('no')\n    os._exit(1)", count(&folders));
        folders.write(&format!("user/plugins/a/{START}/_50_g.py"), &python(options, &body));
        folders.write(&format!("{SHIPPING}/_50_o.py"), &observer("", "1 / 0"));
        let _plugins = folders.load();
        (0..5).for_each(|grams| assert_eq!(shipping(grams), grams));

        assert!((0..6).all(|_| ordered().is_ok() == is_optional), "{options}");
        assert_eq!(order(vec!["bad".into()], "ann").unwrap_err(), "no");
        let skips = folders.notices().iter().filter(|notice| notice.ends_with("it was skipped")).count();
        assert_eq!((runs(&folders), skips), (7, if is_optional { 6 } else { 0 }), "{options}");
    }
}
