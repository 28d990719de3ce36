use super::model_choice::Named;
use crate::{Agent, AgentSpec, Error, Session};

/// What an agent that was switched away from comes back to.
pub(crate) struct Parked {
    session: Kept,
    model: Option<Named>,
}

enum Kept {
    Open(Box<Session>),
    /// Closed, so that its lock does not keep out a task or another terminal.
    Saved(String),
}

impl Parked {
    pub(crate) fn in_session(session: Session, before: Option<Self>) -> Self {
        Self { session: Kept::Open(session.into()), model: before.and_then(|before| before.model) }
    }
}

impl Agent {
    /// Becomes `spec`, as it was `back` when it was parked or else in a new session, and parks what it was.
    pub(crate) fn switch(&mut self, spec: AgentSpec, back: Option<Parked>) -> Result<Parked, Error> {
        let (kept, model) = back.map(|back| (back.session, back.model)).unzip();
        let session = match (kept, self.session.store()) {
            (Some(Kept::Open(session)), _) => *session,
            (Some(Kept::Saved(name)), Some(store)) if self.session.name() != Some(&name) => {
                store.session(&name, self.working_dir())?
            }
            _ => self.new_session()?,
        };
        // Only a choice that beat the agent's file is its own. The others follow the usual model.
        let chosen =
            self.models.current.clone().filter(|(name, _)| self.spec.model.as_ref().is_some_and(|own| own != name));
        self.set_spec(spec)?;
        self.models.current = model.flatten();

        let old = std::mem::replace(&mut self.session, session);
        let name = old.name().map(str::to_owned);
        Ok(Parked { session: name.map_or_else(|| Kept::Open(old.into()), Kept::Saved), model: chosen })
    }
}

impl std::fmt::Debug for Parked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parked").finish_non_exhaustive()
    }
}
