//! Wrappers on async points.

use std::cell::Cell;
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

use hookpoint::{AsyncNext, Call, extensible, extension, extension_fn, provided};

use crate::support::{Dropped, abandon, finish, log, logged, pause, scope};

type Outcome = Result<u32, String>;

tokio::task_local!(static USER: &'static str);

#[extensible(module = "around_async")]
async fn work(how: &str) -> Outcome {
    let _running = Dropped("body dropped");
    pause().await;
    match how {
        "hang" => pending().await,
        "panic" => panic!("on purpose"),
        "user" => Ok(USER.get().len() as u32),
        "provided" => Ok(*provided::<u32>().unwrap()),
        _ => Ok(1),
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_cancels_the_body_at_once_and_the_end_still_runs() {
    let deadline = extension_fn!(around = work, async |next: AsyncNext<'_, Outcome>| {
        let result = tokio::time::timeout(Duration::from_secs(1), next).await;
        log("wrapper goes on");
        result.map_err(|_| "late".to_owned())?
    });
    let inner = extension_fn!(around = work, order = 60, async |next: AsyncNext<'_, Outcome>| {
        let _held = Dropped("inner dropped");
        next.await
    });
    let end = extension_fn!(end = work, |error: Option<&String>| log(error.unwrap()));
    assert_eq!(scope([deadline, inner, end]).attach(work("hang")).await, Err("late".into()));
    assert_eq!(logged(), ["body dropped", "inner dropped", "wrapper goes on", "late"]);
}

#[test]
fn the_body_sees_a_task_local_and_what_the_call_provides() {
    let user = extension_fn!(around = work, async |next: AsyncNext<'_, Outcome>, how: &str, call: &Call| {
        pause().await;
        log(format!("{how} {} {:?}", call.key(), provided::<u32>()));
        USER.scope("ann", next).await
    });
    let scope = scope([user, extension_fn!(start = work, |call: &mut Call| call.provide(7u32))]);
    assert_eq!(finish(scope.attach(work("user"))), Ok(3));
    assert_eq!(logged()[0], "user around_async::work Some(7)");
    assert_eq!(finish(scope.attach(work("provided"))), Ok(7));

    let mut waiting = pin!(scope.attach(work("hang")));
    abandon(waiting.as_mut());
    assert_eq!(provided::<u32>(), None);
}

#[test]
fn a_wrapper_can_catch_the_panic_of_the_body() {
    let catch = extension_fn!(around = work, async |mut next: AsyncNext<'_, Outcome>| {
        let poll = |cx: &mut std::task::Context<'_>| {
            catch_unwind(AssertUnwindSafe(|| Pin::new(&mut next).poll(cx)))
                .unwrap_or_else(|_| Err("caught".to_owned()).into())
        };
        poll_fn(poll).await
    });
    assert_eq!(finish(scope([catch]).attach(work("panic"))), Err("caught".into()));
    assert_eq!(logged(), ["body dropped"]);
}

#[test]
fn a_wrapper_that_leaves_next_answers_and_no_inner_one_begins() {
    let answer = extension_fn!(around = work, order = 10, async |_next: AsyncNext<'_, Outcome>| Ok(9));
    let inner = extension_fn!(around = work, async |next: AsyncNext<'_, Outcome>| {
        log("inner");
        next.await
    });
    assert_eq!(finish(scope([answer, inner]).attach(work("panic"))), Ok(9));
    assert_eq!(logged(), [""; 0]);
}

#[test]
fn a_cancelled_call_drops_the_body_before_its_wrapper() {
    let hold = extension_fn!(around = work, async |next: AsyncNext<'_, Outcome>| {
        let _permit = Dropped("permit dropped");
        next.await
    });
    abandon(scope([hold]).attach(work("hang")));
    assert_eq!(logged(), ["body dropped", "permit dropped"]);
}

#[extensible]
async fn local(count: &Cell<u32>) -> u32 {
    let shared = Rc::new(2);
    pause().await;
    count.get() + *shared
}

#[extension(around = local)]
async fn passes<R>(next: AsyncNext<'_, R>) -> R {
    log("passes");
    next.await
}

/// Another point, in which a wrapper may await its `next`.
#[extensible]
async fn relay<F: Future<Output = Outcome>>(future: F) -> Outcome {
    future.await
}

#[extension(around = relay)]
async fn also_passes<R>(next: AsyncNext<'_, R>) -> R {
    next.await
}

#[test]
fn the_body_need_not_be_send_and_next_may_be_awaited_inside_another_point() {
    assert_eq!(finish(local(&Cell::new(1))), 3);
    assert_eq!(logged(), ["passes"]);
    let relayed = extension_fn!(around = work, async |next: AsyncNext<'_, Outcome>| relay(next).await);
    assert_eq!(finish(scope([relayed]).attach(work(""))), Ok(1));
}

#[extensible]
async fn load<T: FromStr + Send>(text: &str) -> Result<T, String> {
    pause().await;
    text.parse().map_err(|_| "no such value".to_owned())
}

#[extensible]
async fn load_any<T: FromStr>(text: &str) -> Result<T, String> {
    pause().await;
    text.parse().map_err(|_| "no such value".to_owned())
}

async fn then_wait<T: Send>(next: AsyncNext<'_, Result<T, String>>) -> Result<T, String> {
    let value = next.await.map_err(|error| error + "!")?;
    pause().await;
    Ok(value)
}

#[extension(around = load)]
async fn commit<T: Send>(next: AsyncNext<'_, Result<T, String>>) -> Result<T, String> {
    then_wait(next).await
}

/// It cannot hold the result while it waits, but it can give the result up.
#[extension(around = load_any)]
async fn reject_if_asked<T>(next: AsyncNext<'_, Result<T, String>>, text: &str) -> Result<T, String> {
    if !text.starts_with('+') {
        return tokio::time::timeout(Duration::from_secs(1), next).await.map_err(|_| "late".to_owned())?;
    }
    drop(next.await?);
    pause().await;
    Err("rejected".into())
}

#[test]
fn a_hidden_result_waits_for_its_wrapper() {
    assert_eq!((finish(load("7")), finish(load::<u8>("x"))), (Ok(7), Err("no such value!".into())));
}

#[tokio::test]
async fn a_hidden_result_with_no_send_bound_leaves_the_future_send() {
    fn is_send<T: FromStr>(text: &str) -> impl Future<Output = Result<T, String>> + Send {
        load_any(text)
    }
    assert_eq!((is_send("7").await, is_send::<u8>("+7").await), (Ok(7), Err("rejected".into())));
}

struct Shared<T>(Rc<T>);

#[extensible]
async fn share<T: Send>(value: T) -> Shared<T> {
    log("body");
    Shared(Rc::new(value))
}

#[test]
fn a_result_that_only_looks_send_refuses_every_wrapped_call_before_its_body() {
    assert_eq!((*finish(share(1)).0, logged()), (1, vec!["body".to_owned()]));
    let wrapped = scope([extension_fn!(around = share, async |next: AsyncNext<'_, _>| next.await)]);
    let panic = catch_unwind(AssertUnwindSafe(|| drop(finish(wrapped.attach(share(1)))))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("its generic result is not `Send`"));
    assert_eq!(logged(), [""; 0]);
}

#[cfg(feature = "dynamic")]
#[test]
fn a_trace_shows_each_wrapper_and_whether_it_answered() {
    let trace = hookpoint::dynamic::trace("around_async::work", |step| log(format!("{:?}", step.effect()))).unwrap();
    let outer = extension_fn!(around = work, order = 10, async |next: AsyncNext<'_, Outcome>| next.await);
    let answer = extension_fn!(around = work, async || Ok(9));
    assert_eq!(finish(scope([trace, outer, answer]).attach(work(""))), Ok(9));
    assert_eq!(logged(), ["Returned", "Continued"]);
}
