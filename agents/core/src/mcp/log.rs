//! What a server printed, and what happened to it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::config::Secrets;
use crate::tool::cut::shorten;

const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 1000;

/// The latest lines of a server's log, with secrets masked. Clones share the lines.
#[derive(Clone)]
pub(super) struct Log {
    lines: Arc<Mutex<VecDeque<String>>>,
    secrets: [Secrets; 2],
}

impl Log {
    pub fn new(of_entry: Secrets, of_process: Secrets) -> Self {
        Self { lines: Arc::default(), secrets: [of_entry, of_process] }
    }

    /// Masks `text` and makes it one short line, fit for the log or for an error.
    pub fn clean(&self, mut text: String) -> String {
        self.secrets.iter().for_each(|secrets| secrets.mask(&mut text));
        shorten(text, LONGEST_LINE, "…", &Secrets::default()).trim_end().replace(char::is_control, " ")
    }

    /// Adds a line, and returns it as it was stored: masked and shortened.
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
