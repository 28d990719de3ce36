//! An `axum` handler and a `tower` service behind points, served on loopback by several threads.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use axum::routing::get;
use docsite::{Config, Service};
use docsite_hooks::Memory;
use hookpoint::{AsyncNext, Scope, extensible, extension};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

tokio::task_local!(static GREETING: &'static str);

#[extensible]
async fn show(State(site): State<Arc<Service<Memory>>>, name: Path<String>) -> Result<String, StatusCode> {
    let page = site.render(name.0).await.map_err(|_| StatusCode::NOT_FOUND)?;
    Ok(format!("{} {}", GREETING.get(), page.0))
}

#[extension(start = show, guard)]
async fn not_private(name: &Path<String>) -> Result<(), StatusCode> {
    tokio::task::yield_now().await;
    if name.0 == "private" { Err(StatusCode::FORBIDDEN) } else { Ok(()) }
}

#[extension(around = show)]
async fn greeting<R>(next: AsyncNext<'_, R>) -> R {
    GREETING.scope("hello", next).await
}

/// A layer's service. `call` is a sync point that returns a future, and `respond` an async one.
#[derive(Clone)]
struct Stamping<S> {
    inner: S,
    hooks: Scope,
}

#[extensible(scope = self.hooks)]
impl<S: tower::Service<Request, Response = Response, Future: Send> + Clone + Send + 'static> tower::Service<Request>
    for Stamping<S>
{
    type Response = Response;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    #[extensible]
    fn call(&mut self, request: Request) -> Self::Future {
        let response = self.inner.call(request);
        Box::pin(async {
            let response = response.await?;
            Ok(respond(response).await)
        })
    }
}

#[extensible]
async fn respond(response: Response) -> Response {
    response
}

#[extension(around = respond)]
async fn stamp(next: AsyncNext<'_, Response>) -> Response {
    let mut response = next.await;
    response.headers_mut().insert("x-stamp", HeaderValue::from_static("yes"));
    response
}

#[derive(Default)]
struct Redirects(AtomicU32);

#[extension]
impl Redirects {
    #[extension(start = crate::Stamping::call)]
    fn redirect(&self, request: &mut Request) {
        if request.uri() == "/old" {
            self.0.fetch_add(1, Relaxed);
            *request.uri_mut() = "/home".parse().unwrap();
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn requests_pass_through_the_extensions_of_both() {
    let (storage, redirects) = (Memory::default(), Arc::new(Redirects::default()));
    storage.files().insert("home".into(), "home".into());
    let site = Arc::new(Service::new(storage, Config::default(), Scope::default()));
    let inner = Router::new().route("/{name}", get(show)).with_state(site);
    let hooks = Scope::builder().install(Arc::clone(&redirects)).build().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, Router::new().fallback_service(Stamping { inner, hooks })).into_future());

    let cases = [
        ("home", "200", "hello <p>home</p>"),
        ("old", "200", "hello <p>home</p>"),
        ("private", "403", ""),
        ("gone", "404", ""),
    ];
    let clients = cases.repeat(10).into_iter().map(|(name, status, body)| {
        tokio::spawn(async move {
            let (mut stream, mut response) = (TcpStream::connect(address).await.unwrap(), String::new());
            stream
                .write_all(format!("GET /{name} HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n").as_bytes())
                .await
                .unwrap();
            stream.read_to_string(&mut response).await.unwrap();
            assert_eq!((&response[9..12], response.split_once("\r\n\r\n").unwrap().1), (status, body));
            assert!(response.contains("x-stamp: yes"));
        })
    });
    for client in Vec::from_iter(clients) {
        client.await.unwrap();
    }
    assert_eq!(redirects.0.load(Relaxed), 10);
}
