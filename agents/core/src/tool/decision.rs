//! Whether a call may run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The decision of [`Agent::approve`](crate::Agent::approve) about a tool call. The default allows the call.
///
/// Once any extension has denied a call, it is denied, whatever the later ones do.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Written")]
#[schemars(!from)]
pub struct Decision {
    kind: DecisionKind,
    /// The reason, which the model reads for a deny and the user reads for an ask.
    reason: String,
}

/// Whether a call is allowed, needs approval or is denied.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DecisionKind {
    /// The call runs without asking.
    #[default]
    Allow,
    /// The call runs if the [`Approver`](crate::Approver) agrees.
    Ask,
    /// The call does not run.
    Deny,
}

/// A decision as a plugin writes it: either the kind alone, or the kind with a reason.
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
        match written {
            // A question with no reason would count as the default one, which `--yes` answers.
            Written::Kind(kind @ DecisionKind::Ask) => Self { kind, reason: "a plugin asks for approval".to_owned() },
            Written::Kind(kind) => Self { kind, reason: String::new() },
            Written::Whole { kind, reason } => Self { kind, reason },
        }
    }
}

impl Decision {
    /// Whether the call is allowed, needs approval or is denied.
    pub fn kind(&self) -> DecisionKind {
        self.kind
    }

    /// The reason for the decision. It is empty for a call that needs approval only because nothing allows it.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// Lets the call run without a question, unless it is denied.
    pub fn allow(&mut self) {
        self.set(DecisionKind::Allow, String::new());
    }

    /// Requires the user's approval, unless the call is denied. If there is a reason, the user is asked even after an
    /// earlier answer of "always", and even by an approver that [approves all](crate::Approver::approves_all).
    pub fn ask(&mut self, reason: impl Into<String>) {
        self.set(DecisionKind::Ask, reason.into());
    }

    /// Refuses the call. No later extension can undo this.
    pub fn deny(&mut self, reason: impl Into<String>) {
        self.set(DecisionKind::Deny, reason.into());
    }

    fn set(&mut self, kind: DecisionKind, reason: String) {
        if self.kind != DecisionKind::Deny {
            *self = Self { kind, reason };
        }
    }
}
