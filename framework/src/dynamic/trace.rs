//! What each extension did to each call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::values::{Asked, Values};
use super::{Builder, Effect, Value};
use crate::chain::{Action, Entry, Site};
use crate::dispatch::Frame;
use crate::stopwatch::Stopwatch;
use crate::{AttachError, Call, Extension, ExtensionInfo, Phase, Tier};

pub(crate) type Tracer = Arc<dyn Fn(&Step<'_>) + Send + Sync>;

/// Calls `report` after each run of an extension on the points that `pattern` names.
///
/// [Register](Extension::register) the returned value, or add it to a scope, to turn the trace on. The trace serialises
/// every argument and result before and after each extension, so it is slow, and it reveals any secret that they hold.
///
/// ```
/// use hookpoint::{dynamic, extensible, extension};
///
/// #[extensible(module = "shop")]
/// fn shipping(grams: u32) -> u32 {
///     300 + grams / 10
/// }
///
/// #[extension(start = shipping)]
/// fn packaging(grams: &mut u32) {
///     *grams += 50;
/// }
///
/// let _trace = dynamic::trace("shop::*", |step| eprintln!("{step}"))?.register();
/// shipping(100); // #1 shop::shipping start 50 packaging (1.2µs) grams: 100 -> 150
/// # Ok::<(), hookpoint::AttachError>(())
/// ```
///
/// # Errors
///
/// Fails if the pattern matches no point, or is a key that several points share.
#[track_caller]
pub fn trace(
    pattern: impl Into<String>,
    report: impl Fn(&Step<'_>) + Send + Sync + 'static,
) -> Result<Extension, AttachError> {
    let tracer: Tracer = Arc::new(report);
    Builder::new(pattern.into(), Phase::Start).name("").attach(|_| Action::Trace(Arc::clone(&tracer)))
}

/// A report on one run of one extension, from [`trace`]. It displays as one line, with long values cut short.
#[derive(Debug)]
pub struct Step<'a> {
    call: u64,
    key: &'static str,
    extension: &'a ExtensionInfo,
    elapsed: Option<Duration>,
    effect: Effect,
    changes: Vec<Change<'a>>,
}

impl<'a> Step<'a> {
    pub(crate) fn of_wrapper(call: u64, site: &Site, entry: &'a Entry, began: Stopwatch, has_used_next: bool) -> Self {
        let effect = if has_used_next { Effect::Continued } else { Effect::Returned };
        Self { call, key: site.key(), extension: &entry.info, elapsed: began.elapsed(), effect, changes: Vec::new() }
    }
}

impl Step<'_> {
    /// A number that the steps of one call share, and no other call has.
    pub fn call_number(&self) -> u64 {
        self.call
    }

    /// The point's key.
    pub fn key(&self) -> &'static str {
        self.key
    }

    /// The extension that ran.
    pub fn extension(&self) -> &ExtensionInfo {
        self.extension
    }

    /// How long the extension took, including any waiting. A wrapper's time includes the body's.
    ///
    /// It is zero on `wasm32-unknown-unknown`, which has no clock. The displayed line then shows no time.
    pub fn elapsed(&self) -> Duration {
        self.elapsed.unwrap_or_default()
    }

    /// The extension's effect on the call, such as returning early, failing it or asking for a retry.
    pub fn effect(&self) -> Effect {
        self.effect
    }

    /// The values whose JSON the extension changed.
    ///
    /// A change to a type without `Serialize` cannot be seen, and the list is always empty for a wrapper.
    pub fn changes(&self) -> &[Change<'_>] {
        &self.changes
    }
}

/// A value that an extension changed.
#[derive(Debug)]
pub struct Change<'a> {
    name: &'static str,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
}

impl Change<'_> {
    /// The value's name: that of an argument, or `this`, `result` or `error`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The value before the extension ran, or `None` if there was none, as for the result at start.
    pub fn before(&self) -> Option<&Value> {
        self.before
    }

    /// The value after the extension ran, or `None` if there is none, as for a result that became an error.
    pub fn after(&self) -> Option<&Value> {
        self.after
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, key, extension: ExtensionInfo { phase, order, name, tier, file, .. }, elapsed, .. } = self;
        write!(f, "#{call} {key} {phase} {order} {}", name.escape_debug())?;
        // The file of a plugin's extension begins with the plugin's name.
        if let (Tier::User | Tier::Project, Some((plugin, _))) = (tier, file.split_once('/')) {
            write!(f, " [{}]", plugin.escape_debug())?;
        }
        if let Some(elapsed) = elapsed {
            write!(f, " ({elapsed:.1?})")?;
        }
        f.write_str(match self.effect {
            Effect::Continued => "",
            Effect::Returned => " returned early",
            Effect::Failed => " failed the call",
            Effect::Retried => " asked for a retry",
            Effect::Panicked => " panicked",
        })?;
        self.changes
            .iter()
            .enumerate()
            .try_for_each(|(index, change)| write!(f, "{} {change}", if index == 0 { "" } else { ";" }))
    }
}

/// How many characters of a value are displayed, and how many of those lead up to the difference.
const SHOWN: usize = 120;
const LEAD: usize = 24;

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |value: Option<&Value>| value.map_or_else(|| "none".to_owned(), Value::to_string);
        let (before, after) = (text(self.before), text(self.after));
        let is_short = before.len().max(after.len()) <= SHOWN;
        let common = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count();
        let from = if is_short { 0 } else { common.saturating_sub(LEAD) };
        let excerpt = |text: &str| {
            // JSON escapes the C0 control characters, but not those from U+007F on.
            let mut rest =
                text.chars().skip(from).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
            let shown: String = rest.by_ref().take(SHOWN).collect();
            format!("{}{shown}{}", if from > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
        };
        write!(f, "{}: {} -> {}", self.name, excerpt(&before), excerpt(&after))
    }
}

/// A traced call as it was when an extension began.
pub(crate) struct Before {
    values: Values,
    call: u64,
    began: Stopwatch,
}

#[derive(Clone, Copy)]
struct CallNumber(u64);

/// The number that the steps of this call share.
pub(crate) fn call_number(call: &mut Call) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if let Some(&CallNumber(number)) = call.get() {
        return number;
    }
    let number = NEXT.fetch_add(1, Relaxed);
    call.insert(CallNumber(number));
    number
}

impl Before {
    pub(crate) fn new(entry: &Entry, call: &mut Call, frame: &mut dyn Frame) -> Self {
        let (number, all) = (call_number(call), Asked::all_but_views(call.site.meta));
        // At start, a result is shown only as the change that one extension makes.
        let asked = if entry.info.phase == Phase::Start { all.without_result() } else { all };
        Self { values: Values::read(asked, entry.info.phase, call, frame), call: number, began: Stopwatch::start() }
    }

    pub(crate) fn finish(self, tracers: &[Tracer], entry: &Entry, call: &mut Call, frame: &mut dyn Frame) {
        let (elapsed, effect, phase) = (self.began.elapsed(), call.cursor.effect, entry.info.phase);
        let has_result = phase == Phase::End || matches!(effect, Effect::Returned | Effect::Failed);
        let all = Asked::all_but_views(call.site.meta);
        let asked = if has_result { all } else { all.without_result() };
        let (before, after) = (&self.values, Values::read(asked, phase, call, frame));
        let new = after.0.iter().filter(|(name, _)| before.get(name).is_none());
        let changes = before.0.iter().chain(new).map(|&(name, _)| Change {
            name,
            before: before.get(name),
            after: after.get(name),
        });
        let changes = changes.filter(|change| change.before != change.after).collect();
        let step = Step { call: self.call, key: call.key(), extension: &entry.info, elapsed, effect, changes };
        tracers.iter().for_each(|report| report(&step));
    }
}
