//! The only writer to the terminal. A row is either finished or live.
//! Finished rows scroll away, while live rows stay at the bottom and are redrawn as they change.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::kind::is_dumb;
use super::line::Line;

/// How many rows may wait for a [`Hold`] to end. Later ones are counted and dropped.
const MOST_WAITING: usize = 10_000;

static SCREEN: Mutex<Screen> =
    Mutex::new(Screen { live: Vec::new(), width: 0, is_after_gap: true, holds: 0, waiting: Vec::new(), dropped: 0 });

struct Screen {
    /// The live rows. The cursor is at the end of the last one or, if there are none, at the start of an empty row.
    live: Vec<Line>,
    /// The width that `live` was drawn at.
    width: usize,
    is_after_gap: bool,
    holds: usize,
    waiting: Vec<Line>,
    dropped: usize,
}

fn screen() -> MutexGuard<'static, Screen> {
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn size() -> (usize, usize) {
    let known = rustix::termios::tcgetwinsize(io::stderr()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    known.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
}

pub fn width() -> usize {
    size().0
}

/// Adds finished rows above the live ones. Consecutive empty rows are merged into one.
pub fn print(rows: Vec<Line>) {
    let mut screen = screen();
    let live = screen.live.clone();
    screen.update(rows, live);
}

/// Adds finished rows, and replaces the live ones.
pub fn update(finished: Vec<Line>, live: Vec<Line>) {
    screen().update(finished, live);
}

pub fn is_held() -> bool {
    screen().holds > 0
}

/// Takes the rows that are waiting for a [`Hold`] to end, so that the holder can show them itself.
pub fn take_waiting() -> Vec<Line> {
    screen().take_waiting()
}

/// Exclusive use of the screen by a prompt or a question. Other output waits until this is dropped.
pub struct Hold {
    is_mid_row: bool,
}

impl Hold {
    pub fn new() -> Self {
        let mut screen = screen();
        screen.draw(Vec::new(), Vec::new());
        screen.holds += 1;
        Self { is_mid_row: false }
    }

    pub fn update(&self, finished: Vec<Line>, live: Vec<Line>) {
        screen().draw(finished, live);
    }

    /// Writes `prompt` and leaves the cursor after it, for the user to type there.
    pub fn prompt(&mut self, prompt: &Line) {
        write(&prompt.painted());
        self.is_mid_row = true;
    }

    /// Records that something else, such as the terminal's echo, has written up to the end of a row.
    pub fn row_ended(&mut self) {
        screen().is_after_gap = false;
        self.is_mid_row = false;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if self.is_mid_row {
            write("\n");
            self.row_ended();
        }
        let mut screen = screen();
        screen.holds -= 1;
        let waiting = screen.take_waiting();
        screen.update(waiting, Vec::new());
    }
}

impl Screen {
    fn update(&mut self, finished: Vec<Line>, live: Vec<Line>) {
        if self.holds == 0 {
            return self.draw(finished, live);
        }
        let room = MOST_WAITING.saturating_sub(self.waiting.len());
        self.dropped += finished.len().saturating_sub(room);
        self.waiting.extend(finished.into_iter().take(room));
    }

    fn take_waiting(&mut self) -> Vec<Line> {
        let mut rows = std::mem::take(&mut self.waiting);
        if let dropped @ 1.. = std::mem::take(&mut self.dropped) {
            rows.push(Line::new(super::line::dim(), &format!("… and {dropped} more")));
        }
        rows
    }

    fn draw(&mut self, mut finished: Vec<Line>, mut live: Vec<Line>) {
        let (width, height) = size();
        self.is_after_gap = merge_gaps(&mut finished, self.is_after_gap);
        merge_gaps(&mut live, self.is_after_gap);
        // The cursor can't go back to a row that has scrolled away.
        let room = if is_dumb() { 0 } else { height.saturating_sub(2).max(1) };
        let live = Vec::from_iter(live[live.len().saturating_sub(room)..].iter().map(|row| row.clipped(width)));
        if finished.is_empty() && live == self.live {
            return;
        }

        let wanted = || finished.iter().chain(&live);
        let same = self.live.iter().zip(wanted()).take_while(|(old, new)| width == self.width && old == new).count();
        // The row with the cursor is always redrawn, so the last old row and the last new live row are never kept.
        let kept = same.min(self.live.len().saturating_sub(1)).min(finished.len() + live.len().saturating_sub(1));
        // If the terminal has been made narrower, each old row may now wrap over several rows.
        let stale: usize = self.live[kept..].iter().map(|row| row.width().div_ceil(width).max(1)).sum();
        let mut codes = match stale {
            0 => String::new(),
            1 => "\r\x1b[J".to_owned(),
            _ => format!("\r\x1b[{}A\x1b[J", stale - 1),
        };
        codes.extend(wanted().skip(kept).map(|row| row.painted() + "\n"));
        if !live.is_empty() {
            codes.pop();
        }
        write(&codes);
        (self.live, self.width) = (live, width);
    }
}

/// Drops each empty row that follows another. Returns whether the last row is an empty one.
fn merge_gaps(rows: &mut Vec<Line>, mut is_after_gap: bool) -> bool {
    rows.retain(|row| !(std::mem::replace(&mut is_after_gap, row.is_empty()) && row.is_empty()));
    is_after_gap
}

fn write(text: &str) {
    // If this fails there is nowhere left to say so.
    let _ = io::stderr().write_all(text.as_bytes());
}
