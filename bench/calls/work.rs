//! The same work behind each way of hooking it: start hooks add 1 to the argument, end hooks to the result.

use async_trait::async_trait;
use hookpoint::{Extension, extensible, extension, extension_fn};

#[inline(always)]
pub fn work(x: u64) -> u64 {
    x * 3 + 7
}

#[inline(never)]
pub fn bare(x: u64) -> u64 {
    work(x)
}

#[inline(never)]
pub async fn async_bare(x: u64) -> u64 {
    work(x)
}

#[inline(never)]
#[tracing::instrument]
pub fn instrumented(x: u64) -> u64 {
    work(x)
}

macro_rules! point {
    ($($async:ident)? / $name:ident: $($hook:ident)*) => {
        #[extensible]
        #[inline(never)]
        pub $($async)? fn $name(x: u64) -> u64 {
            work(x)
        }

        $(const _: () = {
            #[extension(start = $name)]
            fn $hook(x: &mut u64) {
                *x += 1;
            }

            #[extension(end = $name)]
            fn after(result: &mut u64) {
                *result += 1;
            }
        };)*
    };
}

point!(/ idle:);
point!(/ linked_1: a);
point!(/ linked_5: a b c d e);
point!(async / async_1: a);
point!(async / async_5: a b c d e);
point!(/ tree_1:);
point!(/ tree_5:);
point!(async / async_idle:);
point!(/ scoped:);
point!(/ registered:);

hookpoint::extensions!("calls/_functions");

pub fn for_scoped() -> [Extension; 2] {
    [extension_fn!(start = scoped, |x: &mut u64| *x += 1), extension_fn!(end = scoped, |result: &mut u64| *result += 1)]
}

pub fn for_registered() -> [Extension; 2] {
    [
        extension_fn!(start = registered, |x: &mut u64| *x += 1),
        extension_fn!(end = registered, |result: &mut u64| *result += 1),
    ]
}

pub trait Hook: Sync {
    fn start(&self, x: &mut u64);
    fn end(&self, result: &mut u64);
}

#[async_trait]
pub trait AsyncHook {
    async fn start(&self, x: &mut u64);
    async fn end(&self, result: &mut u64);
}

pub struct AddOne;

impl Hook for AddOne {
    fn start(&self, x: &mut u64) {
        *x += 1;
    }

    fn end(&self, result: &mut u64) {
        *result += 1;
    }
}

#[async_trait]
impl AsyncHook for AddOne {
    async fn start(&self, x: &mut u64) {
        *x += 1;
    }

    async fn end(&self, result: &mut u64) {
        *result += 1;
    }
}

#[inline(never)]
pub fn listed(hooks: &[Box<dyn Hook>], mut x: u64) -> u64 {
    hooks.iter().for_each(|hook| hook.start(&mut x));
    let mut result = work(x);
    hooks.iter().for_each(|hook| hook.end(&mut result));
    result
}

#[inline(never)]
pub async fn async_listed(hooks: &[Box<dyn AsyncHook>], mut x: u64) -> u64 {
    for hook in hooks {
        hook.start(&mut x).await;
    }
    let mut result = work(x);
    for hook in hooks {
        hook.end(&mut result).await;
    }
    result
}
