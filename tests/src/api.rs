//! [`Api`], a scripted stand-in on loopback. It speaks raw TCP, so nothing tidies what it records.

use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::{mem, thread};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::http::Manner;
use crate::{PATIENCE, Reply, Request};

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

/// Answers `{}` to everything until it is given a script.
pub struct Api {
    /// The origin, with no slash at the end.
    pub url: String,
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    handler: Handler,
    requests: Vec<Request>,
    abandoned: bool,
    stopped: bool,
}

impl Api {
    pub fn start() -> Self {
        Self::listen(None)
    }

    pub fn start_tls(config: ServerConfig) -> Self {
        Self::listen(Some(Arc::new(config)))
    }

    fn listen(tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let address = listener.local_addr().expect("the listener is bound");
        let url = format!(
            "{}://{address}",
            if tls.is_some() { "https" } else { "http" }
        );
        let handler = Arc::new(|_: &Request| Reply::json(json!({})));
        let state = State {
            handler,
            requests: Vec::new(),
            abandoned: false,
            stopped: false,
        };
        let shared = Arc::new(Shared {
            state: Mutex::new(state),
            changed: Condvar::new(),
        });
        let accepting = Arc::clone(&shared);
        thread::spawn(move || accepting.accept(&listener, tls));
        Self {
            url,
            address,
            shared,
        }
    }

    /// Answers with `replies` in turn, and then with the last one again.
    pub fn script<R: Into<Reply>>(&self, replies: impl IntoIterator<Item = R>) {
        let replies = Mutex::new(replies.into_iter().map(Into::into).collect::<Vec<Reply>>());
        self.handle(move |_| {
            let mut replies = replies.lock().unwrap();
            if replies.len() > 1 {
                replies.remove(0)
            } else {
                replies[0].clone()
            }
        });
    }

    /// Answers with `handler`, which runs on the request's own thread and may block.
    pub fn handle(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.shared.lock().handler = Arc::new(handler);
    }

    /// The requests that have arrived since the last time.
    pub fn take_requests(&self) -> Vec<Request> {
        mem::take(&mut self.shared.lock().requests)
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        self.wait("too few requests arrived", |state| {
            state.requests.len() >= count
        });
    }

    /// Waits until the caller closes a connection that was met with [`Reply::silence`].
    #[track_caller]
    pub fn wait_until_abandoned(&self) {
        self.wait("the request is still open", |state| state.abandoned);
    }

    #[track_caller]
    fn wait(&self, complaint: &str, done: impl Fn(&State) -> bool) {
        let waited =
            self.shared
                .changed
                .wait_timeout_while(self.shared.lock(), PATIENCE, |state| !done(state));
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "{complaint}");
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.shared.lock().stopped = true;
        // One last connection wakes the thread that accepts, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn accept(self: Arc<Self>, listener: &TcpListener, tls: Option<Arc<ServerConfig>>) {
        for stream in listener
            .incoming()
            .flatten()
            .take_while(|_| !self.lock().stopped)
        {
            let _ = stream.set_nodelay(true);
            let (shared, tls) = (Arc::clone(&self), tls.clone());
            // A connection that breaks is the caller's business, and often the point of the test.
            thread::spawn(move || match tls {
                None => shared.answer(stream),
                Some(config) => {
                    let connection = ServerConnection::new(config).map_err(io::Error::other)?;
                    shared.answer(StreamOwned::new(connection, stream))
                }
            });
        }
    }

    fn answer(&self, stream: impl Read + Write) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        let request = Request::read(&mut stream)?;
        let handler = Arc::clone(&self.lock().handler);
        self.update(|state| state.requests.push(request.clone()));
        let reply = handler(&request);
        match reply.manner {
            Manner::HangUp => {}
            Manner::Silence => {
                let _ = io::copy(&mut stream, &mut io::sink());
                self.update(|state| state.abandoned = true);
            }
            Manner::LeftOpen => {
                reply.write(stream.get_mut())?;
                io::copy(&mut stream, &mut io::sink())?;
            }
            _ => reply.write(stream.get_mut())?,
        }
        Ok(())
    }
}
