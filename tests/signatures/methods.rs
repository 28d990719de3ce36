//! Receivers, generic blocks and traits.

use std::fmt::Debug;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use hookpoint::{Scope, extensible};

pub struct Bag<'a, T: ?Sized> {
    pub hooks: Scope,
    pub label: &'a str,
    pub item: Box<T>,
}

#[extensible(scope = self.hooks, view(label: &str = self.label))]
impl<'a, T: ?Sized + Debug> Bag<'a, T> {
    #[extensible]
    pub fn item(&mut self) -> &mut T {
        &mut self.item
    }

    #[extensible]
    pub fn into_label(self) -> &'a str {
        self.label
    }

    #[extensible]
    pub fn shared(self: Rc<Self>) -> usize {
        Rc::strong_count(&self)
    }

    #[extensible(first)]
    pub async fn describe(&mut self, prefix: &str) -> String {
        let describe = move || format!("{prefix} {:?}", self.item);
        describe()
    }
}

pub struct Ticks(pub u8);

#[extensible]
impl Future for Ticks {
    type Output = u8;

    #[extensible]
    fn poll(mut self: Pin<&mut Self>, _cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0 += 1;
        debug_assert!(self.0 > 0);
        Poll::Ready(self.0)
    }
}

#[extensible]
impl<V: TryInto<u8>> From<Vec<V>> for Ticks
where
    V::Error: Debug,
{
    #[extensible]
    fn from(all: Vec<V>) -> Self {
        Self(all.into_iter().map(|one| one.try_into().unwrap()).sum())
    }
}

#[extensible]
#[async_trait::async_trait]
pub trait Store: Debug {
    type Row: Default;

    #[extensible]
    async fn get(&self, _key: &str) -> Result<Self::Row, String> {
        Ok(Self::Row::default())
    }

    #[extensible]
    async fn load<T: Default>(&mut self, key: String) -> Result<T, String> {
        if key.is_empty() { Err(format!("{:?}", std::convert::identity(self))) } else { Ok(T::default()) }
    }
}
