same_as_plain! {
    by_value,
    hooks: [Count::with, Count::shared, Count::boxed, Count::counted, Count::copied, Count::into_iter],

    use std::sync::Arc;

    #[derive(Clone, Copy, Debug)]
    struct Count(u8);

    #[extensible]
    impl Count {
        #[extensible]
        fn with(mut self, more: u8) -> Self {
            self.0 += more;
            self
        }
        #[extensible]
        async fn shared(self: Arc<Self>) -> usize {
            Arc::strong_count(&self)
        }
        #[extensible]
        fn boxed(mut self: Box<Self>) -> Box<Self> {
            self.0 += 1;
            self
        }
        #[extensible]
        fn counted(self: &Arc<Self>) -> &u8 {
            &self.0
        }
        #[extensible]
        fn copied(self) -> impl Fn() -> u8 {
            move || self.0
        }
    }
    #[extensible]
    impl<'a> IntoIterator for &'a mut Count {
        type Item = &'a mut u8;
        type IntoIter = std::iter::Once<Self::Item>;

        #[extensible]
        fn into_iter(self) -> Self::IntoIter {
            std::iter::once(&mut self.0)
        }
    }

    pub fn observe() -> String {
        let mut count = Count(1).with(2);
        (&mut count).into_iter().for_each(|value| *value *= 2);
        let holders = crate::support::finish(Arc::new(count).shared());
        format!("{:?}", (holders, Box::new(count).boxed(), Arc::new(count).counted(), count.copied()()))
    }
}

same_as_plain! {
    exclusive,
    hooks: [Node::passed_on, Node::in_a_closure, Node::walk, Node::formatted, Node::asserted, Node::chained, Node::nested, Node::poll],

    use std::pin::Pin;
    use std::task::{Context, Poll};

    #[derive(Debug, Default)]
    struct Node { value: u8, next: Option<Box<Node>> }

    fn bump(mut node: impl std::ops::DerefMut<Target = Node>) {
        node.value += 1;
    }

    #[extensible]
    impl Node {
        #[extensible]
        fn passed_on(&mut self) {
            self::bump(self);
        }
        #[extensible]
        async fn in_a_closure(&mut self) {
            [1, 2].into_iter().for_each(move |by| self.value += by);
        }
        #[extensible]
        #[allow(clippy::needless_arbitrary_self_type)]
        fn walk(mut self: &mut Self) -> u8 {
            while let Some(next) = &mut self.next {
                self = next;
            }
            self.value
        }
        #[extensible]
        fn formatted(&mut self) -> String {
            self.value += 1;
            bump(&mut *self);
            let describe = move || format!("{self:?}");
            describe()
        }
        #[extensible]
        fn asserted(&mut self, fine: bool) {
            assert!(fine || self.value == 0);
        }
        #[extensible]
        fn chained(&mut self) -> &mut Self {
            self.value += 1;
            self
        }
        #[extensible]
        fn nested(&mut self) -> u8 {
            use std::convert::{self};
            struct Inner(u8);
            impl Inner {
                fn get(self) -> u8 { self.0 }
            }
            Inner(convert::identity(self).value).get()
        }
    }
    #[extensible]
    impl Future for Node {
        type Output = u8;

        #[extensible]
        fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
            let self_ = 1;
            self.value += format!("{self:?} {{self}} {}", "{self}").len() as u8 + self_;
            cx.waker().wake_by_ref();
            Poll::Ready(self.get_mut().value)
        }
    }

    pub fn observe() -> String {
        use crate::support::finish;
        let mut node = Node { value: 0, next: Some(Box::default()) };
        node.passed_on();
        finish(node.in_a_closure());
        node.asserted(true);
        let message = std::panic::catch_unwind(|| Node { value: 1, next: None }.asserted(false)).unwrap_err();
        format!("{:?}", (node.walk(), node.formatted(), node.chained().chained().nested(), finish(node), message.downcast_ref::<&str>()))
    }
}

same_as_plain! {
    traits,
    hooks: [Disk::save, Disk::boxed, Disk::deref, <dyn Store>::describe],

    #[async_trait::async_trait]
    trait Store {
        async fn save(&mut self, key: &str, value: Vec<u8>) -> Result<usize, String>;
        fn boxed(&self) -> std::pin::Pin<Box<dyn Future<Output = usize> + '_>>;
    }

    struct Disk(Vec<u8>);

    #[extensible]
    #[async_trait::async_trait]
    impl Store for Disk {
        #[extensible]
        async fn save(&mut self, key: &str, value: Vec<u8>) -> Result<usize, String> {
            self.0.extend(key.bytes().chain(value));
            Ok(self.0.len())
        }
        #[extensible]
        fn boxed(&self) -> std::pin::Pin<Box<dyn Future<Output = usize> + '_>> {
            Box::pin(async { self.0.len() })
        }
    }
    #[extensible]
    impl std::ops::Deref for Disk {
        type Target = dyn std::fmt::Debug;

        #[extensible]
        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }
    #[extensible]
    impl dyn Store {
        #[extensible]
        fn describe(&mut self) -> usize {
            crate::support::finish(self.boxed())
        }
    }

    pub fn observe() -> String {
        let mut disk = Disk(Vec::new());
        let saved = crate::support::finish(disk.save("k", vec![1]));
        format!("{saved:?} {} {:?}", (&mut disk as &mut dyn Store).describe(), &*disk)
    }
}
