//! Default methods, and reaching the points of a generic type.

use hookpoint::{extensible, extension, extension_fn};

use crate::support::{finish, log, logged, point, scope};

mod library {
    use hookpoint::extensible;

    #[extensible(module = "library")]
    pub trait Storage: Send + Sync {
        fn read(&self, name: &str) -> Result<String, String>;

        #[extensible(view(size: &usize = &self.size()))]
        fn exists(&self, name: &str) -> Result<bool, String> {
            Ok(self.read(name).is_ok())
        }

        fn size(&self) -> usize {
            5
        }
    }

    /// Not dyn-compatible.
    #[extensible]
    pub trait Summary<Unit: Default>: Iterator + Sized {
        const EXTRA: usize;
        type Label;

        #[extensible]
        fn total(self, from: usize) -> usize {
            self.count() + from + Self::EXTRA
        }

        #[extensible]
        async fn first(&mut self) -> Result<(Self::Item, Unit), String> {
            Ok((self.next().ok_or("empty")?, Unit::default()))
        }

        #[cfg(false)]
        #[extensible]
        fn absent(&self) {}
    }

    pub struct Service<S>(pub S);

    #[extensible]
    impl<S: Storage> Service<S> {
        #[extensible]
        pub fn size(&self, extra: usize) -> usize {
            self.0.size() + extra
        }
    }

    pub struct Either<T>(pub T);

    #[extensible]
    impl<T> Either<Vec<T>> {
        #[extensible]
        pub fn count(&self) -> usize {
            self.0.len()
        }
    }

    #[extensible]
    impl<T> Either<Option<T>> {
        #[extensible]
        pub fn count(&self) -> usize {
            self.0.iter().count()
        }
    }
}

use library::{Storage, Storage as Renamed, Summary};

struct Disk;
struct Overriding;

impl Storage for Disk {
    fn read(&self, name: &str) -> Result<String, String> {
        Ok(name.into())
    }
}

impl Storage for Overriding {
    fn read(&self, _: &str) -> Result<String, String> {
        Err(String::new())
    }

    fn exists(&self, _: &str) -> Result<bool, String> {
        Ok(false)
    }
}

#[extension(start = Storage::exists, guard)]
fn no_dots(name: &str) -> Result<(), String> {
    if name.starts_with('.') { Err("hidden".into()) } else { Ok(()) }
}

#[extension(start = Renamed::exists)]
fn sized(size: usize) {
    log(size);
}

#[test]
fn a_default_method_fires_for_every_type_that_keeps_it() {
    let all: [&dyn Storage; 2] = [&Disk, &Overriding];
    assert_eq!(all.map(|storage| storage.exists(".a")), [Err("hidden".into()), Ok(false)]);
    assert_eq!(logged(), ["5"]);
    assert_eq!(Disk.exists("a"), Ok(true));
    assert_eq!(point("library::Storage::exists").arguments().collect::<Vec<_>>(), ["name", "size"]);
}

impl Summary<u8> for std::ops::Range<u8> {
    const EXTRA: usize = 100;
    type Label = ();
}

#[test]
fn a_trait_need_not_be_dyn_compatible() {
    let scope = scope([
        extension_fn!(start = library::Summary::total, |from: &mut usize| *from *= 2),
        extension_fn!(end = Summary::first, |error: Option<&String>| log(error.is_some())),
    ]);
    assert_eq!(scope.run(|| (0..3).total(10)), 123);
    assert_eq!(finish(scope.attach((4..5).first())), Ok((4, 0)));
    assert_eq!(logged(), ["false"]);
}

#[extensible]
trait Private {
    #[extensible]
    fn answer() -> u8 {
        1
    }
}

impl Private for Disk {}

#[test]
fn a_path_reaches_a_generic_type_through_its_module_and_a_private_trait() {
    let scope = scope([
        extension_fn!(start = library::Service::size, |extra: &mut usize| *extra += 1),
        extension_fn!(end = library::Service::<Disk>::size, |result: &mut usize| *result *= 2),
        extension_fn!(end = library::Either::<Vec<u8>>::count, |result: &mut usize| *result += 1),
        extension_fn!(end = Private::answer, |result: &mut u8| *result += 1),
    ]);
    assert_eq!(scope.run(|| (library::Service(Overriding).size(1), Disk::answer())), (14, 2));
    assert_eq!(scope.run(|| (library::Either(vec![()]).count(), library::Either(Some(())).count())), (2, 1));
}
