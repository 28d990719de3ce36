//! Whether a call may run.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

tokio::task_local! {
    /// The first deny of the call that is being decided. It is kept apart, since an extension can replace a whole value.
    static FIRST_DENY: RefCell<Option<Decision>>;
}

/// What [`Agent::approve`](crate::Agent::approve) makes of a call. The default allows it.
///
/// Once any extension has denied a call, it is denied, whatever the later ones do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Written")]
#[schemars(!from)]
pub struct Decision {
    kind: DecisionKind,
    /// For a deny, what the model reads. For an ask, what the user reads.
    reason: String,
}

/// What is to become of a call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DecisionKind {
    /// It runs without a question.
    #[default]
    Allow,
    /// It runs if the [`Approver`](crate::Approver) agrees.
    Ask,
    /// It does not run.
    Deny,
}

/// A plugin may give the kind alone.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a decision is `allow`, `ask` or `deny`, or an object with that as its `kind`")]
enum Written {
    Kind(DecisionKind),
    Whole {
        kind: DecisionKind,
        #[serde(default)]
        reason: String,
    },
}

impl From<Written> for Decision {
    fn from(written: Written) -> Self {
        let mut decision = Self::default();
        match written {
            Written::Kind(kind) => decision.set(kind, String::new()),
            Written::Whole { kind, reason } => decision.set(kind, reason),
        }
        decision
    }
}

impl Decision {
    /// What is to become of the call.
    pub fn kind(&self) -> DecisionKind {
        self.kind
    }

    /// Why. It is empty for a call that is asked about only because nothing allows it.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// Lets the call run without a question, unless it is denied.
    pub fn allow(&mut self) {
        self.set(DecisionKind::Allow, String::new());
    }

    /// Has the user asked, unless the call is denied. With a reason, an earlier "always" does not answer the question.
    pub fn ask(&mut self, reason: impl Into<String>) {
        self.set(DecisionKind::Ask, reason.into());
    }

    /// Refuses the call for good.
    pub fn deny(&mut self, reason: impl Into<String>) {
        self.set(DecisionKind::Deny, reason.into());
    }

    fn set(&mut self, kind: DecisionKind, reason: String) {
        if self.kind != DecisionKind::Deny {
            *self = Self { kind, reason };
        }
        if self.kind == DecisionKind::Deny {
            let _ = FIRST_DENY.try_with(|first| {
                first.borrow_mut().get_or_insert_with(|| self.clone());
            });
        }
    }

    /// The first deny that is made during `deciding`, or else what that comes to.
    pub(crate) async fn with_lasting_deny<E>(deciding: impl Future<Output = Result<Self, E>>) -> Result<Self, E> {
        let decide = async {
            let last = deciding.await?;
            Ok(FIRST_DENY.with(RefCell::take).unwrap_or(last))
        };
        FIRST_DENY.scope(RefCell::default(), decide).await
    }
}
