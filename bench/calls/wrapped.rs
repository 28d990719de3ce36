//! The same work inside one wrapper that adds 1 to the result, and on an instance with an empty scope.

use std::convert::Infallible;

use hookpoint::{AsyncNext, Next, Scope, extensible, extension};
use tower::util::{BoxLayer, BoxService, MapFutureLayer};
use tower::{Layer, Service, ServiceExt, service_fn};

use crate::work::{AddOne, async_bare, work};

#[extensible]
#[inline(never)]
pub fn wrapped(x: u64) -> u64 {
    work(x)
}

#[extension(around = wrapped)]
fn add_one(next: Next<'_, u64>) -> u64 {
    next.run() + 1
}

#[extensible]
#[inline(never)]
pub async fn async_wrapped(x: u64) -> u64 {
    work(x)
}

#[extension(around = async_wrapped)]
async fn add_one_later(next: AsyncNext<'_, u64>) -> u64 {
    next.await + 1
}

pub trait Wrapper {
    fn wrap(&self, x: &u64, next: &mut dyn FnMut() -> u64) -> u64;
}

impl Wrapper for AddOne {
    fn wrap(&self, _: &u64, next: &mut dyn FnMut() -> u64) -> u64 {
        next() + 1
    }
}

/// A hand-written chain that, like a point, takes any number of wrappers.
#[inline(never)]
pub fn wrapped_by_hand(wrappers: &[Box<dyn Wrapper>], x: u64) -> u64 {
    let [outer, inner @ ..] = wrappers else { return work(x) };
    outer.wrap(&x, &mut || wrapped_by_hand(inner, x))
}

pub type Layered = BoxService<u64, u64, Infallible>;

/// A tower service with one layer, which boxes one future for each call.
pub fn layered() -> Layered {
    async fn add_one(inner: impl Future<Output = Result<u64, Infallible>>) -> Result<u64, Infallible> {
        Ok(inner.await? + 1)
    }

    BoxLayer::new(MapFutureLayer::new(add_one)).layer(service_fn(|x| async move { Ok(async_bare(x).await) }))
}

#[inline(never)]
pub async fn through_tower(service: &mut Layered, x: u64) -> u64 {
    let Ok(service) = service.ready().await;
    let Ok(result) = service.call(x).await;
    result
}

#[derive(Default)]
pub struct Instance(Scope);

#[extensible(scope = self.0)]
impl Instance {
    #[extensible]
    #[inline(never)]
    pub fn idle(&self, x: u64) -> u64 {
        work(x)
    }
}
