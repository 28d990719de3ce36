//! The built-in `playwright` server.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;
use std::thread;

use super::*;
use crate::support::eventually;

const FORM: &str = r#"<title>Order</title><form action="/order">
<label>Name <input name="name"></label> <label><input type="checkbox" name="gift"> Gift</label>
<button>Send</button></form>"#;

/// Serves the form on loopback, and passes on the path of each request.
fn site() -> (String, mpsc::Receiver<String>) {
    let (listener, (seen, paths)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let seen = seen.clone();
            // A browser opens connections that it never uses.
            thread::spawn(move || {
                let head =
                    BufReader::new(&connection).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let path = Vec::from_iter(head).first()?.split(' ').nth(1)?.to_owned();
                let page = if path.starts_with("/order") { "<h1>Thank you</h1>" } else { FORM };
                seen.send(path).ok()?;
                write!(connection, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n{page}").ok()
            });
        }
    });
    (url, paths)
}

/// The reference that a snapshot gives to `element`.
fn reference<'a>(snapshot: &'a str, element: &str) -> &'a str {
    let found = snapshot.split_once(element).and_then(|(_, rest)| rest.split_once("[ref=")?.1.split_once(']'));
    found.unwrap_or_else(|| panic!("no {element} in {snapshot}")).0
}

#[test]
#[ignore = "downloads @playwright/mcp, and needs Chromium"]
fn the_browsing_agent_fills_in_and_submits_a_form() {
    let (sandbox, (url, paths)) = (Sandbox::new(), site());
    let model = Server::new(move |request| {
        let call = |tool, arguments| Reply::tool_call(&format!("playwright_browser_{tool}"), arguments);
        match request.said_by("tool")[..] {
            [] => call("navigate", json!({ "url": url })),
            [_] | [_, _, _, _] => call("snapshot", json!({})),
            [_, page] => {
                let field = |name, kind, value| {
                    let target = reference(page, &format!("{kind} \"{name}\""));
                    json!({ "name": name, "type": kind, "target": target, "value": value })
                };
                call(
                    "fill_form",
                    json!({ "fields": [field("Name", "textbox", "Ada L"), field("Gift", "checkbox", "true")] }),
                )
            }
            [_, page, _] => call("click", json!({ "target": reference(page, "button \"Send\"") })),
            _ => Reply::answer("done"),
        }
    });
    let temporary = tempfile::tempdir().unwrap();
    let mut command = asking(&sandbox, &model, &[]);
    command.args(["--agent", "browsing"]).env("PATH", env::var_os("PATH").unwrap()).env("TMPDIR", temporary.path());
    Run::of(command.env("npm_config_userconfig", installed().join("npmrc"))).answer();

    assert_results(&model, &["Order", "textbox", "Ada L", "/order", "Thank you"]);
    assert_eq!(paths.try_iter().filter(|path| path == "/order?name=Ada+L&gift=on").count(), 1);
    assert_eq!(fs::read_dir(sandbox.working_dir()).unwrap().count(), 0);
    // The browser's profile is in this folder, so the browser's command line contains the path.
    eventually(|| {
        !Run::of(Command::new("ps").arg("-eww").args(["-o", "args"]))
            .stdout
            .contains(temporary.path().to_str().unwrap())
    });
    let left = Vec::from_iter(fs::read_dir(temporary.path()).unwrap().map(|entry| entry.unwrap().file_name()));
    assert!(!left.iter().any(|name| name.to_string_lossy().starts_with("hookpoint-")), "{left:?}");
}

#[test]
fn only_an_agent_that_names_it_hears_what_to_install() {
    let (sandbox, model) = (Sandbox::new(), model(&[]));
    Run::of(asking(&sandbox, &model, &[]).env("PATH", sandbox.home())).answer();
    let browsing = |settings| {
        Run::of(asking(&sandbox, &model, settings).env("PATH", sandbox.home()).args(["--agent", "browsing"]))
    };
    let run = browsing(&[]);
    assert!(run.stderr.contains("install Node.js 20") && run.stderr.contains("install Chromium"), "{run:?}");
    assert!(browsing(&["chromium_path=gone"]).stderr.contains("the setting chromium_path, `gone`, is not a program"));
    std::os::unix::fs::symlink("/bin/sh", sandbox.home().join("browser")).unwrap();
    let run = browsing(&["chromium_path=~/browser"]);
    assert!(run.stderr.contains("install Node.js 20") && !run.stderr.contains("chromium_path"), "{run:?}");
}

#[test]
fn a_users_entry_of_its_name_replaces_it() {
    let (sandbox, model) = (sandbox_with(json!({ "playwright": scripted("s", &[]) })), model(&["playwright_echo"]));
    Run::of(asking(&sandbox, &model, &[]).args(["--agent", "browsing"])).answer();
    assert_results(&model, &["echo {"]);
}
