//! Retry with backoff: an async end extension waits, then asks for the body again.

use std::io::{Error, ErrorKind, Result};
use std::time::Duration;

use hookpoint::{Call, End, extensible, extension};
use tokio::time::{Instant, sleep};

struct Server {
    outages: u32,
}

#[extensible]
impl Server {
    #[extensible]
    async fn fetch(&mut self, path: String) -> Result<String> {
        self.outages = match self.outages {
            0 => return Ok(format!("contents of {path}")),
            more => more - 1,
        };
        Err(Error::from(ErrorKind::TimedOut))
    }
}

const ATTEMPTS: u32 = 4;

#[extension(end = Server::fetch)]
async fn back_off(result: &Result<String>, call: &Call) -> End {
    let may_pass = result.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
    if !may_pass || call.skipped() || call.attempt() >= ATTEMPTS {
        return End::Continue;
    }
    sleep(Duration::from_millis(25 << call.attempt())).await;
    End::Retry
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    for outages in [0, 2, 9] {
        let began = Instant::now();
        let result = Server { outages }.fetch("/menu".into()).await;
        println!("{outages} outages: {result:?} after {:.0?}", began.elapsed());
    }
}

#[tokio::test(start_paused = true)]
async fn it_waits_longer_each_time_and_gives_up() {
    let (mut server, began) = (Server { outages: 6 }, Instant::now());
    assert!(server.fetch("/".into()).await.is_err());
    assert_eq!((server.outages, began.elapsed()), (2, Duration::from_millis(50 + 100 + 200)));
    assert_eq!(server.fetch("/".into()).await.unwrap(), "contents of /");
}
