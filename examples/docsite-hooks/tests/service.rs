use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use docsite::{Config, Error, Page, Service, Storage};
use docsite_hooks::{Cache, Limiter, Memory, Permits, Transactions};
use hookpoint::{Install, Scope};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

const SECOND: Duration = Duration::from_secs(1);

fn memory(files: &[(&str, &str)]) -> Memory {
    let memory = Memory::default();
    memory.files().extend(files.iter().map(|&(path, text)| (path.into(), text.into())));
    memory
}

fn service<S: Storage>(storage: S, latency: Duration, hooks: impl Install) -> Arc<Service<S>> {
    Arc::new(Service::new(
        storage,
        Config { latency, is_public: true },
        Scope::builder().install(hooks).build().unwrap(),
    ))
}

fn page(text: &str) -> Result<Page, Error> {
    Ok(Page(format!("<p>{text}</p>")))
}

fn refused<T>(why: &str) -> Result<T, Error> {
    Err(Error::Refused(why.into()))
}

#[tokio::test]
async fn the_tree_reaches_a_generic_type_and_a_default_method() {
    let storage = memory(&[("drafts/a", "draft"), ("port", "80"), (".key", "1")]);
    let public = service(storage.clone(), Duration::ZERO, Cache::default());
    assert_eq!(public.render("drafts/a").await, refused("a draft"));
    assert_eq!(
        Service::new(storage.clone(), Config::default(), Scope::default()).render("drafts/a").await,
        page("draft")
    );
    assert_eq!((public.load("port"), public.load::<u8>(".key")), (Ok(80), refused("a secret")));
    assert_eq!((&storage as &dyn Storage).exists(Path::new("/port")), Ok(true));
    hookpoint::check().unwrap();
}

#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test(start_paused = true)]
async fn the_body_is_inside_the_span() {
    let output = Output::default();
    let writer = output.clone();
    tracing_subscriber::fmt().without_time().with_writer(move || writer.clone()).init();
    service(memory(&[("spanned", "")]), SECOND, Cache::default()).render("spanned").await.unwrap();
    let output = String::from_utf8(output.0.lock().unwrap().clone()).unwrap();
    assert!(output.contains(r#"render{path="spanned"}: docsite: rendered"#), "{output}");
}

#[tokio::test(start_paused = true)]
async fn a_slow_rendering_times_out_and_gives_back_its_permit() {
    let semaphore = Arc::new(Semaphore::new(1));
    let slow = service(memory(&[("a", "")]), 3_600 * SECOND, Permits(Arc::clone(&semaphore)));
    assert_eq!((slow.render("a").await, semaphore.available_permits()), (Err(Error::Timeout), 1));
}

#[tokio::test(start_paused = true)]
async fn two_permits_make_three_renderings_take_two_turns() {
    let (service, began) =
        (service(memory(&[("a", "")]), SECOND, Permits(Arc::new(Semaphore::new(2)))), Instant::now());
    let rendered = tokio::join!(service.render("a"), service.render("a"), service.render("a"));
    // The clock is tokio's paused one, which counts sleeps and not real time.
    assert_eq!((rendered.2, began.elapsed().as_secs()), (page(""), 2));
}

#[tokio::test(start_paused = true)]
async fn the_cache_answers_until_something_is_published() {
    let storage = memory(&[("a", "old"), ("index", "")]);
    let service = service(storage.clone(), SECOND, Cache::default());
    assert_eq!(service.render("a").await, page("old"));
    storage.write(Path::new("a"), "unseen").unwrap();
    assert_eq!(service.render(Path::new("a")).await, page("old"));
    service.publish("a", "new").await.unwrap();
    assert_eq!(service.render(String::from("a")).await, page("new"));
}

/// Panics where `Memory` would say that a file is missing.
struct Brittle(Memory);

impl Storage for Brittle {
    fn read(&self, path: &Path) -> Result<String, Error> {
        Ok(self.0.read(path).expect("on purpose"))
    }

    fn write(&self, path: &Path, text: &str) -> Result<(), Error> {
        self.0.write(path, text)
    }
}

#[tokio::test(start_paused = true)]
async fn a_transaction_rolls_back_on_an_error_a_panic_and_a_cancellation() {
    let storage = Memory::default();
    let plain = service(storage.clone(), 2 * SECOND, Transactions::on(storage.clone()));
    assert_eq!(plain.publish("a", "text").await, Err(Error::Missing));
    assert!(storage.files().is_empty());

    let brittle = service(Brittle(storage.clone()), SECOND, Transactions::on(storage.clone()));
    assert!(tokio::spawn(async move { brittle.publish("a", "text").await }).await.unwrap_err().is_panic());
    assert!(storage.files().is_empty());

    storage.write(Path::new("index"), "pages:").unwrap();
    assert!(timeout(SECOND, plain.publish("a", "text")).await.is_err());
    assert_eq!(storage.files().len(), 1);

    assert_eq!(plain.publish("a", "text").await, Ok(()));
    assert_eq!(Vec::from_iter(storage.files().values()), ["text", "pages: a"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_services_have_different_limits_on_any_task() {
    let services = [2, 5].map(|limit| service(memory(&[("a", "")]), Duration::ZERO, Limiter::new(limit)));
    let spawn = |service: &Arc<Service<Memory>>| {
        let service = Arc::clone(service);
        tokio::spawn(async move { service.render("a").await })
    };
    let mut allowed = Vec::new();
    for tasks in services.each_ref().map(|service| [service; 8].map(spawn)) {
        let mut count = 0;
        for task in tasks {
            count += usize::from(task.await.unwrap().is_ok());
        }
        allowed.push(count);
    }
    assert_eq!(allowed, [2, 5]);
}
