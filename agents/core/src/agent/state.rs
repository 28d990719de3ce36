use super::Agent;

impl Agent {
    /// An extension's own state, if this [`iterate`](Self::iterate) has any yet. A guard can read it.
    pub fn turn_state<T: 'static>(&self) -> Option<&T> {
        self.turn_state.get()
    }

    /// An extension's own state, from the start extensions of an [`iterate`](Self::iterate) to its end ones.
    pub fn turn_state_mut<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.turn_state.get_mut()
    }

    /// An extension's own state, if this [`monologue`](Self::monologue) has any yet. A guard can read it.
    pub fn monologue_state<T: 'static>(&self) -> Option<&T> {
        self.monologue_state.get()
    }

    /// An extension's own state, from the start extensions of a [`monologue`](Self::monologue) to its
    /// end ones. For state that is saved, see [`Session::set_state`](crate::Session::set_state).
    pub fn monologue_state_mut<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.monologue_state.get_mut()
    }

    pub(super) fn forget_last_monologue(&mut self) {
        (self.iteration, self.usage, self.monologue_state) = Default::default();
    }
}
