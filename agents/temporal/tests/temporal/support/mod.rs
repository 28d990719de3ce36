//! A Temporal server, workers and a model that last for one test.

mod cluster;
#[allow(dead_code)]
#[path = "../../../../cli/tests/cli/support/reply.rs"]
mod reply;
#[path = "../../../../cli/tests/cli/support/run.rs"]
mod run;
#[allow(dead_code)]
#[path = "../../../../cli/tests/cli/support/server.rs"]
mod server;

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use cluster::{Cluster, Process};
use jiff::Timestamp;
pub use reply::Reply;
pub use run::Run;

/// Waits up to two minutes for other processes to make `condition` true.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never came true");
        sleep(Duration::from_millis(200));
    }
}

pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The whole second that is this many from now.
pub fn seconds_from_now(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap()
}

pub fn sleep_until(time: Timestamp) {
    sleep(time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
}
