//! What a plugin's author can do.

use crate::support::*;

#[test]
fn parameters_are_picked_by_name_and_changed_in_place_or_by_set() {
    let folders = Folders::new();
    folders.write(
        "user/plugins/a/register_callbacks.py",
        r#"
from hookpoint import Return, Set, register_callback

def before(from_, call, _items, unknown="default"):
    call["opened"] = object()
    _items.append(unknown)
    return Set(from_=from_.lower())

async def after(error, result, call, from_):
    assert call.pop("opened") and not call
    if error:
        return Return([error])
    result.append(from_)

register_callback("shop::order/start", before, order=10)
register_callback("ordered", after)
"#,
    );
    let plugins = folders.load();
    assert_eq!(faults(&plugins), [""; 0]);
    assert_eq!(order(vec![], "ANN").unwrap(), ["default", "linked", "ann"]);
    assert_eq!(order(vec![], "NOBODY").unwrap(), ["no customer"]);

    drop(plugins);
    assert_eq!(ordered().unwrap(), "linked");
}

#[test]
fn return_skips_the_body_but_no_guard_and_fail_is_a_verdict_even_if_optional() {
    let folders = Folders::new();
    let body = "if 'bad' in items: raise hookpoint.Fail('not that')\n    return hookpoint.Return(['cached'])";
    folders.write(&format!("user/plugins/a/{START}/_10_cache.py"), &python("optional=True", body));
    let _plugins = folders.load();
    assert_eq!(ordered().unwrap(), "cached");
    assert_eq!(order(vec![], "thief").unwrap_err(), "linked guard");
    assert_eq!(order(vec!["bad".into()], "ann").unwrap_err(), "not that");
}

#[test]
fn output_goes_to_the_host_as_inert_lines_and_cannot_damage_the_channel() {
    let folders = Folders::new();
    let child = if cfg!(windows) { "echo child& set /p line=" } else { "echo child; cat" };
    let body = format!(
        r#"print('{{"fail": "\x1b[2J"}}'); os.system('{child}'); items.append(sys.stdin.read() + os.getcwd())"#
    );
    folders.write(&format!("user/plugins/a/{START}/_60_noisy.py"), &python("", &body));
    let plugins = folders.load();
    assert_eq!(ordered().unwrap(), format!("linked {}", std::env::current_dir().unwrap().display()));
    drop(plugins);
    assert_eq!(folders.notices(), [r#"[a] {"fail": " [2J"}"#, "[a] child"]);
}

#[test]
fn two_plugins_have_helpers_of_one_name_and_may_be_saved_on_windows() {
    let folders = Folders::new();
    for name in ["a", "thé vert"] {
        let windows = |text: &str| format!("\u{feff}\n{text}\n").replace('\n', "\r\n");
        folders.write(&format!("user/plugins/{name}/helper.py"), &windows(&format!("NAME = '{name}'")));
        folders.write(
            &format!("user/plugins/{name}/_functions/shop/order/Start/_60_name.PY"),
            &windows(&python("", "import helper; items.append(helper.NAME)")),
        );
    }
    let _plugins = folders.load();
    assert_eq!(ordered().unwrap(), "linked a thé vert");
}

#[test]
fn the_working_directory_is_not_on_the_import_path_and_state_has_a_folder_per_tier() {
    let folders = Folders::new();
    let body = "assert '' not in sys.path and os.getcwd() not in sys.path\n    (hookpoint.data_dir() / 'x').touch(exist_ok=False)";
    folders.write(&format!("user/plugins/a/{START}/_60_state.py"), &python("", body));
    folders.write(&format!("project/plugins/a/{START}/_60_state.py"), &python("", body));
    let plugins = folders.load();
    ordered().unwrap();
    trust(&plugins, "a");
    ordered().unwrap();
    assert!(folders.path("user/plugin_data/user/a/x").exists() && ordered().unwrap_err().contains("FileExistsError"));
}

#[test]
fn a_file_that_is_left_open_is_flushed_and_a_fork_answers_no_call() {
    let folders = Folders::new();
    let source = "import hookpoint, os\nlog = open(hookpoint.data_dir() / 'log', 'w')\ndef note(from_):\n    \
                  if from_ == 'fork' and hasattr(os, 'fork') and os.fork() == 0: return\n    log.write(from_)\n    return hookpoint.Return([from_])\n\
                  hookpoint.register_callback('ordered', note)";
    folders.write("user/plugins/a/register_callbacks.py", source);
    let plugins = folders.load();
    for from in ["fork", "a", "b"] {
        assert_eq!(order(vec![], from).unwrap(), [from]);
    }
    drop(plugins);
    assert_eq!(std::fs::read_to_string(folders.path("user/plugin_data/user/a/log")).unwrap(), "forkab");
}

#[test]
fn an_executable_reads_the_call_and_prints_its_answer() {
    let folders = Folders::new();
    folders.write_printing(&format!("user/plugins/a/{START}/_60_set"), r#"{"set": {"items": ["set"]}}"#);
    let judge = [
        r#"if grep -q bob; then echo '{"fail": "not bob"}'; fi"#,
        r#"python -c "exit('bob' in input())"
if errorlevel 1 echo {"fail": "not bob"}
exit 0"#,
    ];
    let judge = folders.write_script(&format!("user/plugins/a/{START}/_90_judge"), judge);
    if cfg!(unix) {
        std::fs::rename(&judge, judge.with_extension("")).unwrap();
    }
    let save = [r#"cat > "$HOOKPOINT_DATA_DIR/seen""#, r#"python -c "print(input())" > "%HOOKPOINT_DATA_DIR%\seen""#];
    folders.write_script(&format!("user/plugins/a/{END}/_10_save"), save);
    folders.write_printing("user/plugins/a/_functions/shop/shipping/start/_10_free", r#"{"return": 0}"#);
    let _plugins = folders.load();

    assert_eq!(
        (order(vec![], "bob").unwrap_err(), ordered().unwrap(), shipping(5)),
        ("not bob".into(), "set".into(), 0)
    );
    let seen: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folders.path("user/plugin_data/user/a/seen")).unwrap()).unwrap();
    let args = serde_json::json!({ "items": ["set"], "from": "ann" });
    assert_eq!(
        seen,
        serde_json::json!({ "point": "shop::order", "phase": "end", "args": args, "result": ["set"], "error": null })
    );
}

#[test]
fn a_host_module_can_adapt_a_short_name() {
    let folders = Folders::new();
    folders.write(
        "user/plugins/a/register_callbacks.py",
        "import hookpoint, shop\nhookpoint.register_callback('ordered', lambda: shop.GIFT)",
    );
    let module = "GIFT = 'gift'\nADAPTERS = {'ordered': lambda returned, result: result.append(returned)}";
    let _plugins = folders.builder().python_module("shop", module).load().unwrap();
    assert_eq!(ordered().unwrap(), "linked gift");
}

/// The plugin answers only once the other branch, on the same thread, has run.
#[test]
fn an_async_point_does_not_block_its_thread() {
    let folders = Folders::new();
    let flag = folders.path("flag");
    for phase in ["start", "end"] {
        let source = format!(
            "import hookpoint, os, time\n@hookpoint.extension\ndef wait():\n    while not os.path.exists({flag:?}): time.sleep(0.01)\n    os.remove({flag:?})\n    return hookpoint.Return(7)"
        );
        folders.write(&format!("user/plugins/a/_functions/shop/later/{phase}/_10_wait.py"), &source);
    }
    let _plugins = folders.load();
    let raise_flags = async {
        loop {
            tokio::task::yield_now().await;
            std::fs::write(&flag, "").unwrap();
        }
    };
    let both = async {
        tokio::select! { biased; result = later(1) => result, () = raise_flags => unreachable!() }
    };
    assert_eq!(tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(both), Ok(7));
}

#[test]
fn the_time_limit_starts_with_a_calls_turn() {
    let folders = Folders::new();
    folders.write(&format!("user/plugins/a/{START}/_60_slow.py"), &python("timeout=2", "time.sleep(0.2)"));
    let _plugins = folders.load();
    let calls = Vec::from_iter((0..12).map(|_| std::thread::spawn(ordered)));
    assert!(calls.into_iter().all(|call| call.join().unwrap().is_ok()));
}

#[test]
fn a_scaffold_loads_on_every_point_and_never_overwrites() {
    let folders = Folders::new();
    let plugins = folders.load();
    for point in ["shop::order", "ordered", "shop::shipping/end"] {
        plugins.scaffold("my-first", point).unwrap();
    }
    plugins.reload().unwrap();
    assert_eq!((faults(&plugins).len(), ordered().unwrap(), shipping(1)), (0, "linked".into(), 1));

    let source =
        std::fs::read_to_string(folders.path(&format!("user/plugins/my-first/{END}/_50_my_first.py"))).unwrap();
    assert!(source.contains("def my_first(\n    items: ") && source.contains("    error: str | None,\n)"), "{source}");
    assert!(plugins.scaffold("my-first", "ordered").is_err() && plugins.scaffold("../up", "ordered").is_err());
    assert!(plugins.scaffold("b", "shop::ordr").unwrap_err().to_string().contains("the nearest is `shop::order`"));
}
