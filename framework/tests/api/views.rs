//! Views, by bound and by option, and replacing a slice or a path.

use std::borrow::{Borrow, Cow};
use std::cell::Cell;
use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use hookpoint::{Start, extensible, extension, extension_fn};

use crate::support::{finish, log, logged, pause, point, scope};

#[extensible(module = "views")]
fn by_bound<K, V: Debug + Display, Q>(
    path: impl AsRef<Path>,
    key: K,
    value: &V,
    tag: &mut impl Debug,
    query: &Q,
    _plain: impl Sized,
) where
    K: Borrow<str>,
    Q: AsRef<[u8]> + ?Sized,
{
    let _ = (path, key, value, tag, query);
}

#[extension(start = by_bound)]
fn reads_all(path: &Path, key: &str, value: &dyn Display, tag: &dyn Debug, query: &[u8]) {
    log(format!("{} {key} {value:>3} {tag:?} {query:?}", path.display()));
}

#[test]
fn a_bound_shows_a_generic_argument() {
    by_bound("a/b", String::from("k"), &7, &mut Some(1), "q", ());
    assert_eq!(logged(), ["a/b k   7 Some(1) [113]"]);
    assert_eq!(point("views::by_bound").arguments().collect::<Vec<_>>(), ["path", "key", "value", "tag", "query"]);
}

#[extensible(module = "views")]
async fn later(path: impl AsRef<Path>, id: impl Debug, cell: impl Borrow<Cell<u8>>) -> usize {
    let length = path.as_ref().as_os_str().len() + usize::from(cell.borrow().get());
    pause().await;
    drop(id);
    length
}

#[extension(start = later)]
async fn waits(path: &Path, id: &(dyn Debug + Sync)) {
    pause().await;
    log(format!("{} {id:?} {id:#?}", path.display()));
}

#[test]
fn views_by_bound_leave_a_future_send() {
    fn send<F: Send>(future: F) -> F {
        future
    }
    assert_eq!(finish(send(later(PathBuf::from("ab"), Cell::new(1), Cell::new(2)))), 4);
    assert_eq!(logged(), ["ab Cell { value: 1 } Cell {\n    value: 1,\n}"]);
    assert_eq!(point("views::later").arguments().collect::<Vec<_>>(), ["path", "id"]);
}

mod not_the_standard_one {
    pub trait Debug {}
    impl Debug for () {}

    #[hookpoint::extensible(module = "views")]
    pub fn lookalike(_value: impl Debug) -> u8 {
        1
    }
}

#[extensible(module = "views", hide(password))]
fn login(password: impl AsRef<str>) -> usize {
    password.as_ref().len()
}

#[test]
fn hide_outranks_a_bound_and_a_trait_of_the_same_name_does_no_harm() {
    assert_eq!((login("pw"), point("views::login").arguments().count()), (2, 0));
    assert_eq!(not_the_standard_one::lookalike(()), 1);
}

#[derive(Clone)]
struct Store {
    limit: usize,
    items: Vec<String>,
}

fn counted(length: usize) -> usize {
    log("worked out");
    length
}

#[extensible(module = "views", view(limit: &usize = &self.limit))]
impl Store {
    #[extensible]
    fn new(limit: usize) -> Self {
        Self { limit, items: Vec::new() }
    }

    #[extensible(view(length: &usize = &counted(item.len())), view(label: &str = &format!("{note}:{item}")))]
    fn add(&mut self, item: String, note: &str) -> Result<usize, String> {
        self.items.push(item + note);
        Ok(self.items.len())
    }

    #[extensible(view(keys: &usize = &keys.len()))]
    async fn extend<T: ToString>(&mut self, keys: Vec<T>, suffix: String) -> Result<usize, String> {
        self.items.extend(keys.iter().map(|key| key.to_string() + &suffix));
        Ok(self.items.len())
    }

    #[extensible]
    fn into_items(self) -> Vec<String> {
        self.items
    }
}

#[test]
fn a_view_runs_only_for_an_extension_that_asks() {
    let mut store = Store::new(3);
    let other = extension_fn!(start = Store::add, |limit: usize, label: &str| log(format!("{limit} {label}")));
    assert_eq!(scope([other]).run(|| store.add("tea".into(), "hot")), Ok(1));
    assert_eq!(logged(), ["3 hot:tea"]);
    let last = extension_fn!(start = Store::into_items, |limit: usize, this: &Store| log(limit + this.items.len()));
    assert_eq!(scope([last]).run(|| store.into_items()), ["teahot"]);
    assert_eq!(logged(), ["4"]);
}

#[test]
fn a_guard_judges_a_view_of_the_final_arguments_even_after_an_early_return() {
    let scope = scope([
        extension_fn!(start = Store::add, order = 1, |length: usize| log(length)),
        extension_fn!(start = Store::add, order = 2, || Start::Return(Ok(99))),
        extension_fn!(start = Store::add, order = 3, |item: &mut String, this: &mut Store| {
            item.push('!');
            this.limit += 1;
        }),
        extension_fn!(start = Store::add, guard, |length: usize, limit: usize, item: &str, this: &Store| {
            if length > limit { Err(format!("{item} is over {}", this.limit)) } else { Ok(()) }
        }),
        extension_fn!(end = Store::add, |this: &mut Store| this.limit -= 1),
    ]);
    let mut store = Store::new(3);
    assert_eq!(scope.run(|| store.add("tea".into(), "")), Ok(99));
    assert_eq!(logged(), ["worked out", "3", "worked out"]);
    assert_eq!(scope.run(|| store.add("milk".into(), "")), Err("milk! is over 4".into()));
}

#[test]
fn a_view_takes_the_name_of_a_hidden_argument_on_an_async_point() {
    let scope = scope([
        extension_fn!(start = Store::extend, order = 1, async |keys: usize| if keys == 0 {
            Start::Return(Ok(99))
        } else {
            Start::Continue
        }),
        extension_fn!(start = Store::extend, order = 2, async |this: &mut Store| this.limit += 1),
        extension_fn!(start = Store::extend, guard, async |keys: usize, limit: usize| {
            pause().await;
            if keys > limit { Err("too many".to_owned()) } else { Ok(()) }
        }),
    ]);
    let extend = |keys: &[u8]| finish(scope.attach(Store::new(1).extend(keys.to_vec(), String::new())));
    assert_eq!([extend(&[]), extend(&[1, 2]), extend(&[1, 2, 3])], [Ok(99), Ok(2), Err("too many".into())]);
}

#[cfg(feature = "dynamic")]
#[test]
fn an_extension_that_sees_json_reads_a_view_and_changes_what_it_read() {
    use hookpoint::dynamic;
    let pad = dynamic::start("views::Store::add").asks(["length", "item"]).build(|view| {
        view.set("item", format!("{}{}", view.get("item").unwrap().as_str().unwrap(), view.get("length").unwrap()));
        Ok(())
    });
    let mut store = Store::new(3);
    scope([pad.unwrap()]).run(|| store.add("tea".into(), "")).unwrap();
    assert_eq!(store.items, ["tea3"]);
    assert!(dynamic::end("views::by_bound").asks(["value"]).build(|_| Ok(())).is_err());
}

struct Unique;

#[extensible(module = "views")]
fn copy(from: &Path, bytes: &[u8], unique: &[Unique]) -> String {
    format!("{} {bytes:?} {}", from.display(), unique.len())
}

#[test]
fn a_path_or_a_slice_is_replaced_through_a_cow() {
    let replace =
        extension_fn!(start = copy, |from: &mut Cow<'_, Path>, bytes: &mut Cow<'_, [u8]>, unique: &[Unique]| {
            *from = Path::new("root").join(&from).into();
            bytes.to_mut().push(unique.len() as u8);
        });
    let end = extension_fn!(end = copy, |from: &Path| log(from.display()));
    assert_eq!(
        scope([replace, end]).run(|| copy(Path::new("a"), &[7], &[Unique])),
        format!("root{}a [7, 1] 1", std::path::MAIN_SEPARATOR)
    );
    assert_eq!(logged(), [format!("root{}a", std::path::MAIN_SEPARATOR)]);

    #[cfg(feature = "dynamic")]
    {
        let set = hookpoint::dynamic::start("views::copy").build(|view| {
            view.set("from", "b");
            view.set("bytes", [1, 2]);
            Ok(())
        });
        assert_eq!(scope([set.unwrap()]).run(|| copy(Path::new("a"), &[], &[])), "b [1, 2] 0");
    }
}
