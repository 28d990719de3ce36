//! Binds an edit to the diff that was shown for approval.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use crate::builtin_tools::FileVersion;
use crate::tool::ToolContext;

/// What a change starts from. The same call gives the same diff from the same basis.
#[derive(PartialEq, Eq)]
pub(super) struct Basis {
    pub path: PathBuf,
    pub version: Option<FileVersion>,
}

impl Basis {
    /// Fails unless this is the basis of the diff that was shown, if one was.
    pub fn check_against(&self, shown: Option<&Self>) -> io::Result<()> {
        if shown.is_some_and(|shown| shown != self) {
            return Err(io::Error::other("it changed while the edit waited for approval; read it again"));
        }
        Ok(())
    }
}

/// Identifies a call by its tool and arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallId(u64);

impl CallId {
    pub fn of(tool_name: &str, arguments: &impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        (tool_name, arguments).hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The latest preview. Calls run one at a time, so no earlier one can still be waiting.
#[derive(Default)]
struct Shown(Option<(CallId, Basis)>);

pub(super) fn remember(context: &ToolContext, call: CallId, basis: Basis) {
    context.with_state(|shown: &mut Shown| shown.0 = Some((call, basis)));
}

/// Returns the basis of the preview of `call`. The preview of a call that was refused is dropped.
pub(super) fn take(context: &ToolContext, call: CallId) -> Option<Basis> {
    let (previewed, basis) = context.with_state(|shown: &mut Shown| shown.0.take())?;
    (previewed == call).then_some(basis)
}
