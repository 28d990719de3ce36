//! Comparing the points of a snapshot with those of this build.

use super::outline::Line;
use super::shapes::Comparison;
use super::{Break, describe};
use crate::chain::registry;
use crate::control::{Point, points};

pub(super) fn breaks(old: &[Line]) -> Vec<Break> {
    // Both lists are in the same order, and the types come after the points.
    let (points, new) = (Vec::from_iter(points()), describe::all(points()));
    let sections_at = |key: &str| {
        let index_of = |Point(site): Point| {
            let first = points.partition_point(|point| point.key() < site.key());
            (first..points.len()).find(|index| points[*index].0.id() == site.id())
        };
        Vec::from_iter(registry::all_by_key(key).map(Point).filter_map(index_of).map(|index| &new[index]))
    };
    let mut old_keys = Vec::from_iter(Line::of_kind(old, "point").flat_map(|(key, point)| names(key, point)));
    old_keys.sort_unstable();
    let was_shared = |key| old_keys[old_keys.partition_point(|other| *other < key)..].get(1) == Some(&key);

    let (mut shapes, mut breaks) = (Comparison::new(old, &new), Vec::new());
    for (key, point) in Line::of_kind(old, "point") {
        for name in names(key, point) {
            let changes = match &sections_at(name)[..] {
                [] => vec!["the point is gone".to_owned()],
                [_, _, ..] if !was_shared(name) => vec!["several points have this key now".to_owned()],
                _ if name != key => Vec::new(),
                candidates => {
                    let each = candidates.iter().map(|candidate| of_point(point, candidate, &mut shapes));
                    each.min_by_key(Vec::len).unwrap_or_default()
                }
            };
            breaks.extend(changes.into_iter().map(|change| Break { key: name.to_owned(), change }));
        }
    }
    breaks
}

/// The name of a point or a value, and then its former names.
fn names<'a>(name: &'a str, line: &'a Line) -> impl Iterator<Item = &'a str> {
    [name].into_iter().chain(Line::of_kind(&line.children, "was").map(|(former, _)| former))
}

/// The name and the type of each value of a point.
fn values(point: &Line) -> impl Iterator<Item = (&str, &str, &Line)> {
    Line::of_kind(&point.children, "value").map(|(text, line)| {
        let (name, ty) = text.split_once(':').unwrap_or((text, ""));
        (name, ty.trim(), line)
    })
}

fn of_point<'a>(old: &'a Line, new: &'a Line, shapes: &mut Comparison<'a>) -> Vec<String> {
    let is_lost = |line: &Line| !new.children.iter().any(|other| other.text == line.text);
    let lost = Line::of_kind(&old.children, "allows").filter(|(_, line)| is_lost(line));
    let mut changes = Vec::from_iter(lost.map(|(ability, _)| format!("it no longer allows {ability}")));

    for (name, old_type, old_value) in values(old) {
        let find = |wanted: &str| values(new).find(|(name, _, line)| names(name, line).any(|name| name == wanted));
        changes.extend(names(name, old_value).filter(|name| find(name).is_none()).map(|it| format!("`{it}` is gone")));
        let Some((_, new_type, new_value)) = find(name) else { continue };
        if old_type != new_type {
            changes.push(format!("`{name}` was `{old_type}`, and is now `{new_type}`"));
            continue;
        }
        let kept = Vec::from_iter(accesses(new_value));
        let lost = accesses(old_value).filter(|access| !kept.contains(access));
        changes.extend(lost.map(|(manner, phase)| format!("`{name}` has lost `{manner} at {phase}`")));
        changes.extend(shapes.of_value(name, old_value, new_value));
    }
    changes
}

/// Each way of reading or writing a value, with a phase that allows it.
fn accesses(value: &Line) -> impl Iterator<Item = (&str, &str)> {
    let lines = value.children.iter().filter(|line| matches!(line.split().0, "read" | "write"));
    lines.flat_map(|line| {
        let (manner, phases) = line.text.split_once(" at ").unwrap_or((&line.text, ""));
        phases.split(',').map(move |phase| (manner, phase.trim()))
    })
}
