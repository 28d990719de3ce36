//! What a test needs to run the binary without touching the user's files or the network.

mod local_model;
mod pty;
mod reply;
mod run;
mod sandbox;
mod server;

pub use local_model::LocalModel;
pub use pty::Pty;
pub use reply::{Reply, call, delta, finish, text};
pub use run::Run;
pub use sandbox::{Sandbox, at_a_terminal};
pub use server::{Request, Server};

/// A PNG file of one pixel.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x01\0\0\0\0\x37\x6e\xf9\x24\
    \0\0\0\nIDATx\x01c`\0\0\0\x02\0\x01su\x01\x18\0\0\0\0IEND\xaeB`\x82";

/// Waits up to half a minute for another process to make `condition` true.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    assert!((0..3_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    }));
}

/// A Python that has the official packages of the providers and of MCP. The first use downloads them.
pub fn python_with_sdks() -> String {
    let run = Run::of(&mut std::process::Command::new(repository().join("scripts/python-sdks.sh")));
    assert_eq!(run.status, Some(0), "{run:?}");
    run.stdout.trim().to_owned()
}

pub fn free_address() -> std::net::SocketAddr {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

pub fn repository() -> &'static std::path::Path {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}
