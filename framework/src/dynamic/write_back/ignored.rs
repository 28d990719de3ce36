//! Finding a field that an extension gave and the type passed over.
//!
//! A field is in doubt if the new value does not show it as it was given. That is no proof: it may be an alias, a
//! default that is left out, or rounded. Usually the way in which it was taken settles the doubt. A type that buffers
//! its input hides that, so then the value is made again with nonsense in that field, to see whether anything changes.

use std::collections::HashSet;
use std::mem;

use serde_json::json;

use super::Refusal;
use super::compare::{first_difference, hash, is_same_leaf};
use super::tree::{Data, Field, Lookup, Path, Taken, Tree};

/// Each trial deserialises the whole value. Fields of the same name in objects of the same form share one.
const MOST_TRIALS: usize = 256;

/// `after` is the new value, serialised again, and `again` makes such a tree from another input. With `is_rest_proven`,
/// the untouched parts are known to survive.
pub(super) fn find(
    given: &mut Tree,
    after: Option<&Tree>,
    is_rest_proven: bool,
    again: &dyn Fn(&Tree) -> Option<Tree>,
) -> Result<(), Refusal> {
    let mut search = Search { is_rest_proven, route: Vec::new(), doubts: Vec::new(), forms: HashSet::new() };
    search.differs(given, after);
    if let Some(doubt) = search.doubts.iter().find(|doubt| doubt.is_certain) {
        return Err(doubt.refusal(given));
    }
    let Some(after) = after else { return Ok(()) };
    for (trials, doubt) in search.doubts.iter().enumerate() {
        if trials == MOST_TRIALS {
            return Err(Refusal::TooManyDoubts);
        }
        let nonsense = json!([{ "\0": true }, false]).into();
        let real = mem::replace(part_at(given, &doubt.route), nonsense);
        let is_ignored = again(given).is_some_and(|other| first_difference(after, &other).is_none());
        *part_at(given, &doubt.route) = real;
        if is_ignored {
            return Err(doubt.refusal(given));
        }
    }
    Ok(())
}

struct Doubt {
    /// The index of the item or field to take at each level.
    route: Vec<usize>,
    is_certain: bool,
    is_touched: bool,
    is_shown: bool,
}

struct Search {
    is_rest_proven: bool,
    route: Vec<usize>,
    doubts: Vec<Doubt>,
    /// A hash for each doubt so far, of its field's name and the form of its object.
    forms: HashSet<u64>,
}

impl Search {
    /// Collects the doubts within `given`. Returns whether it differs from `after` other than within a field.
    fn differs(&mut self, given: &Tree, after: Option<&Tree>) -> bool {
        match (&given.data, after.map(|after| &after.data)) {
            (Data::Object(fields), Some(Data::Object(shown))) => {
                self.fields(given, fields, shown);
                false
            }
            (Data::Object(fields), _) => {
                self.fields(given, fields, &[]);
                true
            }
            (Data::List(items), Some(Data::List(shown))) => self.items(items, shown),
            (Data::List(_), Some(Data::Bytes(_))) if after.is_some_and(|after| is_same_leaf(given, after)) => false,
            (Data::List(items), _) => {
                self.items(items, &[]);
                true
            }
            (Data::Number(given), Some(Data::Number(after))) if after.is_f64() => {
                let (given, after) = (given.as_f64(), after.as_f64());
                given != after && given.map(|given| f64::from(given as f32)) != after
            }
            _ => !after.is_some_and(|after| is_same_leaf(given, after)),
        }
    }

    fn items(&mut self, items: &[Tree], shown: &[Tree]) -> bool {
        let mut differs = items.len() != shown.len();
        for (index, item) in items.iter().enumerate() {
            if item.is_touched || !self.is_rest_proven {
                self.route.push(index);
                differs |= self.differs(item, shown.get(index));
                self.route.pop();
            }
        }
        differs
    }

    fn fields(&mut self, object: &Tree, fields: &[Field], shown: &[Field]) {
        let lookup = Lookup::new(shown);
        let mut form = None;
        for (index, (key, value)) in fields.iter().enumerate() {
            let after = lookup.get(key);
            if after.is_some() && !value.is_touched && self.is_rest_proven {
                continue;
            }
            self.route.push(index);
            let is_certain = value.taken.get() == Taken::Ignored;
            let may_be_buffered = value.taken.get() == Taken::AsAny && object.taken.get() != Taken::AsStruct;
            // What is inside an ignored field was ignored with it, and is not the mistake to name.
            let differs = (is_certain && after.is_none()) || self.differs(value, after);
            if differs && (is_certain || may_be_buffered) {
                let form = form.get_or_insert_with(|| hash(Vec::from_iter(shown.iter().map(|(key, _)| key))));
                if self.forms.insert(hash((key, form, is_certain))) {
                    let (route, is_touched) = (self.route.clone(), value.is_touched);
                    self.doubts.push(Doubt { route, is_certain, is_touched, is_shown: after.is_some() });
                }
            }
            self.route.pop();
        }
    }
}

impl Doubt {
    fn refusal(&self, given: &Tree) -> Refusal {
        let path = path_of(given, &self.route);
        match (self.is_touched, self.is_shown) {
            (false, _) => Refusal::Lost(path),
            (true, true) => Refusal::ReadOnlyField(path),
            (true, false) => Refusal::UnknownField(path),
        }
    }
}

fn part_at<'a>(tree: &'a mut Tree, route: &[usize]) -> &'a mut Tree {
    route.iter().fold(tree, |tree, &index| match &mut tree.data {
        Data::List(items) => &mut items[index],
        Data::Object(fields) => &mut fields[index].1,
        _ => unreachable!("a route leads through lists and objects"),
    })
}

fn path_of(tree: &Tree, route: &[usize]) -> Path {
    match (&tree.data, route) {
        (Data::List(items), [index, rest @ ..]) => path_of(&items[*index], rest).in_item(*index),
        (Data::Object(fields), [index, rest @ ..]) => path_of(&fields[*index].1, rest).in_field(&fields[*index].0),
        _ => Path::default(),
    }
}
