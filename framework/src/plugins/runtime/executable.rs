//! An extension that is a program, run once for each call.

use std::future::ready;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::external::{Installed, Process, Request, Turn, Turns, parse_answer};
use super::wait::Deadline;
use super::{Callee, Declared, LARGEST_ANSWER, LaterReply, Manifest, Reply, Runtime, Source};
use crate::plugins::base::{Reader, Rejection};
use crate::plugins::system;
use crate::plugins::trust::File;

struct Executables {
    turns: Turns,
    installed: Arc<Installed>,
    /// The path of each executable, by the index of its extension.
    paths: Vec<String>,
}

pub fn start(source: &Source<'_>, files: &[&File]) -> Result<(Arc<dyn Runtime>, Manifest), String> {
    let installed = source.installed()?;
    let turns = Turns::new(source.host);
    let mut manifest = Manifest::default();
    for file @ File { path, .. } in files {
        if let Err(cause) = system::check_runnable(file) {
            manifest.errors.insert(path.clone(), format!("{path}: {cause}"));
        }
        let (loading, file) = (path.clone(), path.clone());
        manifest.extensions.push(Declared { loading, file, line: 1, takes_all: true, ..Declared::default() });
    }
    let paths = files.iter().map(|file| file.path.clone()).collect();
    Ok((Arc::new(Executables { turns, installed, paths }), manifest))
}

impl Executables {
    fn work(
        &self,
        callee: &Callee,
        reader: &mut Reader<'_>,
    ) -> Result<impl FnOnce(&mut Turn<'_>) -> Reply + use<>, Rejection> {
        #[derive(serde::Serialize)]
        struct Extra<'a> {
            #[serde(skip_serializing_if = "Option::is_none")]
            settings: Option<&'a Value>,
        }

        reader.read_all()?;
        let request = Request::line(callee.target, &reader.read, Extra { settings: self.installed.settings() });
        let (installed, path, limit) = (Arc::clone(&self.installed), self.paths[callee.id].clone(), callee.limit);
        Ok(move |turn: &mut Turn<'_>| run(&installed, &path, &request, limit, turn))
    }
}

impl Runtime for Executables {
    fn call(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> Reply {
        self.work(callee, reader).map_or_else(|fault| Ok(Err(fault)), |work| self.turns.now(work))
    }

    fn call_later(&self, callee: &Arc<Callee>, reader: &mut Reader<'_>) -> LaterReply {
        match self.work(callee, reader) {
            Ok(work) => self.turns.later(work),
            Err(fault) => Box::pin(ready(Ok(Err(fault)))),
        }
    }
}

fn run(installed: &Installed, path: &str, request: &str, limit: Duration, turn: &mut Turn<'_>) -> Reply {
    let wait = &mut *turn.wait;
    wait.may_begin()?;
    let mut process = spawn(installed, path, request).map_err(|error| format!("cannot be run: {error}"))?;
    let deadline = Deadline::after(limit);

    let (stdout, (sender, receiver)) = (process.take_output(), mpsc::channel());
    thread::spawn(move || {
        let mut answer = Vec::new();
        sender.send(stdout.take(LARGEST_ANSWER as u64).read_to_end(&mut answer).map(|_| answer))
    });
    let answer = loop {
        if let Ok(read) = receiver.recv_timeout(wait.slice(deadline)?) {
            break read.map_err(|error| format!("cannot be read: {error}"))?;
        }
    };
    if answer.len() == LARGEST_ANSWER {
        return Err("answered with more than 64 MiB".to_owned().into());
    }
    process.succeed(wait, deadline)?;
    Ok(parse_answer(&answer, false))
}

fn spawn(installed: &Installed, path: &str, request: &str) -> io::Result<Process> {
    installed.create_data_dir()?;
    // Use a file for standard input, since writing to a pipe could block if the program never reads it.
    let mut input = tempfile::tempfile()?;
    input.write_all(request.as_bytes())?;
    input.rewind()?;

    let mut command = Command::new(system::place_in(&installed.files(), path));
    command.stdin(input).stdout(Stdio::piped());
    // Retry while the file is busy: a process that another thread started while we wrote the copy holds it open for a
    // moment.
    for _ in 0..100 {
        match installed.spawn(&mut command) {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => thread::sleep(Duration::from_millis(10)),
            other => return other,
        }
    }
    installed.spawn(&mut command)
}
