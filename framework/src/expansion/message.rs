//! Text put together at compile time, where `format!` does not work.

const CAPACITY: usize = 1024;

pub struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Message {
    pub(super) const fn of(pieces: &[&str]) -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }.and(pieces)
    }

    /// Appends `pieces`. A piece that does not fit is left out whole, so that no character is cut in two.
    pub(super) const fn and(mut self, mut pieces: &[&str]) -> Self {
        while let [piece, rest @ ..] = pieces {
            let (_, free) = self.bytes.split_at_mut(self.len);
            if let Some((room, _)) = free.split_at_mut_checked(piece.len()) {
                room.copy_from_slice(piece.as_bytes());
                self.len += piece.len();
            }
            pieces = rest;
        }
        self
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

/// Compares two names or keys, ignoring `r#` in both.
pub(super) const fn same(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    loop {
        match (a, b) {
            ([b'r', b'#', rest @ ..], _) => a = rest,
            (_, [b'r', b'#', rest @ ..]) => b = rest,
            ([x, xs @ ..], [y, ys @ ..]) if *x == *y => (a, b) = (xs, ys),
            _ => return a.is_empty() && b.is_empty(),
        }
    }
}
