//! The spinner's row.

use std::time::{Duration, Instant};

use hookpoint_agent::Usage;

use crate::frontend;
use crate::terminal::line::{Line, accent, dim};

const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
pub const FRAME_TIME: Duration = Duration::from_millis(80);
/// Used to estimate tokens until the provider reports its count.
const BYTES_PER_TOKEN: u64 = 4;

pub struct Status {
    began: Instant,
    pub activity: &'static str,
    usage: Usage,
    uncounted_bytes: u64,
}

impl Status {
    pub fn new() -> Self {
        Self { began: Instant::now(), activity: "Working", usage: Usage::default(), uncounted_bytes: 0 }
    }

    pub fn streamed(&mut self, activity: &'static str, delta: &str) {
        self.activity = activity;
        self.uncounted_bytes += delta.len() as u64;
    }

    pub fn count(&mut self, usage: Usage) {
        self.usage += usage;
        self.uncounted_bytes = 0;
    }

    pub fn spinner(&self, width: usize) -> Line {
        let frame = FRAMES[(self.began.elapsed().as_millis() / FRAME_TIME.as_millis()) as usize % FRAMES.len()];
        let brief = format!(" {} · {}{}", self.activity, self.figures(), frontend::status());
        let whole = format!("{brief} · Esc stops");
        Line::new(accent(), frame).and(dim(), if whole.chars().count() + 1 < width { &whole } else { &brief })
    }

    /// The elapsed time and the tokens used, as in `12s · 3.4k tokens`.
    pub fn figures(&self) -> String {
        let time = match self.began.elapsed().as_secs() {
            seconds @ ..60 => format!("{seconds}s"),
            seconds => format!("{}m {}s", seconds / 60, seconds % 60),
        };
        let estimate = self.uncounted_bytes.div_ceil(BYTES_PER_TOKEN);
        let about = if estimate > 0 || self.usage.estimated { "~" } else { "" };
        match self.usage.input_tokens.saturating_add(self.usage.output_tokens).saturating_add(estimate) {
            0 => time,
            tokens @ ..1000 => format!("{time} · {about}{tokens} tokens"),
            tokens => format!("{time} · {about}{:.1}k tokens", tokens as f64 / 1000.0),
        }
    }
}
