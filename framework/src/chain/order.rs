//! The order of a point's extensions: by number, and then as `before` and `after` ask.

use std::sync::Arc;

use super::Entry;
use crate::data::{ExtensionInfo, Phase, Tier};

/// Sorts `entries` into the order in which they run.
pub(super) fn sort(entries: &mut [Arc<Entry>]) {
    // An insertion sort is enough for lists this short, and saves every program the code size of a general sort. It is
    // stable, so closures from one source line run in the order in which they were attached.
    for last in 1..entries.len() {
        let place = entries[..last].partition_point(|entry| rank(&entry.info) <= rank(&entries[last].info));
        (place..last).rev().for_each(|index| entries.swap(index, index + 1));
    }
    for group in entries.chunk_by_mut(|a, b| group(&a.info) == group(&b.info)) {
        let wishes = Wishes::of(group);
        if !wishes.all.is_empty() {
            let sorted: Vec<_> = wishes.order().into_iter().map(|index| Arc::clone(&group[index])).collect();
            group.clone_from_slice(&sorted);
        }
    }
}

/// Describes each `before` or `after` among sorted `entries` that cannot be followed.
pub(crate) fn conflicts(entries: &[Arc<Entry>]) -> Vec<String> {
    let mut found = Vec::new();
    for group in entries.chunk_by(|a, b| group(&a.info) == group(&b.info)) {
        let wishes = Wishes::of(group);
        let pairs = wishes.all.iter().filter(|wish| wishes.is_in_a_cycle(wish));
        let name = |index: usize| &group[index].info.name;
        let pairs: Vec<_> =
            pairs.map(|wish| format!("`{}` before `{}`", name(wish.earlier), name(wish.later))).collect();
        if !pairs.is_empty() {
            found.push(format!("its `{}` extensions ask for a cycle: {}", group[0].info.phase, pairs.join(", ")));
        }
    }
    let at_start = || entries.iter().map(|entry| &entry.info).filter(|info| info.phase == Phase::Start);
    for guard in at_start().filter(|info| info.guard) {
        for other in at_start().filter(|other| !other.guard) {
            if guard.before.contains(&other.name) || other.after.contains(&guard.name) {
                found.push(format!(
                    "the guard `{}` cannot run before `{}`, since guards are last",
                    guard.name, other.name
                ));
            }
        }
    }
    found
}

/// The phase, and whether the extension is a guard. `before` and `after` never move an extension out of this group.
fn group(info: &ExtensionInfo) -> (u8, bool) {
    let phase = match info.phase {
        Phase::Start => 0,
        Phase::Around => 1,
        Phase::End => 2,
    };
    (phase, info.guard)
}

/// The sort key. The module comes before the file, whose path can depend on where the source was checked out.
fn rank(info: &ExtensionInfo) -> ((u8, bool), u32, Tier, &str, &str, &str, u32) {
    (group(info), info.order, info.tier, &info.name, info.module, &info.file, info.line)
}

/// A `before` or `after` constraint between two extensions of a group. Both are indices into the list sorted by number.
struct Wish {
    earlier: usize,
    later: usize,
    /// Whether the constraint is a `before`, so that the earlier extension is the one to move.
    is_before: bool,
}

struct Wishes {
    all: Vec<Wish>,
    /// For each extension, the extensions that must run after it.
    followers: Vec<Vec<usize>>,
}

impl Wishes {
    fn of(group: &[Arc<Entry>]) -> Self {
        let mut wishes = Self { all: Vec::new(), followers: vec![Vec::new(); group.len()] };
        for (own, entry) in group.iter().enumerate() {
            let (before, after) = (entry.info.before.iter(), entry.info.after.iter());
            for (name, is_before) in before.map(|name| (name, true)).chain(after.map(|name| (name, false))) {
                for other in (0..group.len()).filter(|&other| other != own && group[other].info.name == *name) {
                    let (earlier, later) = if is_before { (own, other) } else { (other, own) };
                    wishes.all.push(Wish { earlier, later, is_before });
                    wishes.followers[earlier].push(later);
                }
            }
        }
        wishes
    }

    fn is_in_a_cycle(&self, wish: &Wish) -> bool {
        let (mut is_reached, mut open) = (vec![false; self.followers.len()], vec![wish.later]);
        while let Some(index) = open.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                open.extend(&self.followers[index]);
            }
        }
        is_reached[wish.earlier]
    }

    /// Sorts topologically, by repeatedly taking the first extension that waits for no other. So `after` delays an
    /// extension only as far as needed, and `before` moves it to the place of the extension that it names.
    fn order(&self) -> Vec<usize> {
        let mut open: Vec<_> = self.all.iter().filter(|wish| !self.is_in_a_cycle(wish)).collect();
        let mut places: Vec<_> = (0..self.followers.len()).collect();
        while let Some(wish) = open.iter().find(|wish| wish.is_before && places[wish.later] < places[wish.earlier]) {
            places[wish.earlier] = places[wish.later];
        }
        let (mut left, mut order) = (Vec::from_iter(0..places.len()), Vec::new());
        let is_ready = |index: usize, open: &[&Wish]| open.iter().all(|wish| wish.later != index);
        while let Some(&next) = left.iter().filter(|&&index| is_ready(index, &open)).min_by_key(|&&index| places[index])
        {
            left.retain(|&index| index != next);
            open.retain(|wish| wish.earlier != next);
            order.push(next);
        }
        order
    }
}
