//! Modules that are damaged, or that break the interface or a limit.

use super::*;

#[test]
fn a_guard_that_misbehaves_refuses_its_call_and_the_next_call_works() {
    let hoard = "(loop $more (drop (memory.grow (i32.const 1000))) (br $more))";
    let copying = "(drop (memory.grow (i32.const 1000)))
        (loop $again (drop (call $get (i32.const 0) (i32.const 0) (i32.const 60000000))) (br $again))";
    for (body, cause) in [
        ("unreachable", "trapped: wasm `unreachable` instruction executed"),
        ("(loop $again (br $again))", "took longer than 1s"),
        (copying, "took longer than 1s"),
        ("(loop $again (drop (call $call «hookpoint.settings» «null»)) (br $again))", "took longer than 1s"),
        ("(call $e0)", "had a stack overflow"),
        (hoard, "used more than 256 MiB of memory"),
        ("(drop (i32.load (i32.const -4)))", "reached outside its memory, as after a stack overflow"),
        ("(call $fail (i32.const -1) (i32.const 2))", "gave 2 bytes at 4294967295, which lie outside its memory"),
        ("(call $answer (i32.const 8) (i32.const -1))", "gave 4294967295 bytes at 8, which lie outside its memory"),
        ("(call $log (i32.const 131072) (i32.const 1))", "gave 1 bytes at 131072, which lie outside its memory"),
        ("(drop (call $get (i32.const 0) (i32.const 131070) (i32.const 9)))", "which lie outside its memory"),
        (
            "(drop (call $get (i32.const -2) (i32.const 0) (i32.const 9)))",
            "used parameter -2, which it does not declare",
        ),
        (&format!("(call $answer «{}»)", "[".repeat(9_000)), "recursion limit exceeded at line 1 column 128"),
    ] {
        let folders = Folders::new();
        let mut extensions = guard(&format!("(if (call $has (i32.const 0) «bad») (then {body}))"));
        extensions[0].0["timeout"] = (if cause.starts_with("took") { 1 } else { 600 }).into();
        let _plugins = load(&folders, &wat::module(&extensions));
        let error = order(vec!["bad".into()], "ann").unwrap_err();
        assert!(error.ends_with(cause), "{error}");
        assert_eq!(ordered().unwrap(), "linked");
    }
}

#[test]
fn a_refusal_stands_although_an_optional_guard_then_breaks() {
    let folders = Folders::new();
    let mut extensions = guard("(call $fail «no») unreachable");
    extensions[0].0["optional"] = true.into();
    let _plugins = load(&folders, &wat::module(&extensions));
    assert_eq!(ordered().unwrap_err(), "no");
}

#[test]
fn a_module_that_cannot_run_is_a_fault_that_says_why() {
    let text = wat::text_of(&guard(""));
    let edited = |from: &str, to: &str| ::wat::parse_str(text.replacen(from, to, 1)).unwrap();
    let declaring = |field: &str, value: Value| {
        let mut extensions = guard("");
        extensions[0].0[field] = value;
        wat::module(&extensions)
    };
    let whole = wat::module(&guard(""));
    // If the section can be read, the guard that it declares refuses even in a host that tolerates faults.
    for (module, cause, refuses) in [
        (Vec::new(), "it is not a WebAssembly module", false),
        (whole[..whole.len() / 2].to_vec(), "it is cut short or damaged", false),
        ([&whole[..], &vec![0; 32 << 20]].concat(), "a module can have 32 MiB at most", false),
        (declaring("interface", 2.into()), "it is built for interface 2, and this program has only interface 1", false),
        (declaring("name", "n".repeat(1 << 20).into()), "its section `hookpoint` is larger than 1 MiB", false),
        (edited("(@custom \"hookpoint\" \"", "(@custom \"hookpoint\" \"}"), "is not JSON", false),
        (edited("(@custom \"hookpoint\"", "(@custom \"other\""), "it declares no extension", false),
        (edited("(func $replace", "(func $replace (export \"hookpoint:lost\")"), "`hookpoint:lost`, which its", false),
        (
            edited("\"hookpoint\" \"log\"", "\"wasi_snapshot_preview1\" \"fd_write\""),
            "it imports `wasi_snapshot_preview1.fd_write`, which no plugin gets; build it for wasm32-unknown-unknown",
            true,
        ),
        (edited("\"hookpoint\" \"log\"", "\"hookpoint\" \"get\""), "it cannot be started", true),
        (edited("(export \"memory\") 2", "(export \"memory\") 5000"), "it cannot be started", true),
        (edited("(export \"memory\") 2", "2"), "it exports no `memory`", true),
        (edited("(memory", "(table 2000000 funcref) (memory"), "it cannot be started", true),
        (edited("(memory", "(start $e0) (memory"), "it cannot be run", true),
        (wat::module(&guard("i32.add")), "it cannot be run", true),
        (declaring("export", "memory".into()), "it exports no function `memory` of the type `() -> ()`", true),
        (declaring("parameters", json!(["item"])), "has no parameter `item`; the nearest is `items`", true),
    ] {
        let folders = Folders::new();
        let plugins = load(&folders, &module);
        let is_it = |fault: &String| fault.starts_with("plugin `a`: extensions.wasm") && fault.contains(cause);
        assert!(matches!(&faults(&plugins)[..], [fault] if is_it(fault)), "{cause}: {:?}", faults(&plugins));
        assert_eq!(ordered().is_err(), refuses, "{cause}");
    }
}
