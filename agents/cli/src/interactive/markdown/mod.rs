//! Markdown, rendered as it arrives.

mod render;
mod table;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use self::render::render;
use crate::terminal::line::Line;
use crate::terminal::masked;

/// A block larger than this is rendered again only when it has grown by a fraction of its size.
/// That keeps the total time linear in the length of the text.
const LARGE_BLOCK: usize = 16 << 10;
const GROWTH_DIVISOR: usize = 32;

/// A last word this long may be the start of an API key. It is held back until it ends or the stream stalls.
const LONG_WORD: usize = 8;
const STALL: Duration = Duration::from_secs(1);

pub fn rows(text: &str, width: usize) -> Vec<Line> {
    render(&masked(text.to_owned()), width).rows
}

/// Renders streamed Markdown. Each row is returned once, when no later text can change it.
#[derive(Default)]
pub struct Stream {
    /// The text from the start of the last top-level block.
    source: String,
    grew_at: Option<Instant>,
    /// How many rows of `source` have been returned. Once any have, `width` stays fixed until the block ends.
    given: usize,
    width: usize,
    /// How many bytes of `source` were last rendered.
    rendered: usize,
    live: Vec<Line>,
}

impl Stream {
    pub fn push(&mut self, delta: &str) {
        self.source.push_str(delta);
        self.grew_at = Some(Instant::now());
    }

    /// Renders the new text, and returns the rows that have become final.
    pub fn advance(&mut self, width: usize) -> Vec<Line> {
        let width = self.width_for(width);
        let step = if self.rendered > LARGE_BLOCK { self.rendered / GROWTH_DIVISOR } else { 1 };
        if self.source.len() < self.rendered + step && width == self.width {
            return Vec::new();
        }
        self.source = masked(std::mem::take(&mut self.source));
        let words = self.source.trim_end_matches(|c: char| c.is_ascii_graphic()).len();
        let is_flowing = self.grew_at.is_some_and(|time| time.elapsed() < STALL);
        let holds_word = is_flowing && (LONG_WORD..LARGE_BLOCK).contains(&(self.source.len() - words));
        let end = if holds_word { words } else { self.source.len() };

        let mut page = render(&self.source[..end], width);
        let settled = page.settled.max(self.given);
        self.live = page.rows.split_off(settled.min(page.rows.len()));
        let finished = page.rows.split_off(self.given.min(page.rows.len()));
        self.source.drain(..page.last_block.offset);
        (self.given, self.rendered, self.width) = (settled - page.last_block.row, end - page.last_block.offset, width);
        finished
    }

    /// The rows after the final ones, which more text may still change.
    pub fn live(&self) -> &[Line] {
        &self.live
    }

    /// Returns all rows that have not been returned yet.
    pub fn finish(self, width: usize) -> Vec<Line> {
        rows(&self.source, self.width_for(width)).into_iter().skip(self.given).collect()
    }

    fn width_for(&self, wanted: usize) -> usize {
        if self.given == 0 { wanted } else { self.width }
    }
}
