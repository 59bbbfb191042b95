//! `config HOST`: this server's entry for a host's configuration file. It names variables, and
//! never holds a secret.

mod approvals;
mod entry;
mod host;
pub(super) mod limits;
mod variables;

use std::io::{self, Write};

use clap::Args;
use url::Url;

use super::launch::{Given, Launch, may_hold_secret};
use super::{Status, print};
use crate::caller::Caller;
use crate::engine::Engine;
use crate::settings::{Confirm, Destructive};
use approvals::Approvals;
use entry::{Entry, Transport};
use host::Host;
use openapi2mcp_contract::{Credential, Tool, naming};

#[derive(Args)]
pub(super) struct Config {
    /// The MCP host to connect
    #[arg(value_enum)]
    host: Host,
    /// Write the entry for a server that already runs at this URL
    #[arg(long, value_name = "URL")]
    pub url: Option<Url>,
}

impl Config {
    pub fn run(self, engine: &Engine, given: &Given<'_>) -> Result<Status, String> {
        let Self { host, url } = self;
        let mut notes = Vec::new();
        let (transport, approvals) = match url {
            Some(url) => remote(host, url, engine, &mut notes)?,
            None => local(host, engine, given, &mut notes)?,
        };
        let longest_call = limits::longest_call(engine);
        notes.extend(host.note_on_time(longest_call));
        notes.extend(limits::of_values(transport.variables(), Some(host)));
        if engine.settings.confirm == Confirm::Host && !host.takes_the_question() {
            notes.push(format!(
                "No entry makes {host} ask in every mode, so with `--confirm host` a confirmed \
                 tool may run with nobody asked."
            ));
        }
        let entry = Entry {
            name: limits::server_name(engine, host),
            transport,
            longest_call,
            ask_before: approvals.ask_before,
        };
        for note in notes {
            let _ = writeln!(io::stderr(), "{note}");
        }
        let _ = writeln!(io::stderr(), "Add this to {}:", host.file());
        print(entry.write(host)).map(|()| Status::Done)
    }
}

fn local(
    host: Host,
    engine: &Engine,
    given: &Given<'_>,
    notes: &mut Vec<String>,
) -> Result<(Transport, Approvals), String> {
    let launch = Launch::new(engine, given, &[])?;
    let approvals = Approvals::over_stdio(host, engine, given);
    notes.extend(launch.note);
    if approvals.adds_questions {
        notes.push(format!(
            "With full access {host} asks for no approval, so this entry has the server ask before \
             a destructive tool. To let those run unattended, give `--destructive separate`."
        ));
    }
    if approvals.replaces_questions {
        notes.push(format!(
            "{host} cannot put a server's question to you, so this entry has it ask for its own \
             approval. Add the whole of it."
        ));
        if host == Host::Opencode {
            notes.push("With `--auto`, opencode gives that approval by itself.".to_owned());
        }
    }
    for (header, _) in caller_headers(engine) {
        notes.push(format!(
            "Over stdio there is no {header} header, so the tools that need it will fail. \
             Serve with --http, and give `config --url URL`."
        ));
    }
    for variable in &launch.variables {
        notes.push(format!(
            "The entry holds no secret, so set {variable}. The server does not start without it."
        ));
    }
    let mut own = variables::own(engine);
    own.extend(launch.variables);
    let common = variables::common(host, &launch.command);
    let transport = Transport::Stdio {
        command: launch.command,
        arguments: [launch.arguments, approvals.flags.clone()].concat(),
        own,
        common,
    };
    Ok((transport, approvals))
}

fn remote(
    host: Host,
    url: Url,
    engine: &Engine,
    notes: &mut Vec<String>,
) -> Result<(Transport, Approvals), String> {
    if host == Host::ClaudeDesktop {
        return Err("Claude Desktop has no file entry for a URL; \
                    add it under Connectors, or leave out --url"
            .into());
    }
    if may_hold_secret(url.as_str()) {
        return Err(
            "--url may hold a secret, so it is not written down; give it without its \
                    login or query, and add those to the entry yourself"
                .into(),
        );
    }
    let is_unguarded = engine.settings.destructive != Destructive::Confirm
        && engine
            .tools
            .of(&Caller::default())
            .any(|tool| tool.destructive && !tool.asks());
    if host.may_skip_approvals() && is_unguarded {
        notes.push(format!(
            "With full access {host} runs a destructive tool unasked, unless the server has \
             `--destructive confirm` and --sessions."
        ));
    }
    if engine.tools.all().any(Tool::asks) {
        notes.push(if host.takes_the_question() {
            format!(
                "{host} cannot put a server's question to you. A confirmed tool runs only if the \
                 server has `--confirm host`, which trusts every caller's host to ask."
            )
        } else {
            "A confirmed tool may need the server to run with --sessions.".to_owned()
        });
    }
    let headers = caller_headers(engine)
        .map(|(header, credential)| (header.to_owned(), credential.variable.to_string()));
    let transport = Transport::Http {
        url,
        key: naming::setting(&engine.contracts.name, "key"),
        headers: headers.collect(),
    };
    Ok((transport, Approvals::over_http(host, engine)))
}

/// The headers in which each caller brings a credential of their own.
fn caller_headers(engine: &Engine) -> impl Iterator<Item = (&str, &Credential)> {
    let apis = engine.tools.apis().iter();
    apis.flat_map(|api| &api.contracts.credentials)
        .filter_map(|credential| Some((credential.caller_header.as_deref()?, credential)))
}
