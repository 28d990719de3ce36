//! Async points and async extensions.

use std::borrow::Cow;
use std::cell::Cell;
use std::error::Error;
use std::rc::Rc;

use hookpoint::{Start, extensible, extension};

use crate::support::{finish, pause};

#[derive(Default)]
struct Cart {
    items: Vec<String>,
    log: Vec<String>,
    /// Makes the cart `Send` but not `Sync`.
    reads: Cell<u32>,
}

#[extensible]
impl Cart {
    #[extensible]
    async fn add(&mut self, item: String, note: &str) -> Result<usize, String> {
        pause().await;
        self.items.push(format!("{item} ({note})"));
        Ok(self.items.len())
    }

    #[extensible]
    async fn count(&mut self) -> usize {
        pause().await;
        self.items.len() + self.reads.get() as usize
    }
}

#[extension(start = Cart::add, order = 10)]
fn trim(item: &mut String) {
    *item = item.trim().to_owned();
}

#[extension(start = Cart::add, order = 20)]
async fn annotate(note: &mut Cow<'_, str>, item: &str) -> Result<Start<usize>, String> {
    pause().await;
    note.to_mut().push('!');
    Ok(if item == "air" || item == "sword" { Start::Return(0) } else { Start::Continue })
}

#[extension(start = Cart::add, guard)]
async fn no_weapons(item: &str) -> Result<(), String> {
    pause().await;
    if item == "sword" { Err("banned".into()) } else { Ok(()) }
}

#[extension(end = Cart::add)]
async fn audit(this: &mut Cart, item: &str, result: &Result<usize, String>) {
    pause().await;
    this.log.push(format!("{item}: {result:?}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn sync_and_async_extensions_run_in_turn_in_a_spawned_task() {
    let task = tokio::spawn(async {
        let mut cart = Cart::default();
        let results = [
            cart.add(" tea ".into(), "hot").await,
            cart.add("air".into(), "").await,
            cart.add(" sword".into(), "").await,
        ];
        assert_eq!(cart.count().await, 1);
        (cart, results)
    });

    let (cart, results) = task.await.unwrap();
    assert_eq!(results, [Ok(1), Ok(0), Err("banned".into())]);
    assert_eq!(cart.items, ["tea (hot!)"]);
    assert_eq!(cart.log, ["tea: Ok(1)", "air: Ok(0)", r#"sword: Err("banned")"#]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_function_whose_error_is_not_send_can_be_spawned() {
    #[extensible]
    async fn number(text: &str) -> Result<u32, Box<dyn Error>> {
        pause().await;
        Ok(text.parse()?)
    }
    #[extension(start = number)]
    fn words(text: &str) -> Result<Start<u32>, Box<dyn Error>> {
        Ok(if text == "one" { Start::Return(1) } else { Start::Continue })
    }
    #[extension(start = number, guard)]
    async fn not_empty(text: &str) -> Result<(), Box<dyn Error>> {
        pause().await;
        if text.is_empty() { Err("empty".into()) } else { Ok(()) }
    }
    #[extension(end = number)]
    fn double(result: &mut Result<u32, Box<dyn Error>>) {
        result.iter_mut().for_each(|number| *number *= 2);
    }

    let spawn = |text: &'static str| tokio::spawn(async move { number(text).await.map_err(|error| error.to_string()) });
    assert_eq!(spawn("21").await.unwrap(), Ok(42));
    assert_eq!(spawn("one").await.unwrap(), Ok(2));
    assert_eq!(spawn("").await.unwrap(), Err("empty".into()));
}

#[test]
fn a_future_stays_send_when_no_part_of_its_result_is() {
    #[extensible]
    async fn local(value: u8) -> Rc<u8> {
        pause().await;
        Rc::new(value)
    }
    #[extension(start = local)]
    fn zero(value: u8) -> Start<Rc<u8>> {
        if value == 0 { Start::Return(Rc::new(9)) } else { Start::Continue }
    }
    fn send<T: Send>(future: T) -> T {
        future
    }

    assert_eq!((*finish(send(local(0))), *finish(send(local(1)))), (9, 1));
}

#[test]
fn nested_points_grow_the_future_linearly() {
    macro_rules! layers {
        ($($outer:ident -> $inner:ident),*) => {{
            $(#[extensible]
            async fn $outer(value: u64, text: &str) -> Result<u64, String> {
                $inner(value + 1, text).await
            })*
            [$(size_of_val(&$outer(0, ""))),*]
        }};
    }
    async fn leaf(value: u64, _: &str) -> Result<u64, String> {
        let buffer = [1u8; 1024];
        pause().await;
        Ok(value + u64::from(buffer[0]))
    }

    let sizes =
        layers!(a -> leaf, b -> a, c -> b, d -> c, e -> d, f -> e, g -> f, h -> g, i -> h, j -> i, k -> j, l -> k);
    let layer = sizes[1] - sizes[0];
    assert!(layer < 512 && sizes.windows(2).all(|pair| pair[1] - pair[0] == layer), "{sizes:?}");
}

#[test]
fn the_future_holds_a_large_argument_three_times_at_most() {
    #[extensible]
    async fn last_byte(bytes: [u8; 4096]) -> u8 {
        pause().await;
        bytes[4095]
    }

    let future = last_byte([7; 4096]);
    assert_eq!(size_of_val(&future) / 4096, 3);
    assert_eq!(finish(future), 7);
}
