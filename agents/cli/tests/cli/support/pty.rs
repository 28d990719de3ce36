//! The binary in a pseudo-terminal, and the screen that a user would see.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZero;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

/// Enough rows that nothing scrolls away.
const ROWS: u16 = 300;
const CURSOR_QUERY: &[u8] = b"\x1b[6n";

pub struct Pty {
    child: Child,
    terminal: File,
    output: Arc<Mutex<Output>>,
}

struct Output {
    bytes: Vec<u8>,
    parser: vt100::Parser,
}

impl Pty {
    pub fn start(command: &Command) -> Self {
        Self::new(command, 80, true)
    }

    /// Without `tells_cursor` it is a bare terminal, which answers no query.
    pub fn new(command: &Command, columns: u16, tells_cursor: bool) -> Self {
        let terminal = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap());
        grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(ptsname(&terminal, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
        tcsetwinsize(&terminal, size(columns)).unwrap();

        // Only a controlling terminal turns Ctrl-C into a signal.
        let child = Command::new("setsid")
            .arg("--ctty")
            .arg(command.get_program())
            .args(command.get_args())
            .current_dir(command.get_current_dir().unwrap())
            .env_clear()
            .env("TERM", "xterm-256color")
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .stdin(device.try_clone().unwrap())
            .stdout(device.try_clone().unwrap())
            .stderr(device)
            .spawn()
            .unwrap();

        let output = Arc::new(Mutex::new(Output {
            bytes: Vec::new(),
            parser: vt100::Parser::new(positive(ROWS), positive(columns), 0),
        }));
        let (mut far_end, shared) = (terminal.try_clone().unwrap(), Arc::clone(&output));
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = far_end.read(&mut buffer) {
                let mut output = shared.lock().unwrap();
                for byte in &buffer[..length] {
                    output.bytes.push(*byte);
                    output.parser.process(&[*byte]);
                    if tells_cursor && output.bytes.ends_with(CURSOR_QUERY) {
                        let (row, column) = output.parser.screen().cursor_position();
                        // The process may already have exited.
                        let _ = far_end.write_all(format!("\x1b[{};{}R", row + 1, column + 1).as_bytes());
                    }
                }
            }
        });
        Self { child, terminal, output }
    }

    pub fn press(&self, keys: &str) {
        (&self.terminal).write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for an empty prompt, types `line` and Enter, and waits until the line is taken.
    #[track_caller]
    pub fn enter(&self, line: &str) {
        let before = self.prompt();
        self.press(&format!("{line}\r"));
        self.wait("the line to be taken", |screen| screen != before);
    }

    /// Enters `line`, and returns the screen once the prompt is back.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.enter(line);
        self.prompt()
    }

    /// Waits for an empty prompt under its heading.
    #[track_caller]
    pub fn prompt(&self) -> String {
        self.wait(
            "the prompt",
            |screen| matches!(Vec::from_iter(screen.lines())[..], [.., "", heading, ">"] if heading.contains(" · ")),
        )
    }

    /// Waits for an approval question that has no answer yet.
    #[track_caller]
    pub fn question(&self) -> String {
        self.wait("the question", |screen| screen.ends_with("[a]lways:") || screen.ends_with("[N]o:"))
    }

    #[track_caller]
    pub fn answer(&self, line: &str) {
        let before = self.question();
        self.press(&format!("{line}\r"));
        self.wait("the answer to be taken", |screen| screen != before);
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.wait(text, |screen| screen.contains(text))
    }

    /// Returns the first screen that meets `condition`, within a minute.
    #[track_caller]
    pub fn wait(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        for _ in 0..6_000 {
            let screen = self.screen();
            if condition(&screen) {
                return screen;
            }
            thread::sleep(Duration::from_millis(10));
        }
        panic!("waited in vain for: {what}\n{}", self.screen());
    }

    /// Each row without the spaces at its end, down to the last that has text.
    pub fn screen(&self) -> String {
        let output = self.output.lock().unwrap();
        let rows = output.parser.screen().rows(0, output.parser.screen().size().1.get());
        String::from_iter(rows.map(|row| row.trim_end().to_owned() + "\n")).trim_end().to_owned()
    }

    /// All that was written, with its escape codes.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap().bytes).into_owned()
    }

    /// Whether a row was too long, so that the terminal had to fold it.
    pub fn has_overflowed(&self) -> bool {
        let output = self.output.lock().unwrap();
        (0..ROWS).any(|row| output.parser.screen().row_wrapped(row))
    }

    pub fn resize(&self, columns: u16) {
        self.output.lock().unwrap().parser.screen_mut().set_size(positive(ROWS), positive(columns));
        tcsetwinsize(&self.terminal, size(columns)).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the exit status, and checks that the terminal is left fit for a shell.
    #[track_caller]
    pub fn status(&mut self) -> Option<i32> {
        let child = std::cell::RefCell::new(&mut self.child);
        super::eventually(|| child.borrow_mut().try_wait().unwrap().is_some());
        let modes = tcgetattr(&self.terminal).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG), "{modes:?}");
        assert!(!modes.contains(LocalModes::NOFLSH));
        super::eventually(|| {
            let output = self.output.lock().unwrap();
            !output.parser.screen().bracketed_paste() && !output.parser.screen().hide_cursor()
        });
        self.child.wait().unwrap().code()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        // SIGTERM, unlike SIGKILL, lets the process end its plugins and commands.
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::TERM);
            let _ = (0..1_000).find(|_| {
                thread::sleep(Duration::from_millis(10));
                !matches!(self.child.try_wait(), Ok(None))
            });
        }
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn positive(count: u16) -> NonZero<u16> {
    NonZero::new(count).unwrap()
}

fn size(columns: u16) -> Winsize {
    Winsize { ws_row: ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }
}
