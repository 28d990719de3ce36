//! Extensions that break.

use hookpoint::plugins::Status;

use crate::support::*;

#[test]
fn a_broken_guard_fails_the_call_every_time() {
    for (body, cause) in [
        ("1 / 0", "raised ZeroDivisionError: division by zero, at _functions/shop/order/start/_50_g.py:4"),
        ("sys.exit(0)", "raised SystemExit"),
        ("os._exit(0)", "ended (exit status: 0)"),
        ("while True: pass", "took longer than 300ms"),
        ("return False", "returned False"),
        ("return hookpoint.Return({1, 2})", "not JSON serializable"),
        ("return hookpoint.Return(5)", "set a result of the wrong type"),
        ("items.clear()", "a guard only reads"),
    ] {
        let folders = Folders::new();
        let options = if cause.ends_with("300ms") { "guard=True, timeout=0.3" } else { "guard=True" };
        folders.write(&format!("user/plugins/a/{START}/_50_g.py"), &python(options, body));
        let _plugins = folders.load();
        for _ in 0..5 {
            let error = ordered().unwrap_err();
            assert!(
                error.starts_with("plugin `a`: `g` (_functions/shop/order/start/_50_g.py:2) ") && error.contains(cause),
                "{error}"
            );
        }
    }
}

#[test]
fn a_flood_fails_the_call_and_little_of_it_is_passed_on() {
    for ((file, source), cause) in [
        (("_50_g.py".into(), python("guard=True", "while True: print('x' * 99999)")), "printed more than 16 MiB"),
        (
            script("_50_g", ["exec yes", r#"python -c "while True: print('y' * 999999)""#]),
            "answered with more than 64 MiB",
        ),
    ] {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/{START}/{file}"), &source);
        let _plugins = folders.load();
        for _ in 0..5 {
            let error = ordered().unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
        assert!(folders.notices().concat().len() < 5 * 70_000);
    }
}

#[test]
fn an_executable_breaks_by_its_status_or_by_printing_anything_else() {
    for ((file, source), cause) in [
        (script("_90_g", ["echo '{}'; exit 3", "echo {}\nexit 3"]), "ended (exit status: 3)"),
        (printing("_90_g", "ok"), r#"printed "ok""#),
        (printing("_90_g", r#"{"allow": true}"#), "none of"),
    ] {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/{START}/{file}"), &source);
        let _plugins = folders.load();
        assert!(ordered().unwrap_err().contains(cause), "{:?}", ordered());
    }
}

#[test]
fn where_the_call_goes_on_none_of_its_changes_apply_and_the_host_is_told() {
    let folders = Folders::new();
    folders.write(
        &format!("user/plugins/a/{START}/_60_o.py"),
        &python("optional=True", "items.append('half'); raise ValueError('oops')"),
    );
    folders.write(
        "user/plugins/a/_functions/shop/shipping/start/_10_f.py",
        "import hookpoint\n@hookpoint.extension\ndef f(): raise hookpoint.Fail('no')",
    );
    let _plugins = folders.load();

    assert_eq!((ordered().unwrap(), shipping(3)), ("linked".into(), 3));
    let notices = folders.notices();
    assert!(notices[0].contains("ValueError: oops") && notices[0].ends_with("it was skipped"), "{notices:?}");
    assert!(notices[1].contains("tried to fail `shop::shipping`, which cannot fail: no"), "{notices:?}");
}

#[test]
fn a_dead_worker_is_started_again() {
    let folders = Folders::new();
    folders.write(
        &format!("user/plugins/a/{START}/_60_d.py"),
        &python("", "if 'die' in items: os._exit(1)\n    items.append('alive')"),
    );
    let _plugins = folders.load();
    assert!(order(vec!["die".into()], "ann").is_err());
    assert_eq!(ordered().unwrap(), "linked alive");
}

#[test]
fn a_guard_refuses_while_its_worker_starts_again_wrongly() {
    for (second_time, cause) in [
        ("hookpoint.register_callback('ordered', lambda: None)", "declared other extensions when it started again"),
        ("raise ImportError", "declared other extensions when it started again"),
        ("os._exit(5)", "` ended (exit status: 5) while it loaded"),
    ] {
        let folders = Folders::new();
        let source = format!(
            "import hookpoint, os\nif os.path.exists({:?}): {second_time}\n\
             hookpoint.register_callback('shop::order/start', lambda items: os._exit(1) if 'die' in items else None, guard=True)",
            folders.path("again")
        );
        folders.write("user/plugins/a/register_callbacks.py", &source);
        let _plugins = folders.load();
        folders.write("again", "");
        assert!(order(vec!["die".into()], "ann").is_err());
        assert!((0..4).all(|_| ordered().unwrap_err().contains(cause)), "{:?}", ordered());

        std::fs::remove_file(folders.path("again")).unwrap();
        assert_eq!(ordered().unwrap(), "linked");
    }
}

#[test]
fn the_error_holds_the_end_of_what_a_dying_plugin_printed() {
    let script = |sh, cmd| script("_50_g", [sh, cmd]);
    let worker = |body: &str| ("_50_g.py".to_owned(), python("guard=True", body));
    // On Windows a process in the background keeps the output open however it is redirected, so this starts none.
    let says_no = "echo no>&2\nexit 2";
    let counts = "python -c \"print(*range(99000, 100000))\" >&2\nexit 2";
    let no_core = if cfg!(unix) { "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); " } else { "" };
    let long = "print('k' * 3000, 'the reason', file=sys.stderr)";
    for ((file, source), cause) in [
        (
            script("printf 'no\\nway' >&2; exit 2", "echo no>&2\necho way>&2\nexit 2"),
            r#"ended (exit status: 2) after printing "no way""#,
        ),
        (script("sleep 9999 > /dev/null & echo no >&2; exit 2", says_no), r#"after printing "no""#),
        (script("seq 99999 >&2; exit 2", counts), r#" 99998 99999""#),
        (worker("print('no', file=sys.stderr); os._exit(2)"), r#"ended (exit status: 2) after printing "no""#),
        (worker("print('no', file=sys.stderr); sys.exit(2)"), r#"raised SystemExit: 2 after printing "no""#),
        (worker(&format!("{long}; os._exit(2)")), r#"after printing "… the reason""#),
        (worker(&format!("{long}; sys.exit(2)")), r#"after printing "… the reason""#),
        (worker(&format!("{no_core}os.abort()")), "line 4 in hook"),
    ] {
        let folders = Folders::new();
        folders.write(&format!("user/plugins/a/{START}/{file}"), &source);
        let _plugins = folders.load();
        let error = ordered().unwrap_err();
        assert!(error.contains(cause) && error.len() < 2200, "{error}");
    }
}

#[test]
fn a_file_that_does_not_load_fails_its_point_and_leaves_the_others_working() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_50_g.py"), &python("guard=True", "if"));
    folders.write_printing("user/plugins/b/_functions/shop/shipping/end/_10_r", r#"{"return": 9}"#);
    let plugins = folders.load();

    assert_eq!((statuses(&plugins), shipping(1)), (vec![Status::Broken, Status::Loaded], 9));
    assert!(
        ordered().unwrap_err().contains("did not load: _functions/shop/order/start/_50_g.py:4: SyntaxError"),
        "{:?}",
        ordered()
    );
}

#[test]
fn a_load_error_names_plugin_file_line_and_the_nearest_match() {
    let callback = |arguments: &str| {
        (
            "register_callbacks.py".to_owned(),
            format!(
                "import hookpoint\ndef f(itmes=0): pass\ndef g(itmes): pass\nhookpoint.register_callback({arguments})"
            ),
        )
    };
    let file = |name: &str, source: &str| (format!("{START}/{name}"), source.to_owned());
    let cases = [
        (callback("'order/end', f"), "the nearest is `shop::order`"),
        (
            callback("'shop::opaque/start', lambda lock: 0"),
            "has no parameter `lock` for plugins, as its type has no JSON form",
        ),
        (callback("'orderd', f"), "register_callbacks.py:2: there is no short name `orderd`; the nearest is `ordered`"),
        (callback("'shop::ordr/end', f"), "there is no point `shop::ordr`; the nearest is `shop::order`"),
        (
            callback("'ordered', g"),
            "register_callbacks.py:3: shop::order/end has no parameter `itmes`; the nearest is `items`",
        ),
        (callback("'shop::shipping/start', f, guard=True"), "`shop::shipping` cannot fail"),
        (callback("'ordered', f, guard=True"), "a guard belongs at `start`"),
        (callback("'ordered', f, timeout=-1"), "register_callbacks.py:4: ValueError: `timeout`"),
        (("register_callbacks.py".into(), "import os\nos._exit(4)".into()), "ended (exit status: 4) while it loaded"),
        (("README.md".into(), String::new()), "it has neither"),
        (("_functions/shop/order/_10_a.py".into(), appending("a")), "not directly in a `start` or `end` folder"),
        (file("guard.py", &appending("a")), "it needs a number, as in `_50_guard.py`"),
        (file("_10_a.py", "x = 1"), "it has no `@extension` function"),
        (file("_10_a.py", &appending("a").repeat(2)), "_10_a.py:6: a file has one `@extension`"),
    ];
    let folders = Folders::new();
    for (index, ((path, source), _)) in cases.iter().enumerate() {
        folders.write(&format!("user/plugins/p{index:02}/{path}"), source);
    }
    let found = faults(&folders.load());
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for (index, (fault, (_, expected))) in found.iter().zip(cases).enumerate() {
        assert!(fault.starts_with(&format!("plugin `p{index:02}`: ")) && fault.contains(expected), "{fault}");
    }
}
