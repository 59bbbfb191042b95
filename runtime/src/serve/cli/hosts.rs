//! `config HOST`: this server's entry for a host's configuration file. It names variables, and
//! never holds their values.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};

use super::{Status, print};
use crate::engine::Engine;
use crate::upstream::Upstream;
use crate::upstream::credentials::placeholder;
use openapi2mcp_contract::CredentialKind;
use openapi2mcp_contract::naming;

#[derive(Args)]
pub(super) struct Config {
    /// The MCP host to connect
    #[arg(value_enum)]
    host: Host,
    /// Write the entry for a server that already runs at this URL
    #[arg(long, value_name = "URL")]
    pub url: Option<url::Url>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Host {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
}

impl Host {
    fn file(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "claude_desktop_config.json",
            Self::ClaudeCode => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => "~/.codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    /// How the file asks for a variable's value.
    fn reference(self, variable: &str) -> String {
        match self {
            Self::ClaudeDesktop | Self::Codex => placeholder(variable),
            Self::ClaudeCode => format!("${{{variable}}}"),
            Self::Cursor => format!("${{env:{variable}}}"),
            Self::Vscode => format!("${{input:{variable}}}"),
            Self::Gemini => format!("${variable}"),
        }
    }
}

impl Config {
    pub fn run(self, engine: &Engine) -> Result<Status, String> {
        let Self { host, url } = self;
        // Gemini CLI takes an underscore for the end of a server's name.
        let name = engine.contracts.name.replace('_', "-");
        let is_local = url.is_none();
        let (entry, variables) = match url {
            Some(_) if host == Host::ClaudeDesktop => {
                return Err("Claude Desktop has no file entry for a URL; \
                            add it under Connectors, or leave out --url"
                    .into());
            }
            Some(url) => remote(host, &url, naming::setting(&engine.contracts.name, "key")),
            None => local(host, engine)?,
        };
        let text = match host {
            // These JSON values are TOML values as well.
            Host::Codex => entry.iter().fold(
                format!("[mcp_servers.{}]\n", json!(name)),
                |text, (key, value)| format!("{text}{key} = {value}\n"),
            ),
            Host::Vscode => {
                let input = |id| json!({"id": id, "type": "promptString", "description": id, "password": true});
                format!(
                    "{:#}\n",
                    json!({"inputs": variables.iter().map(input).collect::<Vec<_>>(), "servers": {name: entry}})
                )
            }
            _ => format!("{:#}\n", json!({"mcpServers": {name: entry}})),
        };
        if is_local
            && std::env::current_exe().is_ok_and(|path| path.iter().any(|step| step == "target"))
        {
            let note = "This program is in a build folder; \
                        `cargo install --path .` gives it a lasting place.";
            let _ = writeln!(io::stderr(), "{note}");
        }
        let _ = writeln!(io::stderr(), "Add this to {}:", host.file());
        print(text).map(|()| Status::Done)
    }
}

type Entry = (Map<String, Value>, BTreeSet<String>);

fn remote(host: Host, url: &url::Url, key: String) -> Entry {
    let mut entry = Map::new();
    entry.extend(
        (!matches!(host, Host::Cursor | Host::Codex)).then(|| ("type".into(), "http".into())),
    );
    entry.insert("url".into(), url.as_str().into());
    match host {
        Host::Codex => entry.insert("bearer_token_env_var".into(), key.as_str().into()),
        _ => entry.insert(
            "headers".into(),
            json!({"Authorization": format!("Bearer {}", host.reference(&key))}),
        ),
    };
    (entry, BTreeSet::from([key]))
}

fn local(host: Host, engine: &Engine) -> Result<Entry, String> {
    let program = std::env::current_exe()
        .map_err(|error| format!("cannot find this program's path: {error}"))?;
    let mut variables: BTreeSet<_> = engine.tools.apis().iter().flat_map(variables_of).collect();
    let flags = naming::settings_prefix(&engine.contracts.name);
    variables.extend(
        std::env::vars_os()
            .filter_map(|(name, _)| name.into_string().ok())
            .filter(|name| name.starts_with(&flags)),
    );

    // A flag that may hold a secret is given as its variable.
    let settings = &engine.settings;
    let has_query = settings
        .base_url
        .as_ref()
        .is_some_and(|url| url.query().is_some());
    let secret_flags = [
        ("--state-key", settings.state_key.is_some()),
        ("--base-url", has_query),
        (
            "--api-url",
            settings.api_url.iter().any(|url| url.contains('?')),
        ),
    ];
    let secret_flags: Vec<_> = secret_flags
        .into_iter()
        .filter_map(|(flag, is_secret)| is_secret.then_some(flag))
        .collect();
    variables.extend(
        secret_flags
            .iter()
            .map(|flag| naming::setting(&engine.contracts.name, flag)),
    );

    let mut entry = Map::new();
    entry.insert("command".into(), program.to_string_lossy().into());
    entry.insert("args".into(), own_arguments(&secret_flags).into());
    match host {
        _ if variables.is_empty() => None,
        Host::Codex => entry.insert("env_vars".into(), json!(variables)),
        _ => entry.insert(
            "env".into(),
            variables
                .iter()
                .map(|name| (name.clone(), host.reference(name)))
                .collect(),
        ),
    };
    Ok((entry, variables))
}

fn variables_of(api: &Upstream) -> BTreeSet<String> {
    let mut variables: BTreeSet<String> = api
        .contracts
        .variables()
        .map(|(_, name)| name.to_owned())
        .collect();
    let context = crate::context::Context::default();
    let credentials = &api.contracts.credentials;
    let any_is_set = credentials
        .iter()
        .any(|credential| api.credentials.is_set(&credential.name, &context.caller));
    for credential in credentials {
        let mut names = credential.login_variables();
        let usual = match credential.kind {
            _ if credential.login.is_some() => names.len(),
            CredentialKind::Basic => 2,
            _ => 1,
        };
        names.extend(credential.variables());
        names.extend(credential.spare_variables());
        let names = names.into_iter().enumerate();
        // Some hosts refuse an entry that names an unset variable, so what is in use decides.
        variables.extend(
            names
                .filter(|(index, name)| {
                    if any_is_set {
                        is_in_use(name)
                    } else {
                        *index < usual
                    }
                })
                .map(|(_, name)| {
                    let file = format!("{name}_FILE");
                    if std::env::var_os(&file).is_some() {
                        file
                    } else {
                        name
                    }
                }),
        );
    }
    variables
}

fn is_in_use(name: &str) -> bool {
    std::env::var_os(name)
        .or_else(|| std::env::var_os(format!("{name}_FILE")))
        .is_some()
}

/// This process's arguments as a host must pass them: with absolute paths, without `config HOST`,
/// and without the flags in `left_out`.
fn own_arguments(left_out: &[&str]) -> Vec<String> {
    let mut given = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    let mut kept: Vec<String> = Vec::new();
    let mut is_after_config = false;
    while let Some(word) = given.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (Some(flag), value),
            _ => (None, &*word),
        };
        match (flag, value) {
            (None, flag) if left_out.contains(&flag) => drop(given.next()),
            (Some(flag), _) if left_out.contains(&flag) => {}
            (None, "config")
                if !is_after_config && kept.last().is_none_or(|last| last != "--name") =>
            {
                is_after_config = true
            }
            (None, host) if is_after_config && Host::from_str(host, false).is_ok() => {}
            _ => {
                let path = Some(Path::new(value))
                    .filter(|path| path.is_file())
                    .and_then(|path| std::path::absolute(path).ok());
                kept.extend(flag.map(str::to_owned));
                kept.push(path.map_or_else(
                    || value.to_owned(),
                    |path| path.to_string_lossy().into_owned(),
                ));
            }
        }
    }
    kept
}
