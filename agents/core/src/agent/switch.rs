use std::collections::BTreeMap;

use super::Agent;
use super::model_choice::Named;
use crate::roster::AgentSpec;
use crate::store::Session;
use crate::types::Error;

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

impl Agent {
    /// Becomes `spec` and adds what it was to `parked`. After an error, nothing has changed.
    ///
    /// It goes on in `session`, or else in the one that `spec` was parked in, or else in a new one.
    pub(crate) fn switch(
        &mut self,
        spec: AgentSpec,
        session: Option<Session>,
        parked: &mut BTreeMap<String, Parked>,
    ) -> Result<(), Error> {
        let opened = match (session, parked.get(&spec.name).map(|back| &back.session), self.session.store()) {
            (Some(session), ..) => Some(session),
            (_, Some(Kept::Open(_)), _) => None,
            (_, Some(Kept::Saved(name)), Some(store)) if self.session.name() != Some(name) => {
                Some(store.session(name, self.working_dir())?)
            }
            _ => Some(self.new_session()?),
        };
        // Only a choice that beat the agent's file is its own. The others follow the usual model.
        let chosen =
            self.models.current.clone().filter(|(name, _)| self.spec.model.as_ref().is_some_and(|own| own != name));
        let outgoing = self.spec.name.clone();
        self.set_spec(spec)?;

        // Nothing can fail from here on, so what was parked can be taken.
        let (kept, model) = parked.remove(&self.spec.name).map(|back| (back.session, back.model)).unzip();
        self.models.current = model.flatten();
        let session = match (opened, kept) {
            (Some(session), _) => session,
            (None, Some(Kept::Open(session))) => *session,
            (None, _) => unreachable!("a session was opened unless an open one is parked"),
        };
        let old = std::mem::replace(&mut self.session, session);
        let session = old.name().map(str::to_owned).map_or_else(|| Kept::Open(old.into()), Kept::Saved);
        parked.insert(outgoing, Parked { session, model: chosen });
        Ok(())
    }
}

impl std::fmt::Debug for Parked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Parked").finish_non_exhaustive()
    }
}
