//! Extensions that keep failing: which of them get skipped, and which never do.

use std::fs;

use crate::support::*;

const SHIPPING: &str = "user/plugins/a/_functions/shop/shipping/start";

/// A statement that adds a mark to the file in which [`runs`] counts them.
fn count(folders: &Folders) -> String {
    format!("print(end='x', file=open({:?}, 'a'), flush=True)", folders.path("runs"))
}

fn runs(folders: &Folders) -> usize {
    fs::read_to_string(folders.path("runs")).unwrap_or_default().matches('x').count()
}

fn observer(options: &str, body: &str) -> String {
    python(options, body).replace("hook(items)", "hook(grams)")
}

#[test]
fn by_default_an_observer_gets_every_call_and_those_that_broke_are_counted() {
    for (failure, cause) in [
        ("raise ValueError(grams)", "raised ValueError: 1"),
        ("os._exit(1)", "ended (exit status: 1)"),
        ("time.sleep(9999)", "took longer than 1s"),
        ("return hookpoint.Return('x')", "set a result of the wrong type"),
        ("raise hookpoint.Fail('no')", "tried to fail `shop::shipping`"),
    ] {
        let folders = Folders::new();
        let body = format!("if grams: {failure}\n    return hookpoint.Return(7)");
        folders.write(&format!("{SHIPPING}/_50_o.py"), &observer("timeout=1", &body));
        let plugins = folders.default_builder().load().unwrap();
        assert_eq!([0, 1, 2, 3, 0].map(shipping), [7, 1, 2, 3, 7], "{failure}");

        let [fault] = &plugins.faults()[..] else { panic!("{:?}", plugins.faults()) };
        assert!(fault.starts_with("plugin `a`: `o` (") && fault.contains(&format!(" 3 calls; at first it {cause}")));
        assert_eq!((folders.notices().len(), plugins.load_faults(), ordered()), (3, vec![], Ok("linked".into())));
        assert_eq!((plugins.reload(), plugins.faults()), (Ok(()), vec![]));
    }
}

#[test]
fn a_broken_call_of_a_point_that_can_fail_is_counted_and_a_refusal_is_not() {
    for options in ["", "guard=True", "optional=True"] {
        let folders = Folders::new();
        let body = "if 'bad' in items: raise hookpoint.Fail('no')\n    1 / 0";
        folders.write(&format!("user/plugins/a/{START}/_50_g.py"), &python(options, body));
        let plugins = folders.default_builder().load().unwrap();
        assert_eq!((order(vec!["bad".into()], "ann"), plugins.faults()), (Err("no".into()), vec![]));
        assert_eq!(ordered().is_ok(), options == "optional=True");
        assert!(matches!(&plugins.faults()[..], [fault] if fault.contains("broke on 1 call;")), "{options}");
    }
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
            "exit 1" => {
                let cmd = "echo x>> \"%HOOKPOINT_DATA_DIR%\\..\\..\\..\\..\\runs\"\nexit 1";
                script("_50_o", [&format!("printf x >> {:?}\nexit 1", folders.path("runs")), cmd])
            }
            _ => ("_50_o.py".into(), observer("", &format!("{}; {failure}", count(&folders)))),
        };
        folders.write(&format!("{SHIPPING}/{file}"), &source);
        let plugins = folders.builder().rest_failing_observers().load().unwrap();
        for round in 1..=2 {
            assert!((0..200).all(|grams| shipping(grams) == grams));
            assert_eq!((runs(&folders), folders.notices().len()), (3 * round, round), "{failure}");
            let counts = format!("broke on {} calls, and was left out of {};", 3 * round, 197 * round);
            assert!(plugins.faults()[0].contains(&counts), "{:?}", plugins.faults());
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
    let _plugins = folders.builder().rest_failing_observers().load().unwrap();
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
        let _plugins = folders.builder().rest_failing_observers().load().unwrap();
        (0..5).for_each(|grams| assert_eq!(shipping(grams), grams));

        assert!((0..6).all(|_| ordered().is_ok() == is_optional), "{options}");
        assert_eq!(order(vec!["bad".into()], "ann").unwrap_err(), "no");
        let skips = folders.notices().iter().filter(|notice| notice.ends_with("it was skipped")).count();
        assert_eq!((runs(&folders), skips), (7, if is_optional { 6 } else { 0 }), "{options}");
    }
}

#[test]
fn a_value_of_the_wrong_type_counts_as_a_broken_call() {
    let folders = Folders::new();
    let source = "import hookpoint\n@hookpoint.extension\ndef hook():\n    return hookpoint.Set(items=1)\n";
    folders.write("user/plugins/a/_functions/shop/order/start/_10_hook.py", source);
    let plugins = folders.load();
    assert!(ordered().is_err());
    assert!(matches!(&plugins.faults()[..], [fault] if fault.contains("wrong type")), "{:?}", plugins.faults());
}
