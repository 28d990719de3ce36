//! A body that moves its `&mut self` still calls it `self`, as far as any macro can tell.

macro_rules! text {
    ($($tokens:tt)*) => { stringify!($($tokens)*).to_owned() };
}

/// Formats its last argument, as `assert_eq!` and `ensure!` do.
macro_rules! second {
    ($first:literal, $format:literal) => {
        format!($format)
    };
}

fn visit<V: std::fmt::Debug>(visited: V) -> String {
    format!("{visited:?}")
}

same_as_plain! {
    inherent,
    hooks: [Page::<u8>::sync, Page::<u8>::later, Page::<u8>::opaque, Page::<u8>::defined],

    use super::super::visit;
    use crate::support::{Dropped, finish, logged};

    #[derive(Debug)]
    struct Page<'a, T> { id: T, title: &'a str }

    #[extensible]
    impl<T: std::fmt::Debug> Page<'_, T> {
        #[extensible]
        fn sync<const N: usize>(&mut self, _first: Dropped, (_, mut count): (Dropped, usize), shown: impl ToString) -> String {
            count += N;
            assert_eq!(self.title, "home", "{self:?}");
            [text!(self.id), second!("{self}", "{self:?}"), shown.to_string(), count.to_string(), visit(self)].join(" ")
        }
        #[extensible]
        async fn later(&mut self, suffix: &str) -> Result<String, std::num::ParseIntError> {
            let count: usize = suffix.parse()?;
            let describe = move || text!(self.title) + &self.title[count..];
            Ok(describe())
        }
        #[extensible]
        fn opaque(&mut self) -> impl Fn(&str) -> String + use<T> {
            let seen = text!(self) + &visit(self);
            move |more| seen.clone() + more.trim()
        }
        #[extensible]
        fn defined(&mut self) -> String {
            macro_rules! own { () => { text!(self.id) }; }
            own!() + &visit(self)
        }
    }

    pub fn observe() -> String {
        let mut page = Page { id: 7, title: "home" };
        let sync = page.sync::<2>(Dropped("first"), (Dropped("second"), 1), 'x');
        assert!(sync.starts_with("self.id Page { id: 7"), "{sync}");
        format!("{:?}", (sync, page.id, logged(), finish(page.later("1")), page.opaque()(" !"), page.defined()))
    }
}

same_as_plain! {
    of_traits,
    hooks: [Down::<u8>::next_back, Down::<u8>::poll, Down::<u8>::store, Down::<u8>::read, Named::name, Named::wait],

    use std::pin::Pin;
    use std::task::{Context, Poll};
    use super::super::visit;
    use crate::support::finish;

    #[derive(Debug)]
    struct Down<T>(Vec<T>);

    impl<T> Iterator for Down<T> {
        type Item = T;

        fn next(&mut self) -> Option<T> { self.0.pop() }
    }
    #[extensible]
    impl<T: std::fmt::Debug> DoubleEndedIterator for Down<T> {
        #[extensible]
        fn next_back(&mut self) -> Option<Self::Item> {
            let first: Self::Item = self.0.remove(0);
            assert_eq!(text!(self.0), "self.0", "{}", visit(self));
            Some(first)
        }
    }
    #[extensible]
    impl<T: std::fmt::Debug + Unpin> Future for Down<T> {
        type Output = String;

        #[extensible]
        fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
            self.0.pop();
            Poll::Ready(text!(self.0) + &second!("", "{self:?}"))
        }
    }

    trait Read<'a> { fn read(&mut self, text: &str) -> Option<Box<Self>>; }
    #[extensible]
    impl<T: std::fmt::Debug> Read<'_> for Down<T> {
        #[extensible]
        fn read(&mut self, text: &str) -> Option<Box<Self>> {
            (text == text!(self.0) && !visit(self).is_empty()).then(|| Box::new(Self(Vec::new())))
        }
    }

    #[async_trait::async_trait]
    trait Store { async fn store(&mut self, key: &str) -> String; }
    #[extensible]
    #[async_trait::async_trait]
    impl<T: std::fmt::Debug + Send> Store for Down<T> {
        #[extensible]
        async fn store(&mut self, key: &str) -> String {
            format!("{key} {}", self.0.len()) + &visit(self)
        }
    }

    #[extensible]
    trait Named<P: Default + std::fmt::Debug = u8>: std::fmt::Debug {
        #[extensible]
        fn name(&mut self) -> String {
            text!(self.name) + &second!("", "{self:?}") + &visit((P::default(), self))
        }
        #[extensible]
        async fn wait(&mut self) -> String where Self: Sized {
            text!(self.wait) + &visit(self)
        }
    }
    impl Named for Down<u8> {}

    pub fn observe() -> String {
        fn send<F: Future + Send>(future: F) -> F { future }
        let mut down = Down(vec![1, 2, 3]);
        let named = (down.name(), finish(send(down.wait())));
        format!("{:?}", (down.next_back(), down.read("self.0"), finish(down.store("k")), named, finish(down)))
    }
}
