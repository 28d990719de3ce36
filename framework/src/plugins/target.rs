//! The places where a plugin may attach, and the names by which it finds them.

use super::host::Host;
use super::nearest;
use crate::plugins::base::{AttachError, Phase, Point, Site, registry};

pub(super) const NO_WRAPPERS: &str = "only Rust can wrap a call with `around`; extend its `start` and its `end`";

/// One phase of one point.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub site: &'static Site,
    pub phase: Phase,
}

impl Host {
    pub fn exposes(&self, key: &str) -> bool {
        self.options.exposed.as_ref().is_none_or(|globs| globs.iter().any(|glob| registry::matches(glob, key)))
    }

    /// The points that plugins may hook.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        crate::plugins::base::points().filter(|point| self.exposes(point.key()))
    }

    /// Looks up a target by key. A point that is not exposed gets the same error as one that does not exist.
    pub fn target_at(&self, key: &str, phase: Phase) -> Result<Target, String> {
        match self.exposes(key).then(|| registry::by_key(key)) {
            Some(Ok(site)) => Ok(Target { site, phase }),
            None | Some(Err(AttachError::UnknownPoint { .. })) => {
                let whom = if self.options.exposed.is_some() { " for plugins" } else { "" };
                Err(format!("there is no point `{key}`{whom}{}", nearest(key, self.points().map(|point| point.key()))))
            }
            Some(Err(other)) => Err(other.to_string()),
        }
    }

    /// Resolves a short name, `key/start` or `key/end`.
    pub fn target(&self, written: &str) -> Result<Target, String> {
        match self.key_and_phase(written) {
            Some((key, phase)) => self.target_at(key, phase),
            None if written.ends_with("/around") => Err(NO_WRAPPERS.to_owned()),
            None if written.contains("::") => Err(format!("`{written}` must end in `/start` or `/end`")),
            None => {
                let names = self.short_names().map(|(name, ..)| name);
                Err(format!("there is no short name `{written}`{}", nearest(written, names)))
            }
        }
    }

    pub fn key_and_phase<'a>(&'a self, written: &'a str) -> Option<(&'a str, Phase)> {
        match self.short_names().find(|(name, ..)| *name == written) {
            Some((_, key, phase)) => Some((key, phase)),
            None => match written.rsplit_once('/')? {
                (key, "start") => Some((key, Phase::Start)),
                (key, "end") => Some((key, Phase::End)),
                _ => None,
            },
        }
    }

    /// The short names of the points that plugins may hook, each with its key and phase.
    pub fn short_names(&self) -> impl Iterator<Item = (&str, &str, Phase)> {
        let all = self.options.short_names.iter().map(|(name, (key, phase))| (name.as_str(), key.as_str(), *phase));
        all.filter(|(_, key, _)| self.exposes(key))
    }
}

impl Target {
    /// The parameters that a plugin's extension can ask for here, apart from `call`.
    pub fn parameters(self) -> impl Iterator<Item = &'static str> {
        let params = self.site.meta.params.iter();
        let arguments = params.filter(move |param| param.has_json && param.is_shown_at(self.phase));
        arguments
            .map(|param| param.name)
            .chain(["result", "error"].into_iter().filter(move |_| self.phase == Phase::End))
    }

    /// Explains why a plugin cannot ask for `name`, and returns whether the request looks like a mistake. The names in
    /// `taken` are not suggested.
    pub fn lacks(self, name: &str, taken: &[String]) -> (String, bool) {
        let candidates = self.parameters().chain(["call"]).filter(|offered| !taken.iter().any(|it| it == offered));
        let (withheld, hint) = (self.why_withheld(name), nearest(name, candidates));
        // One function may serve both phases, with a default for what only the end has.
        let seems_a_mistake = (withheld.is_some() || !hint.is_empty()) && !matches!(name, "result" | "error");
        (format!("{self} {}", withheld.unwrap_or_else(|| format!("has no parameter `{name}`{hint}"))), seems_a_mistake)
    }

    /// The reason why `name` is unavailable, if the point does have a value of that name.
    fn why_withheld(self, name: &str) -> Option<String> {
        match self.site.meta.params.iter().find(|param| param.name == name) {
            Some(param) if param.is_visible() && !param.is_shown_at(self.phase) => {
                Some(format!("has the view `{name}` only at `start`"))
            }
            Some(param) if param.is_visible() => {
                Some(format!("has no parameter `{name}` for plugins, as its type has no JSON form"))
            }
            Some(_) => Some(format!(
                "hides `{name}` from extensions, by the host's choice or because its type is generic; the host can show it with `view`"
            )),
            None => matches!(name, "result" | "error").then(|| format!("has no `{name}` yet: ask for it at `end`")),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.site.key(), self.phase)
    }
}
