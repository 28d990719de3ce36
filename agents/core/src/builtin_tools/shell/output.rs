use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, mem};

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::config::Secrets;
use crate::tool::cut::{self, MARGIN};

/// How many bytes are shown from the start of long output, and how many from its end.
const SHOWN: usize = 16 * 1024;
const KEPT: usize = SHOWN + MARGIN;

/// The start and the end of a stream of any length. The middle is discarded.
#[derive(Clone, Default)]
struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    length: u64,
}

/// An [`Output`] that can be looked at while it grows. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Shared(Arc<Mutex<Output>>);

impl Shared {
    /// Reads `stream` to its end. If the future is cancelled, the bytes read so far are kept.
    pub async fn read_from(&self, mut stream: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match stream.read(&mut buffer).await? {
                0 => return Ok(()),
                count => self.lock().push(&buffer[..count]),
            }
        }
    }

    pub fn text(&self, secrets: &Secrets) -> String {
        self.lock().clone().into_text(secrets)
    }

    /// Takes the text that has arrived since the last call, and ends it with a newline.
    ///
    /// Unless `is_over`, an unfinished last word is left for the next call, because it could be half of a key.
    pub fn take_text(&self, secrets: &Secrets, is_over: bool) -> String {
        let mut output = self.lock();
        let mut taken = mem::take(&mut *output);
        if !is_over && taken.length <= 2 * KEPT as u64 {
            let mut bytes = [mem::take(&mut taken.head), Vec::from(mem::take(&mut taken.tail))].concat();
            let word = bytes.iter().rev().take(MARGIN).take_while(|byte| !byte.is_ascii_whitespace()).count();
            output.push(&bytes.split_off(bytes.len() - word));
            taken.length = 0;
            taken.push(&bytes);
        }
        let text = taken.into_text(secrets);
        if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
    }

    fn lock(&self) -> MutexGuard<'_, Output> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Output {
    fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }

    fn into_text(self, secrets: &Secrets) -> String {
        let Self { head, tail, length } = self;
        let tail = Vec::from(tail);
        if length <= 2 * KEPT as u64 {
            return String::from_utf8_lossy(&[head, tail].concat()).into_owned();
        }
        let (head, tail) = (cut::without_end_margin(&head, secrets), cut::without_start_margin(&tail, secrets));
        format!("{head}\n[Cut: these are the two ends of {length} bytes.]\n{tail}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_held_does_not_grow_with_the_stream() {
        let mut output = Output::default();
        (0..10_000).for_each(|_| output.push(&[b'x'; 1000]));
        assert!(output.head.capacity() + output.tail.capacity() < 5 * KEPT);
        let end = "x".repeat(SHOWN);
        let expected = format!("{end}\n[Cut: these are the two ends of 10000000 bytes.]\n{end}");
        assert_eq!(output.into_text(&Secrets::default()), expected);
    }
}
