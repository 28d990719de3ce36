//! A host with a few points, and folders to put plugins in.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use hookpoint::plugins::{Builder, Status};
use hookpoint::{Phase, Plugins, extensible, extension};
use tempfile::TempDir;

pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
pub const START: &str = "_functions/shop/order/start";
pub const LATER: &str = "_functions/shop/later/start";
pub const ECHO: &str = "_functions/shop/echo/start";
pub const END: &str = "_functions/shop/order/end";

#[extensible(module = "shop")]
pub fn order(items: Vec<String>, from: &str) -> Result<Vec<String>, String> {
    if from == "nobody" { Err("no customer".into()) } else { Ok(items) }
}

#[extensible(module = "shop")]
pub async fn later(value: u8) -> Result<u8, String> {
    Ok(value)
}

#[extensible(module = "shop")]
pub fn shipping(grams: u32) -> u32 {
    grams
}

#[extensible(module = "shop")]
pub fn echo(value: serde_json::Value) -> Result<serde_json::Value, String> {
    Ok(value)
}

#[extensible(module = "shop")]
#[expect(dead_code)]
fn opaque(_lock: &std::sync::Once) {}

#[extension(start = order)]
fn wrap(items: &mut Vec<String>) {
    items.push("linked".into());
}

#[extension(start = order, guard)]
fn no_thieves(from: &str) -> Result<(), String> {
    if from == "thief" { Err("linked guard".into()) } else { Ok(()) }
}

pub fn ordered() -> Result<String, String> {
    order(Vec::new(), "ann").map(|items| items.join(" "))
}

/// An extension on `order` with this body.
pub fn python(options: &str, body: &str) -> String {
    format!("import hookpoint, os, sys, time\n@hookpoint.extension({options})\ndef hook(items):\n    {body}\n")
}

pub fn appending(label: &str) -> String {
    python("", &format!("items.append({label:?})"))
}

/// The name and text of a script for this system, given its body for `sh` and for `cmd`.
pub fn script(stem: &str, [sh, cmd]: [&str; 2]) -> (String, String) {
    match cfg!(windows) {
        true => (format!("{stem}.cmd"), format!("@echo off\n{cmd}\n").replace('\n', "\r\n")),
        false => (format!("{stem}.sh"), format!("#!/bin/sh\n{sh}\n")),
    }
}

/// A [`script`] that prints one line.
pub fn printing(stem: &str, line: &str) -> (String, String) {
    script(stem, [&format!("echo '{line}'"), &format!("echo {line}")])
}

pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    match target.as_ref().is_dir() {
        true => std::os::windows::fs::symlink_dir(target, link),
        false => std::os::windows::fs::symlink_file(target, link),
    }
}

/// Plugins attach to the whole process, so tests take turns.
pub struct Folders {
    root: TempDir,
    notices: Arc<Mutex<Vec<String>>>,
    _turn: MutexGuard<'static, ()>,
}

impl Folders {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            root: tempfile::Builder::new().prefix("café au lait ").tempdir().unwrap(),
            notices: Arc::default(),
            _turn,
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        path.split('/').fold(self.root.path().to_owned(), |folder, part| folder.join(part))
    }

    /// Writes a file, and makes it executable if it begins with `#!`.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        #[cfg(unix)]
        {
            let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
        }
    }

    pub fn write_bytes(&self, path: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    /// Writes a [`script`], and returns its path.
    pub fn write_script(&self, stem: &str, body: [&str; 2]) -> PathBuf {
        let (path, text) = script(stem, body);
        self.write(&path, &text);
        self.path(&path)
    }

    /// Writes a script that prints one line.
    pub fn write_printing(&self, stem: &str, line: &str) {
        let (path, text) = printing(stem, line);
        self.write(&path, &text);
    }

    /// A host that tolerates faults, so that a test can look at them.
    pub fn builder(&self) -> Builder {
        self.default_builder().tolerate_faults()
    }

    pub fn default_builder(&self) -> Builder {
        let notices = Arc::clone(&self.notices);
        let builder = Plugins::builder().user_dir(self.path("user")).project_dir(self.path("project"));
        builder
            .short_name("ordered", "shop::order", Phase::End)
            .on_notice(move |notice| notices.lock().unwrap().push(notice.to_string()))
    }

    pub fn load(&self) -> Plugins {
        self.builder().load().unwrap()
    }

    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().unwrap().clone()
    }

    /// Waits until `count` notices hold `text`.
    #[track_caller]
    pub fn await_notices(&self, count: usize, text: &str) {
        let arrived = (0..3_000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            self.notices().iter().filter(|notice| notice.contains(text)).count() >= count
        });
        assert!(arrived, "no `{text}` in {:?}", self.notices());
    }
}

pub fn statuses(plugins: &Plugins) -> Vec<Status> {
    plugins.list().iter().map(|plugin| plugin.status()).collect()
}

pub fn faults(plugins: &Plugins) -> Vec<String> {
    plugins.list().iter().flat_map(|plugin| plugin.faults().to_vec()).collect()
}

pub fn trust(plugins: &Plugins, name: &str) {
    plugins.trust(&plugins.review(name).unwrap()).unwrap();
}
