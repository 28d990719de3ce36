use std::collections::VecDeque;
use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::config::Secrets;
use crate::tool::cut::{self, MARGIN};

/// How much is shown of each end.
const SHOWN: usize = 16 * 1024;
const KEPT: usize = SHOWN + MARGIN;

/// The two ends of a stream of any length.
#[derive(Default)]
pub(super) struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    length: u64,
}

impl Output {
    /// Reads to the end. If it is cancelled, what was read is kept.
    pub async fn read_from(&mut self, mut stream: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match stream.read(&mut buffer).await? {
                0 => return Ok(()),
                count => self.push(&buffer[..count]),
            }
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }

    pub fn into_text(self, secrets: &Secrets) -> String {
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
