//! The limits on what a plugin prints in one call.

/// `SHOWN` bytes are passed on to the host. An extension that prints more than `FLOOD` bytes counts as broken.
const SHOWN: usize = 64 << 10;
const FLOOD: usize = 16 << 20;
/// Longer lines are passed on in pieces.
pub const LONGEST_LINE: usize = 4096;
pub const FLOODED: &str = "printed more than 16 MiB in one call";

/// How many bytes a call has printed.
#[derive(Default, Clone, Copy)]
pub struct Printed(pub usize);

impl Printed {
    /// Counts a line, and returns what to tell the host, if anything.
    pub fn add(&mut self, line: &[u8]) -> Option<String> {
        let before = self.0;
        self.0 += line.len();
        if self.0 <= SHOWN {
            return Some(String::from_utf8_lossy(line).trim_end().to_owned());
        }
        (before <= SHOWN).then(|| "(the rest of this call's output is left out)".to_owned())
    }

    pub fn is_flood(self) -> bool {
        self.0 > FLOOD
    }
}
