//! Finding the parts of a new value that are as they were, and giving their nulls back what they stood for.

use std::collections::HashMap;

use super::Refusal;
use super::compare::{Sight, count_changes, fingerprint, is_same_leaf};
use super::tree::{Data, Field, Lookup, Path, Tree};

pub(super) fn restore(new: &mut Tree, old: &Tree) -> Result<(), Refusal> {
    part(new, old).map_err(Refusal::Unclear)
}

/// The error is the list or map in which nulls can no longer be told apart.
fn part(new: &mut Tree, old: &Tree) -> Result<(), Path> {
    new.is_touched = match (&mut new.data, &old.data) {
        (Data::Object(new), Data::Object(old)) => {
            fields(new, old)?;
            new.len() != old.len() || new.iter().any(|(_, value)| value.is_touched)
        }
        (Data::List(new), Data::List(old)) => {
            let origins = origins(new, old).ok_or_else(Path::default)?;
            let mut is_touched = new.len() != old.len();
            for (index, (item, origin)) in new.iter_mut().zip(origins).enumerate() {
                if let Some(origin) = origin {
                    part(item, &old[origin]).map_err(|path| path.in_item(index))?;
                }
                is_touched |= item.is_touched || origin != Some(index);
            }
            is_touched
        }
        (Data::Null, _) if old.is_null_in_json() => {
            new.data = old.data.clone();
            false
        }
        _ => !is_same_leaf(new, old),
    };
    Ok(())
}

fn fields(new: &mut [Field], old: &[Field]) -> Result<(), Path> {
    let before = Lookup::new(old);
    let mut adds_a_null = false;
    for (key, value) in new.iter_mut() {
        match before.get(key) {
            Some(earlier) => part(value, earlier).map_err(|path| path.in_field(key))?,
            None => adds_a_null |= value.has_null(),
        }
    }
    if adds_a_null {
        // The null may be that of a field that is gone, under a new key.
        let after = Lookup::new(new);
        if old.iter().any(|(key, value)| after.get(key).is_none() && value.hides_something()) {
            return Err(Path::default());
        }
    }
    Ok(())
}

/// For each new item, the index of the old one that it came from, if any. It is `None` if that matters and is unclear.
fn origins(new: &[Tree], old: &[Tree]) -> Option<Vec<Option<usize>>> {
    if !old.iter().any(Tree::hides_something) {
        return Some((0..new.len()).map(|index| (new.len() == old.len()).then_some(index)).collect());
    }
    let mut pairing = Pairing::new(new, old);
    pairing.follow_moves();
    if pairing.confuses_twins() {
        return None;
    }
    pairing.pair_edited_items()
}

/// The search for where the items of a list came from. *Twins* are items with the same JSON.
struct Pairing<'a> {
    new: &'a [Tree],
    old: &'a [Tree],
    /// The fingerprint of each new item's JSON.
    looks: Vec<u64>,
    /// The indices of the old items, by the fingerprint of their JSON.
    twins: HashMap<u64, Vec<usize>>,
    origins: Vec<Option<usize>>,
    /// For each old item, whether a new item has been traced to it.
    is_found: Vec<bool>,
    has_moved: bool,
}

impl<'a> Pairing<'a> {
    /// Begins with the items that are unchanged and in their place.
    fn new(new: &'a [Tree], old: &'a [Tree]) -> Self {
        let looks = Vec::from_iter(new.iter().map(|item| fingerprint(item, Sight::Json)));
        let mut twins = HashMap::<_, Vec<_>>::new();
        let mut origins = vec![None; new.len()];
        let mut is_found = vec![false; old.len()];
        for (index, item) in old.iter().enumerate() {
            let look = fingerprint(item, Sight::Json);
            twins.entry(look).or_default().push(index);
            if looks.get(index) == Some(&look) {
                origins[index] = Some(index);
                is_found[index] = true;
            }
        }
        Self { new, old, looks, twins, origins, is_found, has_moved: new.len() < old.len() }
    }

    fn follow_moves(&mut self) {
        let mut missing = self.twins.clone();
        for indices in missing.values_mut() {
            indices.retain(|&index| !self.is_found[index]);
        }
        for (index, look) in self.looks.iter().enumerate() {
            let (None, Some(missing)) = (self.origins[index], missing.get_mut(look)) else { continue };
            if let Some(origin) = missing.pop() {
                self.origins[index] = Some(origin);
                self.is_found[origin] = true;
                self.has_moved = true;
            } else if matches!(self.new[index].data, Data::List(_) | Data::Object(_)) {
                // One more twin of a list or an object is a copy of it. One more null is only a null.
                self.origins[index] = Some(self.twins[look][0]);
            }
        }
    }

    /// Whether an item has been traced to one of several twins that stand for different values, and not by its place.
    fn confuses_twins(&self) -> bool {
        let is_in_place = |index: usize| self.origins.get(index) == Some(&Some(index));
        let exactly = |index: usize| fingerprint(&self.old[index], Sight::Everything);
        self.has_moved
            && self.twins.values().any(|twins| {
                let first = exactly(twins[0]);
                twins.iter().any(|&twin| self.is_found[twin])
                    && !twins.iter().all(|&twin| is_in_place(twin))
                    && twins.iter().any(|&twin| self.old[twin].hides_something())
                    && twins.iter().any(|&twin| exactly(twin) != first)
            })
    }

    /// Traces each remaining item to the one whose place it has.
    fn pair_edited_items(mut self) -> Option<Vec<Option<usize>>> {
        let edited = Vec::from_iter((0..self.new.len()).filter(|&index| self.origins[index].is_none()));
        let may_lose = self.old.iter().zip(&self.is_found).any(|(item, is_found)| !is_found && item.hides_something());
        for &index in &edited {
            let (item, earlier) = (&self.new[index], self.old.get(index).filter(|_| !self.is_found[index]));
            // Items that have all changed may also have been sorted, unless each is much as it was.
            let is_doubtful = || edited.len() > 1 && earlier.is_some_and(|earlier| count_changes(item, earlier) > 1);
            if may_lose && item.has_null() && (self.has_moved || is_doubtful()) {
                return None;
            }
            self.origins[index] = earlier.map(|_| index);
        }
        Some(self.origins)
    }
}
