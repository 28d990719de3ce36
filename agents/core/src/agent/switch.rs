use std::collections::BTreeMap;

use super::Agent;
use super::model_choice::Named;
use crate::roster::AgentSpec;
use crate::store::Session;
use crate::types::Error;

/// The session and model that an agent gets back when the user switches to it again.
pub(crate) struct Parked {
    session: Kept,
    model: Option<Named>,
}

enum Kept {
    Open(Box<Session>),
    /// The name of a saved session. It is closed, so that its lock does not keep out a task or another terminal.
    Saved(String),
}

impl Agent {
    /// Switches to the agent `spec`, and parks the outgoing agent in `parked`. After an error, nothing has changed.
    ///
    /// The new agent works in `session`, or else in the session that it was parked with, or else in a new one.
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
        // Park the model only if it overrides the one in the agent's file. An agent whose file names no model follows
        // the usual model.
        let chosen =
            self.models.current.clone().filter(|(name, _)| self.spec.model.as_ref().is_some_and(|own| own != name));
        let outgoing = self.spec.name.clone();
        self.set_spec(spec)?;

        // Nothing can fail from here on, so the parked entry can be removed.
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
