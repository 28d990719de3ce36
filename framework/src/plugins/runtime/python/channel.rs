//! A socket to a worker that carries one call at a time, as lines of JSON.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;

use crate::plugins::runtime::wait::{Deadline, SLICE, Wait};
use crate::plugins::runtime::{Failure, LARGEST_ANSWER};

pub struct Channel {
    /// The number by which the worker knows this channel.
    pub number: u64,
    socket: BufReader<UnixStream>,
}

/// Why a line could not be sent or received.
pub enum Stop {
    /// The worker has closed the channel, and has probably ended.
    Closed,
    GaveUp(Failure),
}

impl Channel {
    /// Creates a channel, and also returns the worker's end of its socket.
    pub fn new(number: u64) -> io::Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(SLICE))?;
        ours.set_write_timeout(Some(SLICE))?;
        Ok((Self { number, socket: BufReader::new(ours) }, theirs))
    }

    pub fn send(&mut self, mut unsent: &[u8], wait: &mut Wait, deadline: Deadline) -> Result<(), Stop> {
        while !unsent.is_empty() {
            wait.slice(deadline).map_err(Stop::GaveUp)?;
            unsent = &unsent[moved(self.socket.get_mut().write(unsent))?..];
        }
        Ok(())
    }

    /// Reads one line. `look` is called between reads and can end the wait, so a slow trickle of bytes cannot outlast
    /// the deadline.
    pub fn receive(&mut self, mut look: impl FnMut() -> Result<(), Failure>) -> Result<Vec<u8>, Stop> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            look().map_err(Stop::GaveUp)?;
            let length = moved(self.socket.fill_buf().and_then(|mut bytes| bytes.read_until(b'\n', &mut line)))?;
            self.socket.consume(length);
            if line.len() >= LARGEST_ANSWER {
                return Err(Stop::GaveUp("answered with more than 64 MiB".to_owned().into()));
            }
        }
        Ok(line)
    }
}

/// How many bytes a read or write moved. It is zero if its time ran out.
fn moved(outcome: io::Result<usize>) -> Result<usize, Stop> {
    match outcome.map_err(|error| error.kind()) {
        Ok(length @ 1..) => Ok(length),
        Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => Ok(0),
        _ => Err(Stop::Closed),
    }
}
