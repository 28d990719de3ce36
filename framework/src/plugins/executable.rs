//! An extension that is a program, run once for each call.

use std::io::{self, ErrorKind, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::load::TIME_LIMIT;
use super::process::{Installed, LARGEST_ANSWER, Process};
use super::snapshot::File;
use super::wait::{Deadline, Failure, Wait};

/// Says why the system would refuse to run it, in better words than the system's.
pub(super) fn check(file: &File) -> Result<(), &'static str> {
    let first_line = file.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if !file.is_executable {
        Err("it has no run bit; `chmod +x` it, or end its name in `.py`")
    } else if first_line.starts_with("\u{feff}".as_bytes())
        || (first_line.starts_with(b"#!") && first_line.ends_with(b"\r"))
    {
        Err("the system cannot run a script that has a BOM or CRLF line ends; save it without")
    } else {
        Ok(())
    }
}

/// Returns what it printed.
pub(super) fn run(installed: &Installed, path: &str, request: &str, wait: &mut Wait) -> Result<Vec<u8>, Failure> {
    let mut process = spawn(installed, path, request).map_err(|error| format!("cannot be run: {error}"))?;
    let deadline = Deadline::after(TIME_LIMIT);

    let (stdout, (sender, receiver)) = (process.child.stdout.take().expect("it is piped"), mpsc::channel());
    thread::spawn(move || {
        let mut answer = Vec::new();
        sender.send(stdout.take(LARGEST_ANSWER).read_to_end(&mut answer).map(|_| answer))
    });
    let answer = loop {
        if let Ok(read) = receiver.recv_timeout(wait.slice(deadline)?) {
            break read.map_err(|error| format!("cannot be read: {error}"))?;
        }
    };
    if answer.len() as u64 == LARGEST_ANSWER {
        return Err("answered with more than 64 MiB".to_owned().into());
    }
    loop {
        match process.wait_until(Instant::now() + wait.slice(deadline)?) {
            Some(status) if status.success() => return Ok(answer),
            None => {}
            status => return Err(process.ending(status).into()),
        }
    }
}

fn spawn(installed: &Installed, path: &str, request: &str) -> io::Result<Process> {
    installed.create_data_dir()?;
    // A file, unlike a pipe, does not mind a program that never reads it.
    let mut input = tempfile::tempfile()?;
    input.write_all(request.as_bytes())?;
    input.rewind()?;

    let mut command = Command::new(installed.files().join(path));
    command.stdin(input).stdout(Stdio::piped());
    // A process that another thread started while we wrote the copy holds it open for a moment.
    for _ in 0..100 {
        match installed.spawn(&mut command) {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => thread::sleep(Duration::from_millis(10)),
            other => return other,
        }
    }
    installed.spawn(&mut command)
}
