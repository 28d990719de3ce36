//! The host's functions.

use std::future::pending;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use hookpoint::plugins::Builder;
use serde_json::{Value, json};
use tokio::sync::{Barrier, oneshot};

use super::{Each, Language, NO_OPTIONS};
use crate::support::*;

in_each! {
    values_errors_and_panics_cross_over
    a_function_sees_what_its_caller_provides
    a_function_may_call_the_plugin_again_from_many_threads
    two_plugins_may_call_each_other_from_many_threads
    endless_calls_back_and_forth_are_an_error
    async_functions_overlap_and_may_call_the_plugin_again
    an_async_function_is_dropped_with_its_call_or_when_time_is_up;
    in_scripts:
    a_function_can_be_called_while_loading
}

const PATIENT: Each = ["timeout=120", "timeout = 120", r#""timeout": 120"#];

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

/// Answers `echo` with what the host's function `f` makes of the value, unless that is 0.
fn write_relay(language: Language, folders: &Folders) {
    let body = [
        "if value: return Return(host.f(value))",
        "if args.value ~= 0 then return hookpoint.answer(host.f(args.value)) end",
        r#"(if (call $is_set) (then (call $relay «f»)))"#,
    ];
    language.extension(folders, &format!("user/plugins/a/{ECHO}/_50_relay"), PATIENT, "value", body);
    language.extension(folders, &format!("user/plugins/a/{LATER}/_50_relay"), PATIENT, "value", body);
}

fn values_errors_and_panics_cross_over(language: Language) {
    let folders = Folders::new();
    write_relay(language, &folders);
    let body = [
        "try: host.f(from_)\n    except HostError as error: items.append(str(error))",
        "local _, error = pcall(host.f, args.from) table.insert(args.items, error)",
        r#"(if (call $call «f» (call $text (i32.const 1)))
             (then (if (call $has (i32.const -1) «not for Ann») (then (call $append «"not for Ann"»)))))"#,
    ];
    language.extension(&folders, &format!("user/plugins/a/{START}/_60_catch"), NO_OPTIONS, "items, from_", body);
    let builder = folders.builder().function("f", |text: String| match text.as_str() {
        "ann" => Err("not for Ann"),
        "panic" => panic!("on purpose"),
        _ => Ok(json!({ "twice": [text, text], "none": null, "big": u64::MAX })),
    });
    let _plugins = builder.load().unwrap();

    assert_eq!(echo(json!("é\n")).unwrap(), json!({ "twice": ["é\n", "é\n"], "none": null, "big": u64::MAX }));
    assert!(ordered().unwrap().ends_with("not for Ann"));
    let place = format!("{}{ECHO}/_50_relay.", language.pick([", at ", ", at ", "("]));
    for (value, cause) in [(json!("ann"), "not for Ann"), (json!("panic"), "panicked"), (json!(3), "of the wrong type")]
    {
        let error = echo(value).unwrap_err();
        assert!(error.contains(cause) && error.contains(&place), "{error}");
    }
}

fn provided(_: u8) -> Result<u8, String> {
    Ok(hookpoint::provided::<u8>().map_or(9, |number| *number))
}

fn a_function_can_be_called_while_loading(language: Language) {
    let folders = Folders::new();
    let loading = [
        "from hookpoint import host\nprint(host.f(0))\nhost.g(0)",
        "print(hookpoint.host.f(0))\n\nhookpoint.host.g(0)",
    ];
    language.write(&folders, "user/plugins/b/register_callbacks", loading);
    let plugins = folders.builder().function("f", provided).load().unwrap();
    folders.await_notices(1, "[b] 9");
    assert!(faults(&plugins)[0].contains(":3: ") && faults(&plugins)[0].contains("the host has no function `g`"));
}

fn a_function_sees_what_its_caller_provides(language: Language) {
    let folders = Folders::new();
    write_relay(language, &folders);
    let _plugins = folders.builder().function("f", provided).load().unwrap();
    let scope = hookpoint::Scope::builder().provide(7u8).build().unwrap();
    assert_eq!(scope.run(|| echo(json!(1))).unwrap(), 7);
    assert_eq!(runtime().block_on(scope.attach(later(1))), Ok(7));
}

fn on_many_threads(work: impl Fn(u64) + Sync) {
    let work = &work;
    thread::scope(|threads| (0..6).for_each(|number| drop(threads.spawn(move || work(number)))));
}

fn a_function_may_call_the_plugin_again_from_many_threads(language: Language) {
    let count_down = |value: u64| echo(json!(value - 1)).map(|below| below.as_u64().unwrap() + 10);
    let elsewhere = move |value| thread::spawn(move || count_down(value)).join().unwrap();
    let hosts: [(&dyn Fn(Builder) -> Builder, _); 2] =
        [(&|builder| builder.function("f", count_down), 10), (&|builder| builder.function("f", elsewhere), 1)];
    for (host, rounds) in hosts {
        let folders = Folders::new();
        write_relay(language, &folders);
        let _plugins = host(folders.builder()).load().unwrap();
        on_many_threads(|number| {
            (0..rounds).for_each(|_| assert_eq!(echo(json!(number % 4)), Ok(json!(number % 4 * 10))))
        });
    }
}

fn two_plugins_may_call_each_other_from_many_threads(language: Language) {
    let folders = Folders::new();
    write_relay(language, &folders);
    let body = [
        "if grams: return Return(host.g(grams))",
        "if args.grams > 0 then return hookpoint.answer(host.g(args.grams)) end",
        r#"(if (call $is_set) (then (call $relay «g»)))"#,
    ];
    language.extension(&folders, "user/plugins/b/_functions/shop/shipping/start/_50_relay", PATIENT, "grams", body);
    let builder = folders.builder().function("f", |value: u32| Ok::<_, String>(shipping(value - 1) + 10));
    let _plugins =
        builder.function("g", |value: u32| echo(json!(value - 1)).map(|it| it.as_u64().unwrap() + 10)).load().unwrap();
    on_many_threads(|number| {
        (0..10)
            .for_each(|_| assert_eq!(if number % 2 == 0 { echo(json!(3)).unwrap() } else { json!(shipping(3)) }, 30));
    });
}

fn endless_calls_back_and_forth_are_an_error(language: Language) {
    let folders = Folders::new();
    write_relay(language, &folders);
    let innermost = Arc::new(Mutex::new(None));
    let noted = Arc::clone(&innermost);
    let again = move |value: Value| echo(value).map_err(|error| noted.lock().unwrap().get_or_insert(error).len());
    let _plugins = folders.builder().function("f", again).load().unwrap();
    assert!(echo(json!(1)).is_err());
    assert!(innermost.lock().unwrap().as_ref().unwrap().contains("nest more than 16 deep"));
    assert_eq!(echo(json!(0)).unwrap(), 0);
}

/// No call gets past the barrier until all three have come to it, on one thread.
fn async_functions_overlap_and_may_call_the_plugin_again(language: Language) {
    let (folders, barrier) = (Folders::new(), Arc::new(Barrier::new(3)));
    write_relay(language, &folders);
    let function = move |value: u8| {
        let barrier = Arc::clone(&barrier);
        async move {
            if value == 2 {
                barrier.wait().await;
            }
            tokio::spawn(Box::pin(later(value - 1))).await.unwrap().map(|below| below + 10)
        }
    };
    let _plugins = folders.builder().async_function("f", function).load().unwrap();
    assert_eq!(runtime().block_on(async { tokio::join!(later(2), later(2), later(2)) }), (Ok(20), Ok(20), Ok(20)));
}

fn an_async_function_is_dropped_with_its_call_or_when_time_is_up(language: Language) {
    struct Counted(Arc<AtomicUsize>);

    impl Drop for Counted {
        fn drop(&mut self) {
            self.0.fetch_add(1, SeqCst);
        }
    }

    let (folders, dropped, (began, has_begun)) = (Folders::new(), Arc::<AtomicUsize>::default(), oneshot::channel());
    let body = [
        "if value: host.f()",
        "if args.value ~= 0 then host.f() end",
        r#"(if (call $is_set) (then (drop (call $call «f» «null»))))"#,
    ];
    for place in [ECHO, LATER] {
        language.extension(
            &folders,
            &format!("user/plugins/a/{place}/_50_w"),
            ["timeout=1", "timeout = 1", r#""timeout": 1"#],
            "value",
            body,
        );
    }
    let (counter, began) = (Arc::clone(&dropped), Mutex::new(Some(began)));
    let never = move |()| {
        let (counted, _) = (Counted(Arc::clone(&counter)), began.lock().unwrap().take().map(|began| began.send(())));
        async move { (counted, pending::<Result<(), String>>().await).1 }
    };
    let _plugins = folders.builder().async_function("f", never).load().unwrap();
    runtime().block_on(async {
        tokio::select! { answer = later(1) => panic!("it answered {answer:?}"), _ = has_begun => {} }
        assert_eq!((dropped.load(SeqCst), later(0).await), (1, Ok(0)));
        assert!(later(1).await.unwrap_err().ends_with("took longer than 1s"));
    });
    assert!(echo(json!(1)).unwrap_err().ends_with("took longer than 1s"));
    assert_eq!((dropped.load(SeqCst), echo(json!(0))), (3, Ok(json!(0))));
}
