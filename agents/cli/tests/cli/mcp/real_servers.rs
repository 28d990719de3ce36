//! The protocol's reference servers.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use super::*;
use crate::support::eventually;

fn program(name: &str) -> PathBuf {
    installed().join("node_modules/.bin").join(name)
}

/// `server-everything` over streamable HTTP, until this is dropped.
struct Everything(Child);

impl Everything {
    fn listen(address: SocketAddr) -> Self {
        let mut node = Command::new("node");
        node.args(["--require", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/loopback.cjs")]);
        node.arg(program("mcp-server-everything")).arg("streamableHttp");
        // One of its tools returns its environment to anyone.
        node.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("PORT", address.port().to_string());
        let server = Self(node.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        eventually(|| TcpStream::connect(address).is_ok());
        server
    }
}

impl Drop for Everything {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

#[test]
#[ignore = "downloads MCP servers"]
fn they_answer_over_both_transports() {
    let address = free_address();
    let _web = Everything::listen(address);
    let sandbox = sandbox_with(json!({
        "local": { "command": program("mcp-server-everything"), "args": ["stdio"] },
        "web": { "type": "http", "url": format!("http://{address}/mcp") },
        "files": { "command": program("mcp-server-filesystem"), "args": ["."] },
    }));
    let note = sandbox.working_dir().join("note.txt");
    let script = [
        ("local_get-sum", json!({ "a": 20, "b": 22 })),
        ("web_echo", json!({ "message": "héllo" })),
        ("web_get-tiny-image", json!({})),
        ("local_get-sum", json!({ "a": "x" })),
        ("files_write_file", json!({ "path": note, "content": "written" })),
    ];
    let model = model_with(&script, drop);
    Run::of(asking(&sandbox, &model, &[]).env("PATH", env::var_os("PATH").unwrap())).answer();
    assert_results(&model, &["42", "Echo: héllo", "[An image (image/png)", "expected number", "note.txt"]);
    assert_eq!(fs::read_to_string(note).unwrap(), "written");
}

#[test]
#[ignore = "downloads MCP servers"]
fn one_over_http_that_is_killed_in_a_call_is_found_again() {
    let address = free_address();
    let mut web = Some(Everything::listen(address));
    let sandbox = sandbox_with(json!({ "web": { "url": format!("http://{address}/mcp") } }));
    let script = [
        ("web_trigger-long-running-operation", json!({ "duration": 600, "steps": 1 })),
        ("web_echo", json!({ "message": "down" })),
        ("web_echo", json!({ "message": "back" })),
    ];
    let model = model_with(&script, move |turn| match turn {
        0 => {
            let doomed = web.take();
            thread::spawn(move || {
                thread::sleep(Duration::from_secs(2));
                drop(doomed);
            });
        }
        2 => web = Some(Everything::listen(address)),
        _ => {}
    });
    Run::of(&mut asking(&sandbox, &model, &["mcp_call_timeout_seconds=60"])).answer();
    assert_results(&model, &["`web` was lost", "`web` did not start: Connection refused", "Echo: back"]);
}
