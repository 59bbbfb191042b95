//! [`Client`], an MCP host over stdio that shares no code with the server it checks.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{Call, PATIENCE, SECRET, assert_lacks};

/// The two ways of speaking MCP.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    /// 2025-11-25 and before: an `initialize` handshake, then a session.
    Legacy,
    /// 2026-07-28: no handshake, and every request says who sends it.
    Modern,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Legacy, Self::Modern];

    pub fn version(self) -> &'static str {
        match self {
            Self::Legacy => "2025-11-25",
            Self::Modern => "2026-07-28",
        }
    }
}

pub struct Client {
    /// What the server answered to `initialize` or `server/discover`.
    pub greeting: Value,
    /// Messages that have arrived and that nobody has asked for yet.
    pub inbox: Vec<Value>,
    era: Era,
    capabilities: Value,
    last_id: u64,
    child: Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    stderr: NamedTempFile,
}

impl Client {
    /// Starts a server and says nothing to it yet.
    pub fn spawn(command: &mut Command) -> Self {
        let stderr = NamedTempFile::new().unwrap();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.reopen().unwrap());
        let mut child = command.spawn().expect("the server starts");
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self {
            greeting: Value::Null,
            inbox: Vec::new(),
            era: Era::Legacy,
            capabilities: json!({}),
            last_id: 0,
            stdin: child.stdin.take(),
            child,
            lines,
            stderr,
        }
    }

    /// Starts a server and greets it as a client with these `capabilities`.
    #[track_caller]
    pub fn connect(command: &mut Command, era: Era, capabilities: Value) -> Self {
        let mut client = Self::spawn(command);
        (client.era, client.capabilities) = (era, capabilities);
        match era {
            Era::Legacy => client.initialize(era.version()),
            Era::Modern => client.greeting = client.result("server/discover", json!({})),
        }
        client
    }

    #[track_caller]
    pub fn initialize(&mut self, version: &str) {
        let params = json!({"protocolVersion": version, "capabilities": self.capabilities, "clientInfo": identity()});
        self.greeting = self.result("initialize", params);
        self.notify("notifications/initialized", json!({}));
    }

    /// Every listed tool, from all pages.
    #[track_caller]
    pub fn tools(&mut self) -> Vec<Value> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.result("tools/list", params);
            tools.extend_from_slice(page["tools"].as_array().expect("a list of tools"));
            match &page["nextCursor"] {
                Value::Null => return tools,
                cursor => params = json!({"cursor": cursor}),
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Call {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        Call {
            response,
            sent: Vec::new(),
        }
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(
            response.get("error").is_none(),
            "{method} failed: {response}"
        );
        response["result"].take()
    }

    /// The whole response to a request.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(id)
    }

    /// Sends a request and gives its id, without waiting.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        if self.era == Era::Modern {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = self.era.version().into();
            meta["io.modelcontextprotocol/clientInfo"] = identity();
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string().as_bytes());
    }

    pub fn send_line(&mut self, line: &[u8]) {
        let stdin = self.stdin.as_mut().expect("stdin is open");
        // If the server has ended, the next read reports that along with its stderr.
        let _ = stdin.write_all(&[line, b"\n"].concat());
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    /// The first message that is `wanted`. Others stay in the inbox.
    #[track_caller]
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.inbox.iter().position(&wanted) {
                return self.inbox.remove(index);
            }
            assert!(self.read(), "the server ended; it said:\n{}", self.stderr());
        }
    }

    /// Closes stdin, reads what is left into the inbox, and waits for the server to end.
    #[track_caller]
    pub fn close(&mut self) -> ExitStatus {
        self.stdin = None;
        self.wait()
    }

    /// As `close`, but with stdin left open.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        while self.read() {}
        self.child.wait().unwrap()
    }

    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.stderr.path()).unwrap()).into_owned()
    }

    /// Moves one message to the inbox, or gives `false` at the end of stdout.
    #[track_caller]
    fn read(&mut self) -> bool {
        let line = match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("no answer; inbox {:?}\n{}", self.inbox, self.stderr())
            }
        };
        assert_lacks(&line, &[SECRET]);
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        assert_eq!(
            message["jsonrpc"], "2.0",
            "stdout is for JSON-RPC alone: {line}"
        );
        self.inbox.push(message);
        true
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if !thread::panicking() {
            assert_lacks(&self.stderr(), &[SECRET, "panicked"]);
        }
    }
}

fn identity() -> Value {
    json!({"name": "openapi2mcp-tests", "version": "0"})
}
