use crate::support::log;

#[derive(Clone)]
struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        log(self.0);
    }
}

same_as_plain! {
    parameters,
    hooks: [now, later, in_place, Pair::in_place, temporaries, Pair::by_value, Pair::awaited],

    use super::super::Noisy;
    use crate::support::{finish, log, logged, pause};

    struct Pair(Noisy, #[allow(dead_code)] Noisy);

    #[extensible]
    #[allow(clippy::toplevel_ref_arg)]
    fn now(_: Noisy, _unused: Noisy, (a, _): (Noisy, Noisy), ref by_ref: Noisy, Pair(_, _b): Pair, mut moved: Noisy) {
        let _local = Noisy("local");
        moved.0 = "moved";
        drop(moved);
        log(format!("body {} {}", a.0, by_ref.0));
    }
    #[extensible]
    async fn later(_: Noisy, _unused: Noisy, (_, a): (Noisy, Noisy), [_, _b, ..]: [Noisy; 3]) {
        let _local = Noisy("local");
        pause().await;
        log(format!("body {}", a.0));
    }
    #[extensible]
    async fn in_place(first: Noisy, second: Noisy, moved: Noisy, maybe: Noisy, generic: impl Sized, pair: Pair) -> usize {
        let _local = Noisy("local");
        log(second.0);
        let _ = &generic;
        drop(moved);
        pause().await;
        if first.0 == "1" {
            drop(maybe);
        }
        drop(pair.0);
        Noisy("temporary").0.len()
    }
    #[extensible]
    fn temporaries(_parameter: Noisy) -> usize {
        let _local = Noisy("local");
        Noisy("temporary").0.len()
    }
    #[extensible]
    impl Pair {
        #[extensible]
        fn by_value(self, _: Noisy, _last: Noisy) {
            log(format!("body {}", self.0.0));
        }
        #[extensible]
        async fn in_place(self, first: Noisy, second: Noisy) {
            pause().await;
            log(format!("body {} {} {}", first.0, self.0.0, second.0));
        }
        #[extensible]
        async fn awaited(self, _last: Noisy) {
            pause().await;
            log(format!("body {}", self.0.0));
        }
    }

    pub fn observe() -> Vec<String> {
        let pair = || Pair(Noisy("left"), Noisy("right"));
        let later = || later(Noisy("1"), Noisy("2"), (Noisy("3"), Noisy("4")), [Noisy("5"), Noisy("6"), Noisy("7")]);
        now(Noisy("1"), Noisy("2"), (Noisy("3"), Noisy("4")), Noisy("5"), pair(), Noisy("6"));
        finish(later());
        drop(later());
        crate::support::abandon(later());
        for first in ["0", "1"] {
            let in_place = || in_place(Noisy(first), Noisy("2"), Noisy("3"), Noisy("4"), Noisy("5"), pair());
            finish(in_place());
            drop(in_place());
            crate::support::abandon(in_place());
        }
        finish(pair().in_place(Noisy("1"), Noisy("2")));
        crate::support::abandon(pair().in_place(Noisy("1"), Noisy("2")));
        temporaries(Noisy("parameter"));
        pair().by_value(Noisy("1"), Noisy("2"));
        finish(pair().awaited(Noisy("1")));
        logged()
    }
}
