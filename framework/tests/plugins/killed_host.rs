//! What a host leaves behind when it is killed.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use hookpoint::Plugins;

use crate::support::*;

/// Runs itself again, to be the host.
#[test]
fn a_running_executable_and_its_children_end_with_the_host() {
    const USER_DIR: &str = "HOOKPOINT_TEST_USER_DIR";
    if let Some(user_dir) = env::var_os(USER_DIR) {
        let _plugins = Plugins::builder().user_dir(user_dir).load().unwrap();
        return drop(ordered());
    }
    let folders = Folders::new();
    let pipe = folders.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The script waits until the host has started the watchdog, which is the only other member of its group.
    let script = format!(
        "#!/bin/sh\n\
         for try in $(seq 100); do ps -A -o pgid=,args= | grep -q \"^ *$$ .*[k]ill -s\" && break; sleep 0.02; done\n\
         exec 3> '{}'\nsleep 60 &\nwait\n",
        pipe.display()
    );
    folders.write(&format!("user/plugins/a/{START}/_50_slow.sh"), &script);
    let mut host = Command::new(env::current_exe().unwrap());
    host.arg("a_running_executable").env(USER_DIR, folders.path("user")).env("TMPDIR", folders.path(""));
    let mut host = host.stdout(Stdio::null()).spawn().unwrap();

    // The pipe opens once the script runs, and ends once no process holds it.
    let mut pipe = fs::File::open(pipe).unwrap();
    host.kill().unwrap();
    host.wait().unwrap();
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(pipe.read_to_end(&mut Vec::new()).unwrap()));
    assert_eq!(ended.recv_timeout(Duration::from_secs(30)), Ok(0));
}
