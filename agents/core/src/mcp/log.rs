//! What a server printed, and what happened to it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::config::Secrets;
use crate::tool::cut::shorten;

const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 1000;

/// The latest lines, with no secret in them. Clones share it.
#[derive(Clone)]
pub(super) struct Log {
    lines: Arc<Mutex<VecDeque<String>>>,
    secrets: [Secrets; 2],
}

impl Log {
    pub fn new(of_entry: Secrets, of_process: Secrets) -> Self {
        Self { lines: Arc::default(), secrets: [of_entry, of_process] }
    }

    /// `text` as one short line, fit for the log or for an error.
    pub fn clean(&self, mut text: String) -> String {
        self.secrets.iter().for_each(|secrets| secrets.mask(&mut text));
        shorten(text, LONGEST_LINE, "…", &Secrets::default()).trim_end().replace(char::is_control, " ")
    }

    /// Returns the line as it is kept.
    pub fn add(&self, text: String) -> String {
        let (line, mut lines) = (self.clean(text), lock(&self.lines));
        if lines.len() == MOST_LINES {
            lines.pop_front();
        }
        lines.push_back(line.clone());
        line
    }

    pub fn lines(&self) -> Vec<String> {
        lock(&self.lines).iter().cloned().collect()
    }
}
