//! Calls of Python's `async def` extensions.

use std::sync::Mutex;
use std::thread;

use serde_json::json;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::support::*;

fn write(folders: &Folders, place: &str, timeout: u32, body: &str) {
    let source = format!(
        "import asyncio, time\nfrom hookpoint import *\nseen = []\n@extension(timeout={timeout})\nasync def hook(value):\n    {body}\n"
    );
    folders.write(&format!("user/plugins/a/{place}/_50_hook.py"), &source);
}

/// No call ends until ten have begun.
const MEET: &str =
    "seen.append(value)\n    while len(seen) < 10: await asyncio.sleep(0.01)\n    return Return(value * 2)";

#[tokio::test]
async fn they_overlap_on_an_async_point_even_beyond_the_limit() {
    let folders = Folders::new();
    write(&folders, LATER, 120, MEET);
    let _plugins = folders.load();
    let calls =
        JoinSet::from_iter((0..300).map(|number| async move { later((number % 100) as u8).await.map(u32::from) }));
    assert_eq!(calls.join_all().await.into_iter().sum::<Result<u32, _>>(), Ok(3 * 9900));
}

#[test]
fn they_overlap_from_threads_on_a_sync_point() {
    let folders = Folders::new();
    write(&folders, ECHO, 120, MEET);
    let _plugins = folders.load();
    let calls = Vec::from_iter((0..10).map(|number| thread::spawn(move || echo(json!(number)))));
    assert!(calls.into_iter().zip(0..).all(|(call, number)| call.join().unwrap() == Ok(json!(number * 2))));
}

#[tokio::test]
async fn dropping_a_call_or_running_out_of_time_cancels_it_and_keeps_the_process() {
    let (folders, (began, has_begun)) = (Folders::new(), oneshot::channel());
    let body = "if value == 0: return Return(len(seen))\n    try:\n        await asyncio.to_thread(host.began)\n        \
                await asyncio.sleep(9999)\n    except asyncio.CancelledError:\n        seen.append(1); print('cancelled')";
    write(&folders, LATER, 2, body);
    let began = Mutex::new(Some(began));
    let signal = move |()| Ok::<_, String>(began.lock().unwrap().take().map(|began| began.send(()).is_ok()));
    let _plugins = folders.builder().function("began", signal).load().unwrap();

    let soon_after = async { (has_begun.await, tokio::time::sleep(std::time::Duration::from_millis(200)).await) };
    tokio::select! { answer = later(1) => panic!("it answered {answer:?}"), _ = soon_after => {} }
    folders.await_notices(1, "cancelled");
    assert!(later(1).await.unwrap_err().ends_with("took longer than 2s"));
    folders.await_notices(2, "cancelled");
    assert_eq!(later(0).await, Ok(2));
}

#[tokio::test]
async fn one_that_blocks_its_loop_loses_its_process_and_the_next_call_works() {
    for pause in ["", "await asyncio.sleep(0); "] {
        let folders = Folders::new();
        write(&folders, LATER, 1, &format!("{pause}time.sleep(9999 * value)"));
        let _plugins = folders.load();
        assert!(later(1).await.unwrap_err().ends_with("took longer than 1s"));
        assert_eq!(later(0).await, Ok(0));
    }
}

#[tokio::test]
async fn one_may_call_a_host_function_that_calls_it_again() {
    for call in ["host.f(value)", "await asyncio.to_thread(host.f, value)"] {
        let folders = Folders::new();
        write(&folders, LATER, 120, &format!("await asyncio.sleep(0)\n    if value: return Return({call})"));
        let count_down = |value: u8| async move { Box::pin(later(value - 1)).await.map(|below| below + 10) };
        let _plugins = folders.builder().async_function("f", count_down).load().unwrap();
        assert_eq!(tokio::join!(later(2), later(1)), (Ok(20), Ok(10)));
    }
}

/// A plugin may hold something that belongs to one thread, such as a connection to SQLite.
#[test]
fn a_def_runs_on_the_main_thread_outside_the_event_loop() {
    let folders = Folders::new();
    write(&folders, ECHO, 120, "await asyncio.sleep(0)");
    let body =
        "import asyncio, threading; asyncio.run(asyncio.sleep(0)); items.append(threading.current_thread().name)";
    folders.write(&format!("user/plugins/a/{START}/_60_plain.py"), &python("", body));
    let _plugins = folders.load();
    assert_eq!((echo(json!(1)).unwrap(), ordered().unwrap()), (json!(1), "linked MainThread".into()));
}
