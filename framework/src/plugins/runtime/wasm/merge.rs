//! Applying a module's changes to a value of which its type may see only a part.
//!
//! There are three values: the `whole` that the host gave, what the module has `seen` of it, and that as it is `now`.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem;

use serde_json::{Map, Value};

/// The path of a list whose items cannot be told apart any more.
type Unclear = String;

pub fn merge(whole: Value, seen: &Value, now: Value) -> Result<Value, Unclear> {
    match (whole, seen, now) {
        (whole, seen, now) if *seen == now => Ok(whole),
        (whole, seen, now) if *seen == whole => Ok(now),
        (Value::Object(whole), Value::Object(seen), Value::Object(now)) => {
            of_objects(whole, seen, now).map(Value::from)
        }
        (Value::Array(whole), Value::Array(seen), Value::Array(now)) if whole.len() == seen.len() => {
            of_lists(whole, seen, now).map(Value::from)
        }
        // The module's type has dropped or merged items, as a set would.
        (Value::Array(whole), Value::Array(_), Value::Array(_)) if whole.iter().any(Value::is_object) => {
            Err(String::new())
        }
        (_, _, now) => Ok(now),
    }
}

fn of_objects(
    mut whole: Map<String, Value>,
    seen: &Map<String, Value>,
    now: Map<String, Value>,
) -> Result<Map<String, Value>, Unclear> {
    // An entry of a map that is put under another key keeps what was not seen of it.
    let mut removed = HashMap::<_, Vec<_>>::new();
    for (key, its) in seen.iter().filter(|(key, _)| !now.contains_key(*key)) {
        removed.entry(its).or_default().extend(whole.get_mut(key).map(Value::take));
    }
    whole.retain(|key, _| now.contains_key(key) || !seen.contains_key(key));

    for (key, now) in now {
        let value = match (whole.get_mut(&key), seen.get(&key)) {
            (Some(whole), Some(seen)) => merge(whole.take(), seen, now).map_err(|path| format!(".{key}{path}"))?,
            // The module's type has filled in a default.
            (None, Some(seen)) if *seen == now => continue,
            _ => match removed.get_mut(&now) {
                Some(moved) if moved.iter().any(|other| *other != moved[0]) => return Err(String::new()),
                moved => moved.and_then(Vec::pop).unwrap_or(now),
            },
        };
        whole.insert(key, value);
    }
    Ok(whole)
}

fn of_lists(mut whole: Vec<Value>, seen: &[Value], now: Vec<Value>) -> Result<Vec<Value>, Unclear> {
    // Numbers that the module's type has rounded, for instance, are not worth refusing a change for.
    let has_parts = seen.iter().any(|item| item.is_object() || item.is_array());
    if let Some(origins) = origins(&whole, seen, &now) {
        return Ok(now.into_iter().zip(origins).map(|(now, at)| at.map_or(now, |at| whole[at].take())).collect());
    } else if has_parts && (now.len() < seen.len() || seem_moved(seen, &now)) {
        return Err(String::new());
    }
    let merge_item = |(at, now)| match whole.get_mut(at) {
        Some(whole) => merge(mem::take(whole), &seen[at], now).map_err(|path| format!("[{at}]{path}")),
        None => Ok(now),
    };
    now.into_iter().enumerate().map(merge_item).collect()
}

/// Where each item was, if items have only been moved, and either added or removed.
fn origins(whole: &[Value], seen: &[Value], now: &[Value]) -> Option<Vec<Option<usize>>> {
    let mut places = HashMap::<&Value, VecDeque<usize>>::new();
    seen.iter().enumerate().for_each(|(at, item)| places.entry(item).or_default().push_back(at));
    let origins = Vec::from_iter(now.iter().map(|item| places.get_mut(item)?.pop_front()));
    let (has_added, has_removed) = (origins.contains(&None), places.values().any(|left| !left.is_empty()));

    // If only some of the items that look alike are gone, it must not matter which.
    let (mut firsts, kept) = (HashMap::new(), HashSet::<_>::from_iter(now));
    let is_clear = seen.iter().zip(whole).all(|(item, whole)| {
        *firsts.entry(item).or_insert(whole) == whole || places[item].is_empty() || !kept.contains(item)
    });
    (is_clear && !(has_added && has_removed)).then_some(origins)
}

/// Whether some changed item may be another one that has moved there: it has taken a value that another item had, and
/// has kept none that only it had.
fn seem_moved(seen: &[Value], now: &[Value]) -> bool {
    let mut counts = HashMap::<_, usize>::new();
    seen.iter().flat_map(parts).for_each(|part| *counts.entry(part).or_default() += 1);
    seen.iter().zip(now).any(|(seen, now)| {
        let before = HashMap::<_, _>::from_iter(parts(seen));
        let (kept, new): (Vec<_>, Vec<_>) = parts(now).into_iter().partition(|(at, it)| before.get(at) == Some(it));
        new.iter().any(|part| counts.contains_key(part)) && !kept.iter().any(|part| counts[part] == 1)
    })
}

/// The values within `item` that have no parts of their own, each after its path.
fn parts(item: &Value) -> Vec<(String, &Value)> {
    let within = |step: String, inner| parts(inner).into_iter().map(move |(path, it)| (format!("{step}/{path}"), it));
    match item {
        Value::Object(fields) => fields.iter().flat_map(|(key, inner)| within(key.clone(), inner)).collect(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, inner)| within(at.to_string(), inner)).collect(),
        other => vec![(String::new(), other)],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Merges a list of lines, of which the module sees the item and the count, and returns each line's hidden id.
    fn ids(seen: &[(&str, u32)], now: &[(&str, u32)]) -> Result<String, Unclear> {
        let shown =
            |lines: &[(&str, u32)]| Vec::from_iter(lines.iter().map(|(item, n)| json!({ "item": item, "n": n })));
        let mut whole = shown(seen);
        whole.iter_mut().enumerate().for_each(|(id, line)| line["id"] = id.into());
        let [whole, seen, wanted] = [whole, shown(seen), shown(now)].map(|lines| json!({ "lines": lines }));
        let mut merged = merge(whole, &seen, wanted.clone())?;
        let id_of =
            |line: &mut Value| line.as_object_mut().unwrap().remove("id").map_or("-".into(), |id| id.to_string());
        let ids = merged["lines"].as_array_mut().unwrap().iter_mut().map(id_of).collect();
        assert_eq!(merged, wanted);
        Ok(ids)
    }

    #[test]
    fn an_item_keeps_its_unseen_fields_or_the_change_is_refused() {
        let seen = [("tea", 1), ("pot", 2), ("cup", 3)];
        for (now, expected) in [
            (&[("tea", 2), ("pot", 3), ("cup", 4)][..], Ok("012")),
            (&[("TEA", 1), ("POT", 2), ("CUP", 3), ("bag", 1)], Ok("012-")),
            (&[("cup", 3), ("pot", 2), ("tea", 1)], Ok("210")),
            (&[("cup", 3), ("tea", 1)], Ok("20")),
            (&[("bag", 1), ("tea", 1), ("pot", 2), ("cup", 3)], Ok("-012")),
            (&[], Ok("")),
            (&[("pot", 2), ("cup", 3), ("bag", 1)], Err(".lines")),
            (&[("cup", 30), ("pot", 20), ("tea", 10)], Err(".lines")),
            (&[("pot", 9)], Err(".lines")),
        ] {
            assert_eq!(ids(&seen, now).as_deref().map_err(String::as_str), expected, "{now:?}");
        }
        assert_eq!(ids(&[("tea", 1), ("tea", 1)], &[("tea", 1)]), Err(".lines".into()));
    }

    #[test]
    fn only_the_fields_that_changed_are_written() {
        let whole = json!({ "a": 0.1, "b": { "c": 1, "d": 2 }, "map": { "old": { "x": 1, "y": 2 } }, "e": 5 });
        let seen = json!({ "a": 0.100000001, "b": { "c": 1 }, "map": { "old": { "x": 1 } }, "default": 0 });
        let now = json!({ "a": 0.100000001, "b": { "c": 9 }, "map": { "new": { "x": 1 } }, "default": 0 });
        let expected = json!({ "a": 0.1, "b": { "c": 9, "d": 2 }, "map": { "new": { "x": 1, "y": 2 } }, "e": 5 });
        assert_eq!(merge(whole, &seen, now), Ok(expected));
    }
}
