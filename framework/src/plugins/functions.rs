//! The host's functions, which plugins call.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::nearest;
#[cfg(feature = "schemas")]
use crate::plugins::base::SchemaFn;

/// How deeply calls from the host to a plugin and back may nest. Each level uses the host's stack.
const DEEPEST: u32 = 16;

thread_local! {
    /// How many of the host's functions are running on this thread.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// A function's result, or the text of the exception that the plugin gets.
pub(super) type Outcome = Result<Value, String>;

/// A host function that plugins can call, with its documentation and types. Pass it to [`Builder::add_function`].
///
/// ```
/// use hookpoint::plugins::Function;
///
/// let slugify = Function::new(|title: String| Ok::<_, String>(title.to_lowercase().replace(' ', "-")));
/// let builder = hookpoint::Plugins::builder().add_function("slugify", slugify.doc("Makes a title fit a URL."));
/// ```
///
/// [`Builder::add_function`]: super::Builder::add_function
#[must_use]
pub struct Function<A, R> {
    pub(super) erased: Erased,
    types: PhantomData<fn(A) -> R>,
}

pub(super) struct Erased {
    body: Box<dyn Fn(Value) -> Result<Begun, String> + Send + Sync>,
    pub doc: String,
    is_untimed: bool,
    /// The schemas of the function's argument and result.
    #[cfg(feature = "schemas")]
    pub schemas: Option<[SchemaFn; 2]>,
}

enum Begun {
    Done(Value),
    Waits(Pin<Box<dyn Future<Output = Outcome> + Send>>),
}

impl<A: DeserializeOwned, R: Serialize> Function<A, R> {
    /// Wraps a closure, as [`Builder::function`](super::Builder::function) does.
    pub fn new<E: Display>(function: impl Fn(A) -> Result<R, E> + Send + Sync + 'static) -> Self {
        Self::of(move |argument| encode(function(decode(argument)?)).map(Begun::Done))
    }

    /// Wraps an async closure, as [`Builder::async_function`](super::Builder::async_function) does.
    pub fn new_async<E: Display, F: Future<Output = Result<R, E>> + Send + 'static>(
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self {
        Self::of(move |argument| {
            let future = function(decode(argument)?);
            Ok(Begun::Waits(Box::pin(async { encode(future.await) })))
        })
    }

    fn of(body: impl Fn(Value) -> Result<Begun, String> + Send + Sync + 'static) -> Self {
        let erased = Erased {
            body: Box::new(body),
            doc: String::new(),
            is_untimed: false,
            #[cfg(feature = "schemas")]
            schemas: None,
        };
        Self { erased, types: PhantomData }
    }

    /// Sets the function's documentation in the [SDK](super::Plugins::write_sdk).
    pub fn doc(mut self, text: impl Into<String>) -> Self {
        self.erased.doc = text.into();
        self
    }

    /// Excludes the time spent waiting for this async function from the plugin's time limit. Use it for a function that
    /// waits for the user, for instance.
    ///
    /// A sync point still gives up at the limit, since it blocks the thread that the function may need.
    pub fn untimed(mut self) -> Self {
        self.erased.is_untimed = true;
        self
    }

    /// Gives the function's argument and result their types in the SDK, instead of `Any`. This needs the feature
    /// `schemas`.
    #[cfg(feature = "schemas")]
    pub fn typed(mut self) -> Self
    where
        A: schemars::JsonSchema,
        R: schemars::JsonSchema,
    {
        use schemars::SchemaGenerator;
        self.erased.schemas = Some([SchemaGenerator::subschema_for::<A>, SchemaGenerator::subschema_for::<R>]);
        self
    }
}

impl<A, R> fmt::Debug for Function<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("doc", &self.erased.doc).finish_non_exhaustive()
    }
}

fn decode<A: DeserializeOwned>(argument: Value) -> Result<A, String> {
    A::deserialize(argument).map_err(|error| format!("the argument is of the wrong type: {error}"))
}

fn encode(result: Result<impl Serialize, impl Display>) -> Outcome {
    let value = result.map_err(|error| error.to_string())?;
    let encoded = crate::plugins::base::finite::check(&value).and_then(|()| serde_json::to_value(value));
    encoded.map_err(|error| format!("the result has no JSON form: {error}"))
}

/// Whether this thread is inside a host function, which means that some plugin is waiting for it.
pub(super) fn is_running() -> bool {
    DEPTH.get() > 0
}

/// Runs a function's code. A panic must not unwind through a plugin, so it becomes an error.
fn enter<T>(code: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let depth = DEPTH.get();
    if depth >= DEEPEST {
        return Err(format!("calls between plugins and the host nest more than {DEEPEST} deep"));
    }
    DEPTH.set(depth + 1);
    let outcome = catch_unwind(AssertUnwindSafe(code));
    DEPTH.set(depth);
    outcome.unwrap_or_else(|_| Err("the host's function panicked".to_owned()))
}

/// All of a host's functions, by name.
#[derive(Default)]
pub(super) struct Functions(pub BTreeMap<String, Erased>);

/// The state of a host function once it has been called: finished, or waiting to be polled.
pub(super) enum Called {
    Done(Outcome),
    Waits(Waiting),
}

impl Functions {
    pub fn call(&self, name: &str, argument: Value) -> Called {
        let Some(function) = self.0.get(name) else { return Called::Done(Err(self.unknown(name))) };
        match enter(|| (function.body)(argument)) {
            Ok(Begun::Done(value)) => Called::Done(Ok(value)),
            Ok(Begun::Waits(future)) => Called::Waits(Waiting { future, is_untimed: function.is_untimed }),
            Err(error) => Called::Done(Err(error)),
        }
    }

    pub fn unknown(&self, name: &str) -> String {
        format!("the host has no function `{name}`{}", nearest(name, self.0.keys().map(String::as_str)))
    }
}

/// A call of an async function.
pub(super) struct Waiting {
    future: Pin<Box<dyn Future<Output = Outcome> + Send>>,
    pub is_untimed: bool,
}

impl Future for Waiting {
    type Output = Outcome;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Outcome> {
        enter(|| Ok(self.future.as_mut().poll(cx))).unwrap_or_else(|error| Poll::Ready(Err(error)))
    }
}
