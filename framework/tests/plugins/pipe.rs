//! The one pipe to a Python worker, and the order in which the worker runs calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::*;

fn write(folders: &Folders, place: &str, options: &str, definition: &str) {
    let source = format!(
        "import asyncio, os, subprocess, sys, threading, time\nfrom hookpoint import *\nseen = []\n\
         @extension({options})\n{definition}\n"
    );
    folders.write(&format!("user/plugins/a/{place}/_50_hook.py"), &source);
}

#[test]
fn what_a_plugin_or_its_children_print_or_read_never_touches_the_pipe() {
    let forged = r#"'\n[1,"answer",{"return":0}]\n[2,"answer",{"return":0}]\n'"#;
    for statement in [
        "print(FORGED, flush=True)",
        "os.write(1, FORGED.encode())",
        "sys.__stdout__.write(FORGED); sys.__stdout__.flush()",
        "assert sys.stdin.read() == '' and os.read(0, 99) == b''",
        "subprocess.run([sys.executable, '-c', f'print({FORGED!r})'], check=True)",
        "subprocess.run([sys.executable, '-c', 'import sys; assert not sys.stdin.read()'], check=True)",
        "subprocess.run([sys.executable, '-c', f'print({FORGED!r}, input)'], check=True, close_fds=False)",
    ] {
        let folders = Folders::new();
        let definition =
            format!("def hook(value):\n    FORGED = {forged}\n    {statement}\n    return Return(value + 1)");
        write(&folders, ECHO, "timeout=120", &definition);
        let _plugins = folders.load();
        for number in 1..4 {
            assert_eq!(echo(json!(number)), Ok(json!(number + 1)), "{statement}");
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Windows cannot fork")]
fn a_forked_child_neither_answers_nor_hides_the_end_of_the_worker() {
    let folders = Folders::new();
    let definition = "def hook(value):\n    if os.fork() == 0:\n        time.sleep(9999 * value)\n        return Return('child')\n    \
                      if value: os._exit(3)\n    os.wait()\n    return Return('worker')";
    write(&folders, ECHO, "timeout=9999", definition);
    let _plugins = folders.load();
    assert_eq!([echo(json!(0)), echo(json!(0))], [Ok(json!("worker")), Ok(json!("worker"))]);
    assert!(echo(json!(1)).unwrap_err().ends_with("ended (exit status: 3)"));
}

#[test]
fn requests_of_every_size_arrive_whole_from_many_threads() {
    let folders = Folders::new();
    write(&folders, ECHO, "timeout=120", "def hook(value):\n    return Return(value + '\\n!')");
    let _plugins = folders.load();
    thread::scope(|threads| {
        for letter in ["a", "é", "\n", "\u{1a}"] {
            threads.spawn(move || {
                for length in [0, 1, 1_900, 3_900, 4_096, 1, 65_536, 2, 1_000_000, 3] {
                    let text = letter.repeat(length);
                    assert!(echo(json!(text)) == Ok(json!(text + "\n!")), "{length} times {letter:?}");
                }
            });
        }
    });
}

#[test]
fn a_large_request_behind_a_stuck_call_is_sent_again_to_the_next_worker() {
    let folders = Folders::new();
    let sign = folders.path("hangs");
    let definition = format!(
        "def hook(value):\n    if not value: open({sign:?}, 'w').close(); time.sleep(9999)\n    return Return(len(value))"
    );
    write(&folders, ECHO, "timeout=2", &definition);
    let _plugins = folders.load();

    let stuck = thread::spawn(|| echo(json!("")));
    while !sign.exists() {
        thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(echo(json!("x".repeat(1_000_000))), Ok(json!(1_000_000)));
    assert!(stuck.join().unwrap().unwrap_err().ends_with("took longer than 2s"));
}

#[tokio::test]
async fn the_wait_for_earlier_calls_does_not_count_and_they_run_in_order() {
    let folders = Folders::new();
    write(
        &folders,
        LATER,
        "timeout=2",
        "def hook(value):\n    time.sleep(0.6); seen.append(value)\n    return Return(len(seen))",
    );
    let _plugins = folders.load();
    let answers = tokio::join!(biased; later(0), later(0), later(0), later(0), later(0));
    assert_eq!(answers, (Ok(1), Ok(2), Ok(3), Ok(4), Ok(5)));
}

#[tokio::test]
async fn a_call_that_is_dropped_before_its_turn_never_runs() {
    let folders = Folders::new();
    let sign = folders.path("go on");
    let definition = format!(
        "def hook(value):\n    seen.append(value)\n    while not os.path.exists({sign:?}): time.sleep(0.01)\n    return Return(sum(seen))"
    );
    write(&folders, LATER, "timeout=120", &definition);
    let _plugins = folders.load();

    let meanwhile = async {
        abandon(later(100));
        // This is longer than a worker may take to confirm a cancellation when it has nothing else to do.
        tokio::time::sleep(Duration::from_millis(600)).await;
        folders.write("go on", "");
    };
    assert_eq!(tokio::join!(biased; later(1), meanwhile).0, Ok(1));
    assert_eq!(later(2).await, Ok(3));
}

#[tokio::test]
async fn a_call_that_the_worker_has_already_read_never_runs_once_dropped() {
    let folders = Folders::new();
    let signs = folders.path("sign");
    let definition = format!(
        "def hook(value):\n    seen.append(value)\n    \
         while value < 3 and not os.path.exists({signs:?} + str(value)): time.sleep(0.01)\n    return Return(sum(seen))"
    );
    write(&folders, LATER, "timeout=120", &definition);
    let _plugins = folders.load();
    let pause = || tokio::time::sleep(Duration::from_millis(300));

    // The worker reads the second and third call together, when the first one ends.
    let second = async {
        pause().await;
        later(2).await
    };
    let dropped_during_the_second = async {
        pause().await;
        pause().await;
        let mut third = Box::pin(later(100));
        tokio::select!(_ = &mut third => unreachable!(), () = pause() => {});
        folders.write("sign1", "");
        pause().await;
        drop(third);
        pause().await;
        folders.write("sign2", "");
    };
    assert_eq!(tokio::join!(biased; later(1), second, dropped_during_the_second), (Ok(1), Ok(3), ()));
    assert_eq!(later(3).await, Ok(6));
}

/// Polls a future once, and drops it.
fn abandon(future: impl Future) {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    assert!(std::pin::pin!(future).poll(&mut context).is_pending());
}

#[test]
fn no_two_plain_functions_run_at_once_even_around_a_slow_host_function() {
    let folders = Folders::new();
    let definition = "def hook(value):\n    for step in range(2):\n        seen.append(1); time.sleep(0.05)\n        \
                      assert len(seen) == 1\n        seen.clear(); host.slow()";
    write(&folders, ECHO, "timeout=120", definition);
    let slow = |()| {
        thread::sleep(Duration::from_millis(130));
        Ok::<_, String>(())
    };
    let _plugins = folders.builder().function("slow", slow).load().unwrap();
    let calls = Vec::from_iter((0..6).map(|number| thread::spawn(move || echo(json!(number)))));
    for (number, call) in calls.into_iter().enumerate() {
        assert_eq!(call.join().unwrap(), Ok(json!(number)));
    }
}

#[tokio::test]
async fn no_more_than_128_async_calls_overlap() {
    let folders = Folders::new();
    let definition = "async def hook(value):\n    seen.append(value); count = len(seen)\n    await asyncio.sleep(0.3)\n    \
                      seen.pop()\n    return Return(count)";
    write(&folders, LATER, "timeout=120", definition);
    let _plugins = folders.load();
    let counts = JoinSet::from_iter((0..250).map(later)).join_all().await;
    let most = counts.into_iter().map(Result::unwrap).max().unwrap();
    assert!((2..=128).contains(&most), "{most}");
}

#[tokio::test]
async fn a_call_that_waits_for_its_turn_can_be_interrupted() {
    let folders = Folders::new();
    write(&folders, LATER, "timeout=9999", "def hook(value):\n    time.sleep(9999 * value)");
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let watched = Arc::clone(&is_interrupted);
    let _plugins = folders.builder().interrupt_when(move || watched.load(SeqCst)).load().unwrap();

    let (first, second, ()) = tokio::join!(biased; later(1), later(1), async { is_interrupted.store(true, SeqCst) });
    assert!(first.unwrap_err().ends_with("was interrupted") && second.unwrap_err().ends_with("was interrupted"));
    is_interrupted.store(false, SeqCst);
    assert_eq!(later(0).await, Ok(0));
}

/// The sync call blocks the one thread that could poll the async call.
#[tokio::test]
async fn a_sync_call_does_not_wait_for_an_async_one_on_its_own_thread() {
    let folders = Folders::new();
    write(
        &folders,
        LATER,
        "timeout=1",
        "def hook(value):\n    if value == 1: os._exit(1)\n    time.sleep(9999 * value)",
    );
    write(&folders, ECHO, "timeout=1", "def hook(value):\n    return Return('answered')");
    let _plugins = folders.load();

    assert!(later(1).await.is_err());
    let (restarting, blocking) = tokio::join!(biased; later(0), async { echo(json!(0)) });
    assert_eq!((restarting, blocking), (Ok(0), Ok(json!("answered"))));

    let (stuck, blocking) = tokio::join!(biased; later(2), async { echo(json!(0)) });
    assert!(
        stuck.unwrap_err().ends_with("took longer than 1s") && blocking.unwrap_err().ends_with("took longer than 1s")
    );
    assert_eq!(echo(json!(0)), Ok(json!("answered")));
}
