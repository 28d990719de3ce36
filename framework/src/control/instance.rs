//! Beginning a call of a point that has `scope = …`.

use std::sync::Arc;

use super::Scope;
use super::scope::Contents;
use crate::chain::Site;
use crate::data::cold_path;
use crate::dispatch::{Beginning, Begun, Run};

/// A block whose methods have an instance's scope implements this for any `Without`, and one whose methods have none
/// for any `With`. So the two conflict on one type. The name is the advice in the compiler's message.
pub trait EveryMethodNeedsTheOptionScope<Without, With> {}

/// A point that is called on an instance. It does not borrow from the instance, so the body may take `&mut self`.
pub struct OnInstance {
    site: &'static Site,
    /// The instance's scope, unless it neither changes the point nor provides a value.
    scope: Option<Arc<Contents>>,
}

#[inline]
pub fn instance(site: &'static Site, scope: &Scope) -> OnInstance {
    let Some(scope) = &scope.contents else { return OnInstance { site, scope: None } };
    cold_path();
    OnInstance { site, scope: if_it_matters(site, scope) }
}

#[inline(never)]
fn if_it_matters(site: &'static Site, scope: &Arc<Contents>) -> Option<Arc<Contents>> {
    let changes_point = scope.stack.as_ref().is_some_and(|stack| stack.changes(site));
    (changes_point || !scope.provided.is_empty()).then(|| Arc::clone(scope))
}

impl Beginning for OnInstance {
    #[inline(always)]
    fn is_idle(&self) -> bool {
        self.scope.is_none() && self.site.is_idle()
    }

    fn begin(self, begun: &mut Begun) -> Run<'_> {
        let Some(scope) = self.scope else { return self.site.begin(begun) };
        let run = begun.follow(self.site.plan_on(scope.stack.as_deref()));
        for value in &scope.provided {
            run.call.provide_shared(Arc::clone(value));
        }
        run
    }
}
