//! Input that the user types while no prompt or question is shown. It is never taken as the answer to a question.

use std::collections::VecDeque;
use std::mem;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::keyboard::{self, ESCAPE};
use super::screen;

const LOOK_EVERY: Duration = Duration::from_millis(20);
const PAUSE_IN_TYPING: Duration = Duration::from_millis(800);
/// An escape byte with nothing after it within this time is the Esc key, not the start of an escape sequence.
const REST_OF_A_CODE: Duration = Duration::from_millis(60);
/// Keys that are typed during shorter work are left for the next prompt, whose editor knows more of them.
const BRIEF_WORK: Duration = Duration::from_millis(400);

static TYPED: Mutex<Typed> =
    Mutex::new(Typed { line: Vec::new(), lines: VecDeque::new(), code: Vec::new(), last_key: None, is_kept: false });

struct Typed {
    /// The line that is not finished.
    line: Vec<u8>,
    lines: VecDeque<String>,
    /// The bytes of an escape sequence that have arrived so far.
    code: Vec<u8>,
    last_key: Option<Instant>,
    /// Whether the chat will use the typed text. If not, the next question discards the text.
    is_kept: bool,
}

fn typed() -> MutexGuard<'static, Typed> {
    TYPED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Typed {
    fn read_waiting(&mut self) {
        while let Some(byte) = keyboard::waiting_byte() {
            self.last_key = Some(Instant::now());
            match (byte, &self.code[..]) {
                (ESCAPE, _) => self.code = vec![ESCAPE],
                (b'[' | b'O', [ESCAPE]) | (..b'@', [ESCAPE, _, ..]) => self.code.push(byte),
                // Alt-Enter adds a line, as at the prompt.
                (b'\n' | b'\r', [ESCAPE]) => (self.code, self.line) = (Vec::new(), [&self.line[..], b"\n"].concat()),
                (_, [_, ..]) => self.code.clear(),
                (b'\n' | b'\r', []) => {
                    let line = String::from_utf8_lossy(&mem::take(&mut self.line)).into_owned();
                    self.lines.extend((!line.trim().is_empty()).then_some(line));
                }
                (_, []) => keyboard::edit(&mut self.line, byte),
            }
        }
        if self.code == [ESCAPE] && self.has_paused(REST_OF_A_CODE) {
            self.code.clear();
            keyboard::interrupt();
        }
    }

    /// Reads what is waiting and keeps it for the chat, unless a question holds the screen.
    fn listen(&mut self) {
        self.is_kept = true;
        if !screen::is_held() {
            self.read_waiting();
        }
    }

    fn has_paused(&self, pause: Duration) -> bool {
        self.last_key.is_none_or(|time| time.elapsed() >= pause)
    }
}

/// A thread that reads keys until this is dropped, so that Esc is seen while a plugin blocks the runtime's thread.
pub struct Listener {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub fn start() -> Self {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut pause = BRIEF_WORK;
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                typed().listen();
                pause = LOOK_EVERY;
            }
        });
        Self { stop, thread: Some(thread) }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // Both fail only if the thread has panicked, and then it reads no more keys either.
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Waits for the next whole line. Esc [interrupts](keyboard::interrupt) meanwhile.
pub async fn next_line() -> String {
    loop {
        {
            let mut typed = typed();
            typed.listen();
            if let Some(line) = typed.lines.pop_front() {
                return line;
            }
        }
        sleep(LOOK_EVERY).await;
    }
}

/// The line that is being typed.
pub fn unfinished() -> String {
    String::from_utf8_lossy(&typed().line).into_owned()
}

/// Stops keeping what is typed, and returns the whole lines and the unfinished one.
pub fn take() -> (Vec<String>, String) {
    let mut typed = typed();
    (typed.is_kept, typed.code) = (false, Vec::new());
    (mem::take(&mut typed.lines).into(), String::from_utf8_lossy(&mem::take(&mut typed.line)).into_owned())
}

/// Consumes everything that was typed ahead. If the user is in the middle of a line, waits for a pause first.
///
/// Returns the text if it is being discarded, and otherwise an empty string.
pub async fn let_finish() -> String {
    loop {
        let (is_done, is_kept) = {
            let mut typed = typed();
            typed.read_waiting();
            let is_mid_line = !typed.line.is_empty() && !typed.has_paused(PAUSE_IN_TYPING);
            (!is_mid_line && typed.code != [ESCAPE], typed.is_kept)
        };
        if is_done {
            let (lines, unfinished) = if is_kept { Default::default() } else { take() };
            return Vec::from_iter(lines.iter().chain([&unfinished]).flat_map(|line| line.split_whitespace()))
                .join(" ");
        }
        sleep(LOOK_EVERY).await;
    }
}
