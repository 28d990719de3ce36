same_as_plain! {
    functions,
    hooks: [sum, fill, spawnable, from_c],

    #[extensible]
    fn sum<T, I>(items: I, extra: impl Into<T>) -> T where I: IntoIterator<Item = T>, T: std::iter::Sum + std::ops::Add<Output = T> {
        items.into_iter().sum::<T>() + extra.into()
    }
    #[extensible]
    fn fill<const N: usize>(value: u8, count: &mut impl Extend<usize>) -> [u8; N] {
        count.extend([N]);
        [value; N]
    }
    // Neither `T` nor the future is `Sync`.
    #[extensible]
    async fn spawnable<T: Copy + Send>(value: T, cell: &mut std::cell::Cell<u8>) -> T {
        crate::support::pause().await;
        cell.set(1);
        value
    }
    #[extensible]
    extern "C" fn from_c(value: u8) -> u8 {
        value + 1
    }

    fn is_send<T: Copy + Send>(value: T, cell: &mut std::cell::Cell<u8>) -> impl Future<Output = T> + Send {
        spawnable(value, cell)
    }

    pub fn observe() -> String {
        let mut sizes = Vec::new();
        format!("{:?}", (sum([1u32, 2], 3u8), fill::<2>(7, &mut sizes), sizes, crate::support::finish(is_send(4, &mut 0.into())), from_c(1)))
    }
}

same_as_plain! {
    blocks,
    hooks: [Slab::insert, Slab::pinned, Slab::<u8>::extend, Mapped::<std::vec::IntoIter<u8>, fn(u8) -> u8>::next, Label::from, Label::display, Label::debug, Words::next],

    use std::fmt;

    struct Slab<T: Clone>(Vec<T>);

    #[extensible(anchor = Slab<u8>)]
    impl<T: Clone> Slab<T> {
        #[extensible]
        fn insert(&mut self, value: T, times: usize) -> usize {
            self.0.extend(vec![value; times]);
            self.0.len()
        }
        #[extensible]
        fn pinned(self: std::pin::Pin<&mut Self>) -> &[T] {
            &self.into_ref().get_ref().0
        }
    }
    #[extensible]
    impl<'a, T: Clone + 'a> Extend<&'a T> for Slab<T> where Self: Sized {
        #[extensible]
        fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
            self.0.extend(items.into_iter().cloned());
        }
    }

    struct Mapped<I: Iterator, F>(I, F);

    #[extensible]
    impl<A, B, I: Iterator<Item = A>, F: FnMut(A) -> B> Iterator for Mapped<I, F> {
        type Item = B;

        #[extensible]
        fn next(&mut self) -> Option<Self::Item> {
            self.0.next().map(&mut self.1)
        }
    }

    struct Label(String);

    #[extensible]
    impl<T: AsRef<[u8]>> From<T> for Label {
        #[extensible]
        fn from(bytes: T) -> Self {
            Self(String::from_utf8_lossy(bytes.as_ref()).into())
        }
    }
    #[extensible]
    impl fmt::Display for Label {
        #[extensible(name = "display")]
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.pad(&self.0)
        }
    }
    #[extensible]
    impl fmt::Debug for Label {
        #[extensible(name = "debug")]
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "<{self}>")
        }
    }

    struct Words<'a>(std::str::Split<'a, char>);

    #[extensible]
    impl<'a> Iterator for Words<'a> {
        type Item = &'a str;

        #[extensible]
        fn next(&mut self) -> Option<Self::Item> {
            self.0.next()
        }
    }

    pub fn observe() -> String {
        let mut slab = Slab(Vec::new());
        slab.insert("a", 2);
        slab.extend(&["b"]);
        let mapped: Vec<_> = Mapped([1, 2].into_iter(), |x| x * 2).collect();
        format!("{:?}", (std::pin::pin!(slab).pinned(), mapped, Label::from("tea"), Words("a b".split(' ')).collect::<Vec<_>>()))
    }
}

same_as_plain! {
    bounds_of_the_trait_alone,
    hooks: [Bag::<Option<u8>>::from, Bag::<u8>::add, Ahead::<std::ops::Range<u8>>::from],

    use std::fmt::Debug;

    #[derive(Debug)]
    struct Bag<T>(Vec<T>);

    #[extensible]
    impl<V, T> From<Vec<V>> for Bag<Option<T>> where T: TryFrom<V>, T::Error: Debug {
        #[extensible]
        fn from(all: Vec<V>) -> Self {
            Self(all.into_iter().map(|one| Some(T::try_from(one).unwrap())).collect())
        }
    }
    #[extensible]
    impl<V: Copy, T: std::ops::Add<V> + Clone> std::ops::Add<V> for Bag<T> where Vec<T::Output>: Debug {
        type Output = String;

        #[extensible]
        fn add(self, more: V) -> String {
            format!("{:?}", Vec::from_iter(self.0.into_iter().map(|one| one + more)))
        }
    }

    /// The bound on `I::Item` is needed for the type to be well formed.
    struct Ahead<I: Iterator>(I) where I::Item: Clone;

    #[extensible]
    impl<V, I: Iterator + From<V>> From<(V,)> for Ahead<I> where I::Item: Clone {
        #[extensible]
        fn from((source,): (V,)) -> Self {
            Self(source.into())
        }
    }

    pub fn observe() -> String {
        let ahead = Ahead::<std::ops::Range<u8>>::from((1..3,));
        format!("{:?}", (Bag::<Option<u8>>::from(vec![1u32]), Bag(vec![1u8]) + 2, ahead.0))
    }
}
