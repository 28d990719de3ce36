use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use serde_json::Value;

use super::Reply;

/// An HTTP server on loopback that records what it is sent.
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Gives the replies in order, and an error to any request after them.
    pub fn scripted(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies = Vec::from_iter(replies).into_iter();
        Self::new(move |_| replies.next().unwrap_or_else(|| Reply::error(400, "script is over")))
    }

    pub fn new(mut respond: impl FnMut(Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let stopping = Arc::new(AtomicBool::new(false));
        let (log, stop) = (Arc::clone(&requests), Arc::clone(&stopping));
        let thread = thread::spawn(move || {
            for connection in listener.incoming().take_while(|_| !stop.load(Ordering::SeqCst)) {
                // A client may be killed at any point of its request.
                let Ok(mut connection) = connection else { continue };
                let Some(request) = Request::read(&connection) else { continue };
                log.lock().unwrap().push(request.clone());
                // The client is free to hang up first.
                let _ = connection.write_all(respond(request).0.as_bytes());
            }
        });
        Self { address, requests, stopping, thread: Some(thread) }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::SeqCst);
        // Wake the thread, which is blocked waiting for a connection.
        drop(TcpStream::connect(self.address));
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    fn read(connection: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(connection);
        let mut head = (&mut reader).lines().map_while(Result::ok);
        let path = head.next()?.split(' ').nth(1)?.to_owned();
        let headers = HashMap::from_iter(head.map_while(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        }));
        let length = headers.get("content-length")?.parse().ok()?;
        let body = serde_json::from_reader(reader.take(length)).ok()?;
        Some(Self { path, headers, body })
    }

    /// The content of each message from `role`.
    pub fn said_by(&self, role: &str) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter();
        let from_role = messages.filter(|message| message["role"] == role);
        from_role.map(|message| message["content"].as_str().unwrap()).collect()
    }

    /// Sends the request to another server, and returns its response unchanged.
    pub fn forward(&self, address: SocketAddr) -> Reply {
        let (path, body) = (&self.path, self.body.to_string());
        let length = body.len();
        let headers = format!("Host: {address}\r\nConnection: close\r\nContent-Length: {length}");
        let request = format!("POST {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}");
        let mut connection = TcpStream::connect(address).unwrap();
        connection.write_all(request.as_bytes()).unwrap();
        Reply(std::io::read_to_string(connection).unwrap())
    }
}
