//! A server on a loopback port, and a client that shows what goes over the wire.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use openapi2mcp_tests::{Era, PATIENCE, Project, SECRET, Value, assert_has, assert_lacks, json};

/// A server in a process of its own.
pub struct Served {
    remote: Remote,
    pub child: Child,
    stderr: Option<JoinHandle<String>>,
}

/// Where a server listens.
pub struct Remote {
    pub address: String,
    /// The path of its MCP endpoint.
    pub endpoint: String,
}

impl Served {
    #[track_caller]
    pub fn start(project: &Project, flags: &[&str]) -> Self {
        Self::spawn(
            project
                .serve_command()
                .args(["--http", "127.0.0.1:0"])
                .args(flags),
        )
    }

    #[track_caller]
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut said = String::new();
        while !said.contains("Listening on") {
            assert_ne!(
                stderr.read_line(&mut said).unwrap(),
                0,
                "it did not start: {said}"
            );
        }
        let url = said.rsplit("://").next().unwrap().trim();
        let (address, endpoint) = url.split_at(url.find('/').unwrap());
        let remote = Remote {
            address: address.to_owned(),
            endpoint: endpoint.to_owned(),
        };
        let stderr = Some(thread::spawn(move || {
            std::io::read_to_string(stderr).unwrap()
        }));
        Self {
            remote,
            child,
            stderr,
        }
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        let script = format!("kill -TERM {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Deref for Served {
    type Target = Remote;

    fn deref(&self) -> &Remote {
        &self.remote
    }
}

impl Remote {
    pub fn request(&self, method: &str, path: &str) -> Outgoing {
        let (address, line) = (self.address.clone(), format!("{method} {path}"));
        Outgoing {
            address,
            line,
            headers: Vec::new(),
            body: String::new(),
        }
        .header("Host", &self.address)
        .header("Accept", "application/json, text/event-stream")
    }

    pub fn post(&self, path: &str, mut message: Value) -> Outgoing {
        message["jsonrpc"] = "2.0".into();
        self.request("POST", path)
            .header("Content-Type", "application/json")
            .body(&message.to_string())
    }

    pub fn rpc(&self, era: Era, method: &str, mut params: Value) -> Outgoing {
        if era == Era::Modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = era.version().into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                json!({"elicitation": {}});
        }
        let request = self
            .post(
                &self.endpoint,
                json!({"id": 7, "method": method, "params": params}),
            )
            .header("MCP-Protocol-Version", era.version())
            .header("Mcp-Method", method);
        match params["name"].as_str().or(params["uri"].as_str()) {
            Some(name) => request.header("Mcp-Name", name),
            None => request,
        }
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Outgoing {
        self.rpc(
            Era::Modern,
            "tools/call",
            json!({"name": tool, "arguments": arguments}),
        )
    }

    pub fn get_book(&self) -> Outgoing {
        self.call("get_book", json!({"isbn": "1"}))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let said = self.stderr.take().unwrap().join().unwrap();
        if thread::panicking() {
            eprintln!("The server said:\n{said}");
        } else {
            assert_lacks(&said, &[SECRET, "panic", "mcpk_"]);
        }
    }
}

#[derive(Clone)]
pub struct Outgoing {
    address: String,
    line: String,
    headers: Vec<(String, String)>,
    body: String,
}

impl Outgoing {
    /// Sets a header, in place of any of that name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(own, _)| own != name);
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("Authorization", &format!("Bearer {token}"))
    }

    pub fn body(self, body: &str) -> Self {
        Self {
            body: body.into(),
            ..self
        }
        .header("Content-Length", &body.len().to_string())
    }

    /// As HTTP/1.0, so that a stream comes with no chunk marks.
    pub fn text(&self) -> String {
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        format!("{} HTTP/1.0\r\n{headers}\r\n{}", self.line, self.body)
    }

    /// Sends the request, without waiting for [`Answer::read`].
    pub fn begin(&self) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(self.text().as_bytes()).unwrap();
        stream
    }

    pub fn send(&self) -> Answer {
        Answer::read(self.begin())
    }
}

pub struct Answer {
    pub status: u16,
    head: String,
    /// The id of the last event that was read.
    pub event_id: String,
    body: Box<dyn BufRead>,
}

impl Answer {
    pub fn read(stream: impl Read + 'static) -> Self {
        let (mut body, mut head) = (Box::new(BufReader::new(stream)), String::new());
        while body.read_line(&mut head).unwrap() > 2 {}
        let status = head.split(' ').nth(1).expect("a reply").parse().unwrap();
        Self {
            status,
            head,
            event_id: String::new(),
            body,
        }
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let value = self
            .head
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.head))
    }

    pub fn text(&mut self) -> String {
        std::io::read_to_string(&mut self.body).unwrap()
    }

    /// The data of the next event.
    #[track_caller]
    pub fn event(&mut self) -> String {
        let mut data = None;
        for line in self.body.by_ref().lines().map(Result::unwrap) {
            match line.split_once(':') {
                Some(("data", value)) => data = Some(value.trim().to_owned()),
                Some(("id", value)) => self.event_id = value.trim().to_owned(),
                None if data.is_some() => break,
                _ => {}
            }
        }
        data.expect("another event")
    }

    /// The JSON body, or the next message of a stream.
    #[track_caller]
    pub fn message(&mut self) -> Value {
        let is_stream = self.header("content-type") == "text/event-stream";
        let mut text = if is_stream { self.event() } else { self.text() };
        while is_stream && text.is_empty() {
            text = self.event();
        }
        assert_lacks(&text, &[SECRET]);
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}"))
    }

    /// The result of a request that must have succeeded.
    #[track_caller]
    pub fn result(&mut self) -> Value {
        let mut message = self.message();
        assert!(
            message["result"].is_object() && message["result"]["isError"] != true,
            "{message}"
        );
        message["result"].take()
    }

    #[track_caller]
    pub fn assert_refused(mut self, status: u16, words: &str) -> Self {
        let text = self.text();
        assert_eq!(self.status, status, "{text}");
        assert_has(&text, &[words]);
        self
    }
}

/// Waits for something that the server does in its own time.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(50));
    }
}
