use std::rc::Rc;

use hookpoint::{AsyncNext, Call, Next, extensible, extension};

struct Token;

#[extensible]
fn price(count: u32, total: &mut u32, _token: Token) -> u32 {
    count + *total
}

#[extensible]
async fn fetch() -> u32 {
    1
}

#[extensible]
async fn local() -> Rc<u32> {
    Rc::new(1)
}

#[extension(around = price)]
fn wrong_result(next: Next<'_, u32>) -> u64 {
    next.run().into()
}

#[extension(around = price)]
fn wrong_next(_next: Next<'_, u64>) -> u32 {
    1
}

#[extension(around = price)]
fn changes_an_argument(next: Next<'_, u32>, _count: &mut u32) -> u32 {
    next.run()
}

#[extension(around = price)]
fn changes_the_call(next: Next<'_, u32>, _call: &mut Call) -> u32 {
    next.run()
}

#[extension(around = price)]
fn reads_what_the_body_holds(next: Next<'_, u32>, _total: &u32) -> u32 {
    next.run()
}

#[extension(around = price)]
fn reads_what_is_not_clone(next: Next<'_, u32>, _token: &Token) -> u32 {
    next.run()
}

#[extension(around = price)]
fn asks_for_the_result(next: Next<'_, u32>, _result: &u32) -> u32 {
    next.run()
}

#[extension(around = price, optional)]
fn optional(next: Next<'_, u32>) -> u32 {
    next.run()
}

#[extension(around = price, guard)]
fn guard(next: Next<'_, u32>) -> u32 {
    next.run()
}

#[extension(start = price)]
fn not_a_wrapper(_next: Next<'_, u32>) {}

#[extension(around = price)]
async fn async_on_sync(next: AsyncNext<'_, u32>) -> u32 {
    next.await
}

#[extension(around = fetch)]
fn sync_on_async(next: Next<'_, u32>) -> u32 {
    next.run()
}

#[extension(around = local)]
async fn not_send<R>(next: AsyncNext<'_, R>) -> R {
    next.await
}

fn main() {}
