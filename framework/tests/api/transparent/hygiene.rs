same_as_plain! {
    names,
    hooks: [clash, r#loop, counter, factorial, conditional, Build::conditional, inner_attribute],

    #[extensible]
    fn clash(__run: u8, __result: u8, run: u8, arg3: u8, (self_, _): (u8, u8)) -> u8 {
        let (__returns, __frame, __argument0, __handed1, __active) = (1, 2, 3, 4, 5);
        'call: { 'result: { if run == 0 { break 'result } else { break 'call } } }
        __run + __result + run + arg3 + self_ + __returns + __frame + __argument0 + __handed1 + __active
    }
    #[extensible]
    fn r#loop(r#type: u8, _x: u8, x: u8) -> u8 {
        r#type + x
    }
    #[extensible]
    fn counter<T>() -> usize {
        // One for all instantiations, and for the idle and the hooked path.
        static CALLS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        CALLS.fetch_add(size_of::<T>(), std::sync::atomic::Ordering::Relaxed)
    }
    #[extensible]
    fn factorial(n: u64) -> u64 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }
    #[extensible]
    fn conditional(#[cfg(false)] absent: NoSuchType, #[cfg(true)] present: u8, #[cfg(not(test))] x: u16, #[cfg(test)] x: u8) -> u8 {
        present + x
    }

    struct Build;

    #[extensible]
    impl Build {
        #[cfg(false)]
        #[extensible]
        fn conditional(&self, _: NoSuchType) {}
        #[cfg(true)]
        #[extensible]
        fn conditional(&self, #[cfg(false)] absent: NoSuchType, #[allow(unused_variables)] unused: u8) -> u8 {
            3
        }
    }
    #[extensible]
    fn inner_attribute(unused: u8) {
        #![allow(unused_variables)]
    }

    pub fn observe() -> String {
        let before = counter::<u8>();
        counter::<u16>();
        inner_attribute(0);
        let calls = counter::<u8>() - before;
        format!("{:?}", (clash(1, 2, 3, 4, (5, 6)), r#loop(1, 2, 3), calls, factorial(5), conditional(1, 2), Build.conditional(0)))
    }
}

/// Functions put together from fragments, each with the hygiene of a different place.
mod from_macro_rules {
    use hookpoint::{extensible, extension};

    macro_rules! function {
        ($vis:vis $name:ident($($argument:ident: $ty:ty),*) -> $result:ty $body:block) => {
            #[extensible]
            $vis fn $name(x: u8, $($argument: $ty),*) -> $result {
                let inner: $result = $body;
                inner + x
            }
        };
    }

    macro_rules! method {
        ($owner:ty, $name:ident(&mut $this:ident, $pattern:pat) $body:block) => {
            #[extensible]
            impl $owner {
                #[extensible]
                fn $name(&mut $this, $pattern: u8) -> u8 $body
            }
        };
    }

    macro_rules! adder {
        ($point:path, $name:ident: $ty:ty) => {
            #[extension(start = $point)]
            fn add_one($name: $ty) {
                *$name += 1;
            }
        };
    }

    struct Total(u8);

    function!(pub(super) scaled(x: u8, text: &str) -> u8 { x * text.len() as u8 });
    method!(Total, add(&mut self, mut by) { by *= 2; std::convert::identity(self).0 + by });
    adder!(Total::add, by: &mut u8);

    #[extension(start = scaled)]
    fn lengthen(text: &mut std::borrow::Cow<str>) {
        text.to_mut().push('!');
    }

    #[test]
    fn they_work_and_take_extensions() {
        assert_eq!(scaled(1, 10, "ab"), 31);
        assert_eq!(Total(1).add(2), 7);
    }
}

mod conditional_attribute {
    struct Cart;

    #[cfg_attr(test, hookpoint::extensible)]
    impl Cart {
        #[cfg_attr(test, hookpoint::extensible(name = "on"))]
        fn first(&self) {}
        #[cfg_attr(not(test), hookpoint::extensible)]
        fn off(&self) {}
        #[cfg_attr(test, inline, cfg_attr(all(), cfg_attr(not(any()), extensible)))]
        fn nested(&self) {}
        #[cfg_attr(test, cfg_attr(any(), extensible))]
        fn nested_off(&self) {}
    }

    #[test]
    fn cfg_attr_decides_which_methods_are_points() {
        Cart.first();
        Cart.off();
        Cart.nested();
        Cart.nested_off();
        let points = hookpoint::points().filter(|point| point.matches("*::conditional_attribute::*"));
        assert_eq!(points.map(|point| point.signature()).collect::<Vec<_>>(), ["fn nested(&self)", "fn first(&self)"]);
    }
}
