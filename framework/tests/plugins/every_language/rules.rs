//! Order, guards, failing closed, limits, reload and trust.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use hookpoint::plugins::Status;
use serde_json::json;

use super::{Each, GUARD, Language, NO_OPTIONS};
use crate::support::*;

in_each! {
    numbers_and_names_give_the_order_and_a_file_replaces_a_linked_one
    a_guard_judges_last_and_only_reads
    an_answer_skips_the_body_but_no_guard_and_at_end_clears_an_error
    a_broken_extension_fails_the_call_and_changes_nothing_unless_optional
    a_mistaken_declaration_is_a_load_error
    an_observer_that_keeps_failing_is_left_out
    an_endless_loop_is_ended_and_the_next_call_starts_afresh
    an_interrupted_guard_refuses_even_if_optional
    output_is_cut_and_a_flood_is_broken
    an_answer_has_a_largest_size
    a_reload_takes_a_new_version_and_keeps_the_old_one_if_that_is_broken
    a_projects_plugin_runs_only_as_it_was_trusted
    settings_reach_only_their_plugin
    a_point_that_is_not_exposed_is_a_load_error;
    in_scripts:
    call_lasts_from_start_to_end_of_one_call
    a_file_that_does_not_load_fails_its_calls
    files_may_be_saved_on_windows
}

fn at_start(name: &str) -> String {
    format!("user/plugins/a/{START}/{name}")
}

const REFUSE_BAD: Each = [
    "if 'bad' in items: raise Fail('not that')",
    "if table.find(args.items, 'bad') then hookpoint.fail('not that') end",
    r#"(if (call $has (i32.const 0) «"bad"») (then (call $fail «not that»)))"#,
];

fn bad() -> Result<Vec<String>, String> {
    order(vec!["bad".into()], "ann")
}

fn numbers_and_names_give_the_order_and_a_file_replaces_a_linked_one(language: Language) {
    let folders = Folders::new();
    language.appending(&folders, &at_start("_10_ten"), NO_OPTIONS, "ten");
    language.appending(&folders, &at_start("_9_nine"), NO_OPTIONS, "nine");
    language.appending(
        &folders,
        &at_start("_90_early"),
        ["before='ten'", "before = 'ten'", r#""before": ["ten"]"#],
        "early",
    );
    let plugins = folders.load();
    assert_eq!(ordered().unwrap(), "nine early ten linked");

    language.appending(&folders, &at_start("_99_wrap"), NO_OPTIONS, "mine");
    plugins.reload().unwrap();
    assert_eq!(ordered().unwrap(), "nine early ten mine");
}

fn a_guard_judges_last_and_only_reads(language: Language) {
    let folders = Folders::new();
    language.extension(&folders, &at_start("_00_judge"), GUARD, "items", REFUSE_BAD);
    let plugins = folders.load();
    assert_eq!(ordered().unwrap(), "linked");

    language.appending(&folders, &format!("user/plugins/b/{START}/_99_sneak"), NO_OPTIONS, "bad");
    plugins.reload().unwrap();
    assert_eq!(ordered().unwrap_err(), "not that");

    language.appending(&folders, &at_start("_00_judge"), GUARD, "more");
    plugins.reload().unwrap();
    assert!(ordered().unwrap_err().ends_with("set `items`, but a guard only reads"));
}

fn an_answer_skips_the_body_but_no_guard_and_at_end_clears_an_error(language: Language) {
    let folders = Folders::new();
    let cached =
        ["return Return(['cached'])", "return hookpoint.answer({ 'cached' })", r#"(call $answer «["cached"]»)"#];
    language.extension(&folders, &at_start("_10_cache"), NO_OPTIONS, "", cached);
    let plugins = folders.load();
    assert_eq!((ordered().unwrap(), order(vec![], "thief").unwrap_err()), ("cached".into(), "linked guard".into()));

    let repair = [
        "return Return([error]) if error else result.append('seen')",
        "if args.error then return hookpoint.answer({ args.error }) end table.insert(args.result, 'seen')",
        r#"(if (call $has (i32.const 1) «linked guard») (then (call $answer «["linked guard"]»)) (else (call $append «"seen"»)))"#,
    ];
    language.extension(&folders, &format!("user/plugins/a/{END}/_10_repair"), NO_OPTIONS, "result, error", repair);
    plugins.reload().unwrap();
    assert_eq!(
        (ordered().unwrap(), order(vec![], "thief").unwrap()),
        ("cached seen".into(), vec!["linked guard".into()])
    );
}

fn call_lasts_from_start_to_end_of_one_call(language: Language) {
    let folders = Folders::new();
    let python = "from hookpoint import *\n\
        def note(call, from_): call['who'] = call.get('who', '') + from_\n\
        register_callback('shop::order/start', note)\n\
        register_callback('ordered', lambda call, result: result.append(call['who']))";
    let luau = "hookpoint.register_callback('shop::order/start', function(args) args.call.who = (args.call.who or '') .. args.from end)
        hookpoint.register_callback('ordered', function(args) table.insert(args.result, args.call.who) end)";
    language.write(&folders, "user/plugins/a/register_callbacks", [python, luau]);
    let _plugins = folders.load();
    assert_eq!([ordered().unwrap(), ordered().unwrap()], ["linked ann"; 2]);
}

fn a_broken_extension_fails_the_call_and_changes_nothing_unless_optional(language: Language) {
    let file = format!("{START}/_60_b.{}", language.ending());
    let boom = format!("boom, at {file}:4");
    for (body, cause) in [
        (
            [
                "items.append('x'); raise OSError('boom')",
                "table.insert(args.items, 'x') error('boom')",
                r#"(call $append «"x"») (call $abort «boom»)"#,
            ],
            language.pick([&boom, &boom, "aborted: boom"]),
        ),
        (
            ["return Set(items=3)", "args.items = 3", r#"(call $replace (i32.const 0) «3»)"#],
            "set `items` to a value of the wrong type",
        ),
        (
            [
                "return Set(items=[], itms=[])",
                "args.items = {} args.itms = {}",
                r#"(call $replace (i32.const 0) «[]») (call $replace (i32.const 1) «[]»)"#,
            ],
            language.pick(["set `itms`, ", "set `itms`, ", "used parameter 1, which it does not declare"]),
        ),
        (
            ["return 3", "return 3", "(call $answer «[3»)"],
            language.pick(["which is not", "which is not", "is not JSON"]),
        ),
        (["return Return([float('nan')])", "return hookpoint.answer({ 0 / 0 })", r#"(call $answer «[NaN]»)"#], "JSON"),
        (
            ["hook(items)", "local function f() return 1 + f() end f()", r#"(call $e0)"#],
            language.pick(["RecursionError", "stack overflow", "stack overflow"]),
        ),
    ] {
        let folders = Folders::new();
        language.extension(&folders, &at_start("_60_b"), NO_OPTIONS, "items", body);
        let plugins = folders.load();
        let error = ordered().unwrap_err();
        assert!(error.starts_with(&format!("plugin `a`: `b` ({file}:2) ")) && error.contains(cause), "{error}");

        language.extension(
            &folders,
            &at_start("_60_b"),
            ["optional=True", "optional = true", r#""optional": true"#],
            "items",
            body,
        );
        plugins.reload().unwrap();
        assert_eq!(ordered().unwrap(), "linked");
        folders.await_notices(1, "it was skipped");
    }
}

fn a_file_that_does_not_load_fails_its_calls(language: Language) {
    for (source, cause) in
        [(["\ndef (", "\nlocal = ("], ":2: "), (["\n1 / 0", "\nerror('no')"], ":2: "), (["", ""], ": it has no `")]
    {
        let folders = Folders::new();
        language.write(&folders, &at_start("_60_b"), source);
        let plugins = folders.load();
        let expected = format!("plugin `a`: {START}/_60_b.{}{cause}", language.ending());
        assert!(matches!(&faults(&plugins)[..], [fault] if fault.starts_with(&expected)), "{:?}", faults(&plugins));
        assert!(ordered().unwrap_err().contains("did not load"));
        assert!(folders.default_builder().load().is_err());
    }
}

fn a_mistaken_declaration_is_a_load_error(language: Language) {
    for (place, options, cause) in [
        (END, GUARD, "a guard belongs at `start`"),
        ("_functions/shop/shipping/start", GUARD, "cannot fail, so a guard could not refuse"),
        (START, ["timeout=0", "timeout = 0", r#""timeout": 0"#], "`timeout` is a number of seconds above 0"),
        (
            START,
            ["optional='false'", "optional = 'false'", r#""optional": "false""#],
            language.pick(["not the string", "not the string", "string"]),
        ),
        (START, ["gaurd=True", "gaurd = true", r#""gaurd": true"#], "gaurd"),
        ("_functions/shop/ordr/start", NO_OPTIONS, "the nearest is `shop::order`"),
    ] {
        let folders = Folders::new();
        language.extension(&folders, &format!("user/plugins/a/{place}/_50_g"), options, "", ["pass", "", ""]);
        let faults = faults(&folders.load());
        let names_the_file = ["_50_g.", "extensions.wasm"].iter().any(|file| faults[0].contains(file));
        assert!(names_the_file && faults[0].contains(cause), "{faults:?}");
    }
}

fn an_observer_that_keeps_failing_is_left_out(language: Language) {
    let folders = Folders::new();
    let stem = "user/plugins/a/_functions/shop/shipping/start/_50_o";
    language.extension(
        &folders,
        stem,
        NO_OPTIONS,
        "",
        ["print('ran'); 1 / 0", "print('ran') error('no')", r#"(call $log «ran») unreachable"#],
    );
    let plugins = folders.builder().rest_failing_observers().load().unwrap();
    assert!((0..10).all(|grams| shipping(grams) == grams));
    drop(plugins);
    assert_eq!(folders.notices().iter().filter(|notice| *notice == "[a] ran").count(), 3);
}

fn an_endless_loop_is_ended_and_the_next_call_starts_afresh(language: Language) {
    let folders = Folders::new();
    let body = [
        "hook.calls = getattr(hook, 'calls', 0) + 1\n    while 'bad' in items: pass\n    items.append(str(hook.calls))",
        "calls = (calls or 0) + 1 while table.find(args.items, 'bad') do end table.insert(args.items, tostring(calls))",
        r#"(global.set $count (i32.add (global.get $count) (i32.const 1)))
           (loop $again (br_if $again (call $has (i32.const 0) «bad»)))
           (if (i32.eq (global.get $count) (i32.const 1)) (then (call $append «"1"»)) (else (call $append «"2"»)))"#,
    ];
    language.extension(&folders, &at_start("_60_b"), ["timeout=1", "timeout = 1", r#""timeout": 1"#], "items", body);
    let _plugins = folders.load();
    assert_eq!([ordered().unwrap(), ordered().unwrap()], ["linked 1", "linked 2"]);
    assert!(bad().unwrap_err().ends_with("took longer than 1s"));
    assert_eq!(ordered().unwrap(), "linked 1");
}

fn an_interrupted_guard_refuses_even_if_optional(language: Language) {
    let (folders, is_interrupted) = (Folders::new(), Arc::new(AtomicBool::new(false)));
    let options = [
        "guard=True, optional=True, timeout=9999",
        "guard = true, optional = true, timeout = 9999",
        r#""guard": true, "optional": true, "timeout": 9999"#,
    ];
    let body = [
        "host.interrupt()\n    while True: pass",
        "host.interrupt() while true do end",
        r#"(drop (call $call «interrupt» «null»)) (loop $again (br $again))"#,
    ];
    language.extension(&folders, &at_start("_60_g"), options, "", body);
    let (set, get) = (Arc::clone(&is_interrupted), is_interrupted);
    let builder = folders.builder().interrupt_when(move || get.load(SeqCst));
    let _plugins = builder.function("interrupt", move |()| Ok::<_, String>(set.swap(true, SeqCst))).load().unwrap();
    assert!(ordered().unwrap_err().ends_with("was interrupted"));
}

fn output_is_cut_and_a_flood_is_broken(language: Language) {
    let folders = Folders::new();
    let flood = format!("(loop $again (call $log «{}\n») (br $again))", "x".repeat(1023));
    let body = ["while True: print('x' * 1023)", "while true do pcall(print, string.rep('x', 1023)) end", &flood];
    language.extension(&folders, &at_start("_60_b"), ["timeout=600", "timeout = 600", r#""timeout": 600"#], "", body);
    let _plugins = folders.load();
    assert!(ordered().unwrap_err().ends_with("printed more than 16 MiB in one call"));
    // On Windows, Python ends a line with two bytes.
    let fitting_lines = if cfg!(windows) && language == Language::Python { 63 } else { 64 };
    assert_eq!(
        folders.notices()[fitting_lines - 1..],
        [format!("[a] {}", "x".repeat(1023)), "[a] (the rest of this call's output is left out)".into()]
    );
}

fn an_answer_has_a_largest_size(language: Language) {
    let folders = Folders::new();
    let body = [
        "return Return(['x' * 2**20] * 65)",
        "return hookpoint.answer(table.create(65, string.rep('x', 2 ^ 20)))",
        r#"(drop (memory.grow (i32.const 1040))) (call $answer (i32.const 0) (i32.const 68157440))"#,
    ];
    language.extension(&folders, &at_start("_60_b"), ["timeout=600", "timeout = 600", r#""timeout": 600"#], "", body);
    let _plugins = folders.load();
    assert!(ordered().unwrap_err().ends_with(" than 64 MiB"));
}

fn a_reload_takes_a_new_version_and_keeps_the_old_one_if_that_is_broken(language: Language) {
    let folders = Folders::new();
    language.appending(&folders, &at_start("_60_v"), NO_OPTIONS, "one");
    let plugins = folders.load();
    plugins.watch().unwrap();
    language.appending(&folders, &at_start("_60_v"), NO_OPTIONS, "two");
    folders.await_notices(1, "reloaded");
    assert_eq!(ordered().unwrap(), "linked two");

    language.damage(&folders, &at_start("_60_v"));
    plugins.reload().unwrap();
    assert_eq!((ordered().unwrap(), plugins.faults().len()), ("linked two".into(), 1));
}

fn a_projects_plugin_runs_only_as_it_was_trusted(language: Language) {
    let (folders, stem) = (Folders::new(), format!("project/plugins/a/{START}/_60_p"));
    language.extension(&folders, &stem, GUARD, "items", REFUSE_BAD);
    if language != Language::Wasm {
        language.write(&folders, "project/plugins/a/register_callbacks", ["print('loaded')"; 2]);
    }
    let plugins = folders.load();
    let review = plugins.review("a").unwrap();
    assert_eq!((statuses(&plugins), bad().is_ok(), folders.notices().len()), (vec![Status::Untrusted], true, 0));
    assert_eq!(
        (review.hooks(), review.is_sandboxed()),
        (&["shop::order/start".to_owned()][..], language != Language::Python)
    );
    assert!(review.to_string().contains(language.pick([
        "not known until it runs\n\nThis is no sandbox",
        "It is sandboxed",
        "It is sandboxed"
    ])));

    plugins.trust(&review).unwrap();
    assert_eq!(bad().unwrap_err(), "not that");
    language.appending(&folders, &stem, NO_OPTIONS, "changed");
    plugins.reload().unwrap();
    assert_eq!((statuses(&plugins), plugins.faults().len()), (vec![Status::Changed], 1));
}

fn settings_reach_only_their_plugin(language: Language) {
    let folders = Folders::new();
    for name in ["a", "b"] {
        let body = [
            "items.append(settings().get('brand', 'none'))",
            "table.insert(args.items, hookpoint.settings.brand or 'none')",
            r#"(drop (call $call «hookpoint.settings» «null»))
               ;; The value lies between `{"brand":` and the last byte.
               (if (call $has (i32.const -1) «brand»)
                 (then (call $text (i32.const -1)) (global.set $count) drop
                       (call $append (i32.const 65545) (i32.sub (global.get $count) (i32.const 10))))
                 (else (call $append «"none"»)))"#,
        ];
        language.extension(&folders, &format!("user/plugins/{name}/{START}/_60_{name}"), NO_OPTIONS, "items", body);
    }
    let _plugins = folders.builder().settings("a", json!({ "brand": "thé \"vert\"" })).load().unwrap();
    assert_eq!(ordered().unwrap(), "linked thé \"vert\" none");
}

fn a_point_that_is_not_exposed_is_a_load_error(language: Language) {
    let folders = Folders::new();
    language.appending(&folders, &at_start("_60_x"), NO_OPTIONS, "x");
    let python = "import hookpoint\nfor name in 'ordered', 'shop::order/end': hookpoint.register_callback(name, print)";
    let luau = "for _, name in { 'ordered', 'shop::order/end' } do hookpoint.register_callback(name, print) end";
    if language == Language::Wasm {
        let module =
            crate::wat::module(&["ordered", "shop::order/end"].map(|it| (json!({ "point": it }), String::new())));
        folders.write_bytes("user/plugins/b/extensions.wasm", &module);
    } else {
        language.write(&folders, "user/plugins/b/register_callbacks", [&python.replace("print", "lambda: None"), luau]);
    }
    let plugins = folders.builder().expose(["shop::ship*"]).load().unwrap();

    let causes = Vec::from_iter(faults(&plugins).iter().map(|fault| fault.rsplit(": ").next().unwrap().to_owned()));
    let no_point = "there is no point `shop::order` for plugins";
    assert_eq!(causes, [no_point, "there is no short name `ordered`", no_point]);
    assert_eq!(ordered().unwrap(), "linked");
    assert_eq!(Vec::from_iter(plugins.points().map(|point| point.key())), ["shop::shipping"]);
    assert!(plugins.scaffold("c", "order").is_err());
}

fn files_may_be_saved_on_windows(language: Language) {
    let folders = Folders::new();
    let save = |path: &str, source: [&str; 2]| {
        let text = format!("\u{feff}\n{}\n\n", language.pick(source)).replace('\n', "\r\n");
        folders.write(&format!("user/plugins/a/{path}"), &text);
    };
    save(language.pick(["helper.py", "helper.LUAU"]), ["NAME = '''thé\nvert'''", "return { NAME = [[thé\nvert]] }"]);
    let python =
        "import hookpoint, helper\nhookpoint.register_callback('ordered', lambda result: result.append(helper.NAME))";
    let luau = "hookpoint.register_callback('ordered', function(args) table.insert(args.result, require('./helper').NAME) end)";
    save(language.pick(["Register_Callbacks.PY", "Register_Callbacks.LUAU"]), [python, luau]);
    let _plugins = folders.load();
    assert_eq!(ordered().unwrap(), "linked thé\nvert");
}
