//! What a host leaves behind when it is killed.

use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use hookpoint::Plugins;

use crate::support::*;

const USER_DIR: &str = "HOOKPOINT_TEST_USER_DIR";

/// Connects to the test, and starts a child that does the same. Neither ends by itself, or lets another thread run.
const STUBBORN: &str = "
import os, re, socket, subprocess, sys
held = socket.create_connection(('127.0.0.1', int(os.environ['HOOKPOINT_TEST_PORT'])))
if sys.argv[-1] != 'child':
    subprocess.Popen([sys.executable, os.environ['HOOKPOINT_TEST_STUBBORN'], 'child'])
    re.match('(a+)+b', 'a' * 34)
import time; time.sleep(120)
";

#[test]
fn a_running_executable_and_its_children_end_with_the_host() {
    let run = [r#"python3 "$HOOKPOINT_TEST_STUBBORN""#, r#"python "%HOOKPOINT_TEST_STUBBORN%""#];
    assert_ends_with_host("a_running_executable_and", script("_50_slow", run));
}

#[test]
fn a_busy_worker_and_its_children_end_with_the_host() {
    let source = python("timeout=999", "exec(open(os.environ['HOOKPOINT_TEST_STUBBORN']).read(), {})");
    assert_ends_with_host("a_busy_worker_and", ("_50_slow.py".into(), source));
}

/// Runs the test of this name again, to be the host.
fn assert_ends_with_host(test: &str, (file, source): (String, String)) {
    if let Some(user_dir) = env::var_os(USER_DIR) {
        let _plugins = Plugins::builder().user_dir(user_dir).load().unwrap();
        return drop(ordered());
    }
    let (folders, listener) = (Folders::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    folders.write("stubborn.py", STUBBORN);
    folders.write(&format!("user/plugins/a/{START}/{file}"), &source);
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg(test).env(USER_DIR, folders.path("user")).stdout(Stdio::null());
    command.env("HOOKPOINT_TEST_STUBBORN", folders.path("stubborn.py"));
    command.env("HOOKPOINT_TEST_PORT", listener.local_addr().unwrap().port().to_string());
    command.envs(["TMPDIR", "TMP"].map(|name| (name, folders.path(""))));
    let mut host = command.spawn().unwrap();

    listener.set_nonblocking(true).unwrap();
    let connections = [(); 2].map(|()| {
        loop {
            match listener.accept() {
                Ok((connection, _)) => break connection,
                Err(_) => assert_eq!(host.try_wait().unwrap(), None, "the host ended before its plugin had connected"),
            }
            thread::sleep(Duration::from_millis(10));
        }
    });
    host.kill().unwrap();
    host.wait().unwrap();

    // A connection ends only with its process.
    for mut connection in connections {
        connection.set_nonblocking(false).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let read = connection.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(read, Ok(0) | Err(ErrorKind::ConnectionReset)), "{read:?}");
    }

    // The next host that makes a private copy removes the one that was left.
    let copies = || {
        let names = fs::read_dir(folders.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with("hookpoint-plugin-copy-")).count()
    };
    assert_eq!(copies(), 1);
    folders.write("stubborn.py", "");
    assert!(command.status().unwrap().success());
    assert_eq!(copies(), 0);
}
