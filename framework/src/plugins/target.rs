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
    /// The key under which the point was found, if the point has another one now.
    pub former_key: Option<&'static str>,
}

impl Host {
    /// A glob that matches a former key still exposes the point, so that moving a point does not withdraw it.
    fn exposes(&self, point: Point) -> bool {
        self.options.exposed.as_ref().is_none_or(|globs| globs.iter().any(|glob| point.matches(glob)))
    }

    fn exposes_key(&self, key: &str) -> bool {
        registry::all_by_key(key).any(|site| self.exposes(Point(site)))
    }

    /// The points that plugins may hook.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        crate::plugins::base::points().filter(|point| self.exposes(*point))
    }

    /// Every name under which a plugin can hook a point: keys, former keys and short names.
    pub fn names_of_points(&self) -> impl Iterator<Item = &str> {
        let keys = self.points().flat_map(|point| point.0.keys()).map(|key| -> &str { key });
        keys.chain(self.short_names().map(|(name, ..)| name)).filter(|name| self.has_point(name))
    }

    /// Whether a plugin can hook `written`, which is a short name, or a key with or without its phase.
    pub fn has_point(&self, written: &str) -> bool {
        let key = self.key_and_phase(written).map_or(written, |(key, _)| key);
        registry::by_key(key).is_ok_and(|site| self.exposes(Point(site)))
    }

    /// Looks up a target by key. A point that is not exposed gets the same error as one that does not exist.
    pub fn target_at(&self, key: &str, phase: Phase) -> Result<Target, String> {
        match self.exposes_key(key).then(|| registry::by_key(key)) {
            Some(Ok(site)) => {
                let former_key = Point(site).former_keys().find(|former| *former == key);
                Ok(Target { site, phase, former_key })
            }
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
            // The key behind a short name is the host's business, even if it is a former one.
            Some((key, phase)) if self.options.short_names.contains_key(written) => {
                self.target_at(key, phase).map(|target| Target { former_key: None, ..target })
            }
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
        match self.options.short_names.get(written).filter(|(key, _)| self.exposes_key(key)) {
            Some((key, phase)) => Some((key, *phase)),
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
        all.filter(|(_, key, _)| self.exposes_key(key))
    }

    /// The short names of `point`, each with its phase.
    pub fn short_names_of(&self, point: Point) -> impl Iterator<Item = (&str, Phase)> {
        let own = self.short_names().filter(move |(_, key, _)| point.0.keys().any(|own| own == *key));
        own.map(|(name, _, phase)| (name, phase))
    }
}

impl Target {
    pub fn of(point: Point, phase: Phase) -> Self {
        Self { site: point.0, phase, former_key: None }
    }

    /// The parameters that a plugin's extension can ask for here, apart from `call`.
    pub fn parameters(self) -> impl Iterator<Item = &'static str> {
        let params = self.site.meta.params.iter();
        let arguments = params.filter(move |param| param.has_json && param.is_shown_at(self.phase));
        arguments
            .map(|param| param.name)
            .chain(["result", "error"].into_iter().filter(move |_| self.phase == Phase::End))
    }

    /// The parameters that can ever hold a value.
    pub fn filled_parameters(self) -> impl Iterator<Item = &'static str> {
        self.parameters().filter(move |name| *name != "result" || self.site.meta.result.visible)
    }

    /// The [parameters](Self::parameters), and then the names that they used to have.
    pub fn accepted_names(self) -> impl Iterator<Item = &'static str> {
        let meta = self.site.meta;
        let is_offered = move |index: usize| self.parameters().any(|name| name == meta.params[index].name);
        let former = meta.history.names.iter().filter(move |(index, _)| is_offered(*index));
        self.parameters().chain(former.map(|(_, name)| *name))
    }

    /// Whether a plugin can read the argument `name`, or the result, here.
    pub fn can_read(self, name: &str) -> bool {
        #[cfg(feature = "schemas")]
        if let Some(shape) = Point(self.site).shapes().find(|shape| shape.name() == name) {
            return shape.is_readable(self.phase);
        }
        self.filled_parameters().any(|other| other == name)
    }

    /// Whether a plugin can change the argument `name`, or give the result, here.
    pub fn can_write(self, name: &str) -> bool {
        // Only a shape knows that a type which borrows its text, such as `Option<&str>`, cannot be written.
        #[cfg(feature = "schemas")]
        if let Some(shape) = Point(self.site).shapes().find(|shape| shape.name() == name) {
            return shape.is_writable(self.phase);
        }
        let meta = self.site.meta;
        meta.param(name).map_or(meta.result.visible, |param| param.passing.is_writable(self.phase))
    }

    /// The notice for a plugin that uses `name`, if that is a former name of an argument.
    pub fn renaming(self, name: &str) -> Option<String> {
        let present = self.site.meta.successor_of(name)?;
        Some(format!("the argument `{name}` of `{}` is now `{present}`", self.site.key()))
    }

    /// Explains why a plugin cannot ask for `name`, and returns whether the request looks like a mistake. The names in
    /// `taken` are not suggested.
    pub fn lacks(self, name: &str, taken: &[String]) -> (String, bool) {
        let candidates = self.parameters().chain(["call"]).filter(|offered| !taken.iter().any(|it| it == offered));
        let (withheld, hint) = (self.why_withheld(name), nearest(name, candidates));
        // One function may serve both phases, with a default for what only the end has.
        let seems_a_mistake = (withheld.is_some() || !hint.is_empty()) && !matches!(name, "result" | "error");
        let hint = match Vec::from_iter(self.parameters()).join("`, `") {
            all if hint.is_empty() && !all.is_empty() => format!("; it has `{all}`"),
            _ => hint,
        };
        (format!("{self} {}", withheld.unwrap_or_else(|| format!("has no parameter `{name}`{hint}"))), seems_a_mistake)
    }

    /// The reason why `name` is unavailable, if the point does have a value of that name.
    fn why_withheld(self, name: &str) -> Option<String> {
        match self.site.meta.param(name) {
            Some(param) if param.is_visible() && !param.is_shown_at(self.phase) => {
                Some(format!("has the view `{name}` only at `start`, since it cannot be copied"))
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
