use super::Agent;

impl Agent {
    /// Returns an extension's state of type `T`, if the current [`iterate`](Self::iterate) has any. Guards can call
    /// this.
    pub fn turn_state<T: 'static>(&self) -> Option<&T> {
        self.turn_state.get()
    }

    /// Returns an extension's state of type `T` for the current iteration, starting from the default value.
    ///
    /// The state lasts from the start extensions of an [`iterate`](Self::iterate) to its end extensions.
    pub fn turn_state_mut<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.turn_state.get_mut()
    }

    /// Returns an extension's state of type `T`, if the current [`monologue`](Self::monologue) has any. Guards can call
    /// this.
    pub fn monologue_state<T: 'static>(&self) -> Option<&T> {
        self.monologue_state.get()
    }

    /// Returns an extension's state of type `T` for the current monologue, starting from the default value.
    ///
    /// The state lasts from the start extensions of a [`monologue`](Self::monologue) to its end extensions. For state
    /// that is saved, see [`Session::set_state`](crate::Session::set_state).
    pub fn monologue_state_mut<T: Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.monologue_state.get_mut()
    }

    pub(super) fn forget_last_monologue(&mut self) {
        (self.iteration, self.usage, self.monologue_state) = Default::default();
    }
}
