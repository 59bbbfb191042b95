//! [`Project`], a user's folder with a spec and a curation, and the [`Server`] that serves it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shorthand::{dedent, expand};
use crate::{Api, Call, Client, Era, Finished, Reply, binary, run};

/// Its name is `library`, so its variables start with `LIBRARY_`.
///
/// In its files, variables and flags, `$API` and `$OTHER` stand for the URLs of its two stand-ins.
/// A clone shares the folder and the stand-ins.
#[derive(Clone)]
pub struct Project {
    pub api: Arc<Api>,
    /// A second origin, which most calls must never reach.
    pub other: Arc<Api>,
    folder: Arc<TempDir>,
    sources: Vec<String>,
    flags: Vec<String>,
    variables: Vec<(String, String)>,
    capped: bool,
}

impl Project {
    /// A project whose `spec.json` is written in the shorthand of `shorthand.rs`.
    pub fn new(short: &str) -> Self {
        Self::with_spec("spec.json").file("spec.json", &format!("{:#}", expand(short)))
    }

    /// A project whose `spec.yaml` is `text` as it stands.
    pub fn from_yaml(text: &str) -> Self {
        Self::with_spec("spec.yaml").file("spec.yaml", text)
    }

    /// A project with no files yet, whose SPEC argument is `spec`.
    pub fn with_spec(spec: &str) -> Self {
        Self {
            api: Arc::new(Api::start()),
            other: Arc::new(Api::start()),
            folder: Arc::new(TempDir::new().unwrap()),
            sources: [spec, "--name", "library"].map(str::to_owned).into(),
            flags: Vec::new(),
            variables: Vec::new(),
            capped: false,
        }
    }

    /// Adds `curation.yaml`: `version: 1` on the first line, and then `text`.
    pub fn curation(self, text: &str) -> Self {
        self.file("curation.yaml", &format!("version: 1\n{}", dedent(text)))
            .source_flags(&["--curation", "curation.yaml"])
    }

    pub fn file(self, name: &str, text: &str) -> Self {
        let text = self.fill(&dedent(text));
        self.bytes(name, text)
    }

    pub fn bytes(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), self.fill(value)));
        self
    }

    /// Adds flags for the server.
    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    /// Adds flags for every command that reads the spec.
    pub fn source_flags(mut self, flags: &[&str]) -> Self {
        self.sources
            .extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    /// Gives each process 1 GiB of address space, on Linux.
    pub fn memory_capped(self) -> Self {
        Self {
            capped: cfg!(target_os = "linux"),
            ..self
        }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Any program, in the project's folder and with its variables alone.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(if self.capped {
            "/bin/sh".as_ref()
        } else {
            program.as_ref()
        });
        if self.capped {
            command
                .args(["-c", r#"ulimit -v 1048576 && exec "$0" "$@""#])
                .arg(program);
        }
        command
            .current_dir(self.folder())
            .env_clear()
            .envs(self.variables.iter().cloned());
        command
    }

    /// `openapi2mcp SUBCOMMAND SPEC`, with the name and the curation.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = self.program(binary("openapi2mcp"));
        command
            .arg(subcommand)
            .args(self.sources.iter().map(|word| self.fill(word)));
        command
    }

    /// `openapi2mcp serve`, with the server's flags.
    pub fn serve_command(&self) -> Command {
        let mut command = self.command("serve");
        command.args(self.flags.iter().map(|flag| self.fill(flag)));
        command
    }

    /// What `inspect --format json` reports.
    #[track_caller]
    pub fn inspect(&self) -> Value {
        run(self.command("inspect").args(["--format", "json"]))
            .assert_code(0)
            .json()
    }

    /// Asserts that `serve` will not start, and says `words`.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) -> Finished {
        run(&mut self.serve_command()).assert_refused(words)
    }

    #[track_caller]
    pub fn serve(&self) -> Server {
        self.serve_to(Era::Legacy, json!({}))
    }

    /// Serves the project to a client of this era and with these capabilities.
    #[track_caller]
    pub fn serve_to(&self, era: Era, capabilities: Value) -> Server {
        self.connect(&mut self.serve_command(), era, capabilities)
    }

    /// Connects to any server that calls this project's stand-ins, such as a generated one.
    #[track_caller]
    pub fn connect(&self, command: &mut Command, era: Era, capabilities: Value) -> Server {
        let client = Client::connect(command, era, capabilities);
        Server {
            client,
            api: Arc::clone(&self.api),
            other: Arc::clone(&self.other),
            _folder: Arc::clone(&self.folder),
        }
    }

    fn fill(&self, text: &str) -> String {
        text.replace("$API", &self.api.url)
            .replace("$OTHER", &self.other.url)
    }
}

/// A running server between a client and the stand-ins.
pub struct Server {
    pub client: Client,
    pub api: Arc<Api>,
    pub other: Arc<Api>,
    _folder: Arc<TempDir>,
}

impl Server {
    /// Has the API answer every request with `reply`.
    pub fn reply(&mut self, reply: impl Into<Reply>) -> &mut Self {
        self.replies([reply])
    }

    /// Has the API answer with `replies` in turn, and then with the last one again.
    pub fn replies<R: Into<Reply>>(&mut self, replies: impl IntoIterator<Item = R>) -> &mut Self {
        self.api.script(replies);
        self
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Call {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Call {
        let id = self.client.begin(method, params);
        self.finish(id)
    }

    /// Waits for a request that [`Client::begin`] started.
    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Call {
        Call {
            response: self.client.response(id),
            sent: self.api.take_requests(),
        }
    }

    /// The names of the listed tools, sorted, less `read_more`, which nearly every server has.
    #[track_caller]
    pub fn tool_names(&mut self) -> Vec<String> {
        let mut names: Vec<_> = self
            .client
            .tools()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .filter(|name| name != "read_more")
            .collect();
        names.sort();
        names
    }

    /// One tool as it is listed.
    #[track_caller]
    pub fn tool(&mut self, name: &str) -> Value {
        match self
            .client
            .tools()
            .into_iter()
            .find(|tool| tool["name"] == name)
        {
            Some(tool) => tool,
            None => panic!("no `{name}` among {:?}", self.tool_names()),
        }
    }

    /// A tool's arguments less the server's own, sorted, with `!` after each required one.
    #[track_caller]
    pub fn arguments(&mut self, tool: &str) -> Vec<String> {
        let schema = self.tool(tool)["inputSchema"].take();
        let required = |name: &str| {
            schema["required"]
                .as_array()
                .is_some_and(|all| all.contains(&name.into()))
        };
        let mut names: Vec<_> = (schema["properties"].as_object().into_iter().flatten())
            .filter(|(name, _)| !["_fields", "_cursor"].contains(&name.as_str()))
            .map(|(name, _)| {
                if required(name) {
                    format!("{name}!")
                } else {
                    name.clone()
                }
            })
            .collect();
        names.sort();
        names
    }
}
