//! What a point offers its extensions, as the lines of a snapshot.
//!
//! The facts come from the checks that the compiler makes of an extension, so the two cannot disagree.

use super::outline::Line;
use crate::control::Point;
use crate::data::{Meta, Passing, Phase};
use crate::expansion::{Access, can_retry, check_parameter};

const PHASES: [Phase; 3] = [Phase::Start, Phase::Around, Phase::End];

/// A section for each point, and then one for each named type in their schemas.
pub(super) fn all(points: impl Iterator<Item = Point>) -> Vec<Line> {
    let mut forms = Forms::new();
    let mut sections = Vec::from_iter(points.map(|point| of_point(point, &mut forms)));
    sections.extend(forms.types());
    sections
}

fn of_point(point: Point, forms: &mut Forms) -> Line {
    let meta = point.0.meta;
    let abilities = [
        ("failing", meta.result.can_fail),
        ("retries", can_retry(Some(meta))),
        ("sync wrappers", !meta.is_async),
        ("async wrappers", meta.can_await(Phase::Around)),
        ("async start extensions", meta.can_await(Phase::Start)),
        ("async end extensions", meta.can_await(Phase::End)),
    ];
    let mut lines = Vec::from_iter(point.former_keys().map(|key| Line::leaf(format!("was {key}"))));
    lines.extend(abilities.iter().filter(|(_, has)| *has).map(|(ability, _)| Line::leaf(format!("allows {ability}"))));

    let arguments = meta.params.iter().enumerate().filter(|(_, param)| param.is_visible());
    let result = meta.result.visible.then_some((meta.params.len(), "result"));
    for (index, name) in arguments.map(|(index, param)| (index, param.name)).chain(result) {
        let mut facts = Vec::from_iter(meta.former_names(index).map(|former| Line::leaf(format!("was {former}"))));
        facts.extend(access_in_rust(meta, index, name));
        facts.extend(forms.of_value(point, name));
        lines.push(Line::new(format!("value {name}: {}", meta.type_at(index)), facts));
    }
    Line::new(format!("point {}", point.key()), lines)
}

fn access_in_rust(meta: &'static Meta, index: usize, name: &str) -> impl Iterator<Item = Line> {
    let allows = |access| move |phase| check_parameter(Some(meta), phase, name, access, &[]).is_none();
    // An extension spells these two ways of writing differently, so one does not stand in for the other.
    let writing = match meta.params.get(index).map(|param| param.passing) {
        Some(Passing::Text { .. } | Passing::View { .. }) => "write through a Cow",
        _ => "write",
    };
    [access("read", allows(Access::Read)), access(writing, allows(Access::Write))].into_iter().flatten()
}

/// A line such as `read at start, end`, unless no phase allows it.
pub(super) fn access(manner: &str, is_allowed: impl Fn(Phase) -> bool) -> Option<Line> {
    let phases = Vec::from_iter(PHASES.into_iter().filter(|phase| is_allowed(*phase)).map(|phase| phase.to_string()));
    (!phases.is_empty()).then(|| Line::leaf(format!("{manner} at {}", phases.join(", "))))
}

#[cfg(feature = "schemas")]
use super::schema::Forms;

/// Without schemas, all that is known of JSON is which arguments can be read as such.
#[cfg(not(feature = "schemas"))]
struct Forms;

#[cfg(not(feature = "schemas"))]
impl Forms {
    fn new() -> Self {
        Self
    }

    fn of_value(&mut self, point: Point, name: &str) -> Option<Line> {
        let param = point.0.meta.params.iter().find(|param| param.name == name && param.has_json)?;
        let is_gone = |phase| phase == Phase::End && matches!(param.passing, Passing::Exclusive { at_end: false });
        access("read as JSON", |phase| phase != Phase::Around && param.is_shown_at(phase) && !is_gone(phase))
    }

    fn types(self) -> Vec<Line> {
        Vec::new()
    }
}
