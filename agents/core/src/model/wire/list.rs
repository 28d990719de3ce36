//! The JSON of a request's list of messages, to which more can be added.

use serde::Serialize;

/// The kind of an item. Some formats merge neighbouring items of the same kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    System,
    User,
    /// A user's message whose content is a list, where it is otherwise text.
    UserWithImages,
    Assistant,
    Result,
}

/// Serialised items with commas between them. Appending changes only the last [`List::OPEN_END`] existing bytes.
#[derive(Default)]
pub(in crate::model) struct List {
    pub(super) bytes: Vec<u8>,
    /// Each item's kind, and where it ends.
    pub(super) items: Vec<(Kind, usize)>,
}

impl List {
    /// The length of the `]}` or `"}` that closes an item which can be extended.
    pub(super) const OPEN_END: usize = 2;

    pub(super) fn last_kind(&self) -> Option<Kind> {
        self.items.last().map(|(kind, _)| *kind)
    }

    pub(super) fn push(&mut self, kind: Kind, item: &impl Serialize) {
        if !self.bytes.is_empty() {
            self.bytes.push(b',');
        }
        self.write(item);
        self.items.push((kind, self.bytes.len()));
    }

    /// Adds `part` to the last item if that is of this `kind`, and otherwise to a new item. `empty` is the new item
    /// without parts. Its last field must be the list of parts.
    pub(super) fn push_part(&mut self, kind: Kind, empty: &impl Serialize, part: &impl Serialize) {
        let is_first = self.last_kind() != Some(kind);
        if is_first {
            self.push(kind, empty);
        }
        self.extend_last(b"]}", |list| {
            list.bytes.extend((!is_first).then_some(b','));
            list.write(part);
        });
    }

    /// Adds to the text that is the last field of the last item.
    pub(super) fn append_text(&mut self, text: &str) {
        let quoted = serde_json::to_vec(text).expect("text is JSON");
        self.extend_last(b"\"}", |list| list.bytes.extend_from_slice(&quoted[1..quoted.len() - 1]));
    }

    fn extend_last(&mut self, end: &[u8; Self::OPEN_END], write: impl FnOnce(&mut Self)) {
        debug_assert!(self.bytes.ends_with(end));
        self.bytes.truncate(self.bytes.len() - end.len());
        write(self);
        self.bytes.extend_from_slice(end);
        self.items.last_mut().expect("there is an item to extend").1 = self.bytes.len();
    }

    fn write(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.bytes, value).expect("every key is a string");
    }
}
