//! An entry, and how each host's file spells it.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fmt::Write;
use std::time::Duration;

use serde_json::{Map, Value, json};
use url::Url;

use super::host::{Host, SHORTEST_WAIT};

/// What each waits for a call by default. An entry never makes that shorter.
const CODEX_WAIT: Duration = Duration::from_secs(300);
const GEMINI_WAIT: Duration = Duration::from_secs(600);
/// Leaves time to install the program, or to download a spec.
const CODEX_START_SECONDS: u64 = 60;

pub(super) struct Entry {
    pub name: String,
    pub transport: Transport,
    pub longest_call: Duration,
    /// The tools before which the host is to ask.
    pub ask_before: BTreeSet<String>,
}

pub(super) enum Transport {
    Stdio {
        command: String,
        arguments: Vec<String>,
        /// The server's variables, and the machine's.
        own: BTreeSet<String>,
        common: BTreeSet<String>,
    },
    Http {
        url: Url,
        /// The variable with the caller's key.
        key: String,
        /// More headers, each with the variable that holds it.
        headers: BTreeMap<String, String>,
    },
}

impl Transport {
    /// Those that the person has to set.
    pub fn variables(&self) -> BTreeSet<&String> {
        match self {
            Self::Stdio { own, .. } => own.iter().collect(),
            Self::Http { key, headers, .. } => headers.values().chain([key]).collect(),
        }
    }
}

impl Entry {
    pub fn write(&self, host: Host) -> String {
        let file = match host {
            Host::Codex => return self.for_codex(),
            Host::Gemini => self.for_gemini(),
            Host::Opencode => self.for_opencode(),
            Host::Vscode => self.for_vscode(),
            Host::ClaudeDesktop | Host::ClaudeCode | Host::Cursor => {
                json!({"mcpServers": {&self.name: self.server(host)}})
            }
        };
        format!("{file:#}\n")
    }

    /// The form that most hosts share.
    fn server(&self, host: Host) -> Value {
        match &self.transport {
            Transport::Stdio {
                command, arguments, ..
            } => {
                let mut server = json!({"command": command, "args": arguments});
                let environment = self.environment(host);
                if !environment.is_empty() {
                    server["env"] = environment.into();
                }
                server
            }
            Transport::Http { url, key, headers } => {
                let mut all = json!({"Authorization": format!("Bearer {}", host.reference(key))});
                for (header, variable) in headers {
                    all[header] = host.reference(variable).into();
                }
                match host {
                    Host::Cursor => json!({"url": url.as_str(), "headers": all}),
                    Host::Opencode => {
                        json!({"type": "remote", "url": url.as_str(), "headers": all})
                    }
                    _ => json!({"type": "http", "url": url.as_str(), "headers": all}),
                }
            }
        }
    }

    fn environment(&self, host: Host) -> Map<String, Value> {
        let mut environment = Map::new();
        if let Transport::Stdio { own, common, .. } = &self.transport {
            for name in own {
                environment.insert(name.clone(), host.reference(name).into());
            }
            for name in common {
                environment.insert(name.clone(), host.common_reference(name).into());
            }
        }
        environment
    }

    /// The time to give a host that waits for `usual` by itself, if calls may be long.
    fn wait(&self, usual: Duration) -> Option<Duration> {
        (self.longest_call > SHORTEST_WAIT).then(|| self.longest_call.max(usual))
    }

    fn for_codex(&self) -> String {
        // A JSON string, or a list of them, is the same in TOML.
        let table = format!("mcp_servers.{}", json!(self.name));
        let mut text = format!("[{table}]\n");
        match &self.transport {
            Transport::Stdio {
                command,
                arguments,
                own,
                common,
            } => {
                let variables: Vec<_> = own.iter().chain(common).collect();
                let _ = writeln!(text, "command = {}", json!(command));
                let _ = writeln!(text, "args = {}", json!(arguments));
                let _ = writeln!(text, "env_vars = {}", json!(variables));
            }
            Transport::Http { url, key, headers } => {
                let _ = writeln!(text, "url = {}", json!(url.as_str()));
                let _ = writeln!(text, "bearer_token_env_var = {}", json!(key));
                for (header, variable) in headers {
                    let (header, variable) = (json!(header), json!(variable));
                    let _ = writeln!(text, "env_http_headers.{header} = {variable}");
                }
            }
        }
        // Without this, Codex goes on without the tools of a server that starts slowly.
        text += "required = true\n";
        let _ = writeln!(text, "startup_timeout_sec = {CODEX_START_SECONDS}");
        if let Some(wait) = self.wait(CODEX_WAIT) {
            let _ = writeln!(text, "tool_timeout_sec = {}", wait.as_secs());
        }
        for tool in &self.ask_before {
            let _ = writeln!(text, "\n[{table}.tools.{tool}]\napproval_mode = \"prompt\"");
        }
        text
    }

    fn for_gemini(&self) -> Value {
        let mut server = self.server(Host::Gemini);
        if let Some(wait) = self.wait(GEMINI_WAIT) {
            server["timeout"] = milliseconds(wait);
        }
        let mut file = json!({"mcpServers": {&self.name: server}});
        if !self.ask_before.is_empty() {
            let tools = self.ask_before.iter();
            let tools: Value = tools
                .map(|tool| format!("mcp_{}_{tool}", self.name))
                .collect();
            file["tools"] = json!({"confirmationRequired": tools});
        }
        file
    }

    fn for_opencode(&self) -> Value {
        let host = Host::Opencode;
        let mut server = match &self.transport {
            Transport::Stdio {
                command, arguments, ..
            } => {
                let command: Vec<_> = [command].into_iter().chain(arguments).collect();
                let mut environment = self.environment(host);
                // The server inherits such a value unharmed.
                environment.retain(|name, _| !env::var(name).is_ok_and(|text| host.mangles(&text)));
                json!({"type": "local", "command": command, "environment": environment})
            }
            Transport::Http { .. } => self.server(host),
        };
        if let Some(wait) = self.wait(SHORTEST_WAIT) {
            server["timeout"] = milliseconds(wait);
        }
        let mut file = json!({"mcp": {&self.name: server}});
        for tool in &self.ask_before {
            file["permission"][format!("{}_{tool}", self.name)] = "ask".into();
        }
        file
    }

    fn for_vscode(&self) -> Value {
        let mut inputs = Vec::new();
        for id in self.transport.variables() {
            inputs.push(
                json!({"id": id, "type": "promptString", "description": id, "password": true}),
            );
        }
        json!({"inputs": inputs, "servers": {&self.name: self.server(Host::Vscode)}})
    }
}

fn milliseconds(time: Duration) -> Value {
    (time.as_secs() * 1000).into()
}
