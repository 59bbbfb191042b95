//! `doctor`: which variables are set, whether the API answers, and whether it takes the credentials.
//! It shows no value.

use std::collections::BTreeSet;
use std::fmt::Write;

use reqwest::Method;

use super::trial::{self, Outcome};
use super::{Status, print};
use crate::caller::Caller;
use crate::engine::Engine;
use crate::upstream::Fault;
use openapi2mcp_contract::{Applies, Credential, Input, Operation, Source, Tool};

/// How one variable or base URL stands.
#[derive(Clone, Copy)]
enum State {
    Ok,
    /// Not set, and not needed.
    Unset,
    /// Set, but neither taken nor refused.
    Unproven,
    Missing,
    Failed,
}

impl State {
    fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unset => "unset",
            Self::Unproven => "unproven",
            Self::Missing => "missing",
            Self::Failed => "failed",
        }
    }
}

type Row = (State, String);

pub(super) async fn run(engine: &Engine) -> Result<Status, String> {
    let caller = Caller::default();
    let tools: Vec<&Tool> = engine.tools.of(&caller).collect();
    let mut rows = Vec::new();
    for credential in &engine.contracts.credentials {
        rows.push(check_credential(engine, credential, &tools).await);
    }
    let variables: BTreeSet<_> = engine.contracts.variables().map(|(_, name)| name).collect();
    for name in variables {
        rows.push(match engine.upstream.credentials.variable(name) {
            Ok(_) => (State::Ok, format!("{name} is set")),
            Err(_) => (State::Missing, name.to_owned()),
        });
    }
    let mut bases = BTreeSet::new();
    for operation in tools.iter().flat_map(|tool| tool.operations()) {
        bases.insert(
            engine
                .upstream
                .base_url(operation)
                .map_err(|error| error.message),
        );
    }
    for base in bases {
        rows.push(match base {
            Ok(url) => probe(engine, url).await,
            Err(problem) => (State::Missing, problem),
        });
    }

    let mut report = String::new();
    let mut status = Status::Done;
    for (state, what) in rows {
        let _ = writeln!(report, "{:8} {what}", state.word());
        if matches!(state, State::Missing | State::Failed) {
            status = Status::Findings;
        }
    }
    print(report)?;
    Ok(status)
}

async fn check_credential(engine: &Engine, credential: &Credential, tools: &[&Tool]) -> Row {
    let to_set = credential.to_set();
    if credential.caller_header.is_some() {
        return (State::Ok, format!("each caller gives {to_set}"));
    }
    if credential.exchange {
        let what = format!("each caller's token is exchanged, with {to_set}");
        return (State::Unproven, what);
    }
    if is_given(engine, &credential.name) {
        let (state, rest) = match trial::run(engine, credential, tools).await {
            Outcome::Works(rest) => (State::Ok, rest),
            Outcome::Unproven(rest) => (State::Unproven, rest),
            Outcome::Fails(rest) => (State::Failed, rest),
        };
        let way = engine.upstream.credentials.way_in_use(credential);
        return (state, way + &rest);
    }
    let to_set = engine.upstream.credentials.to_set(&credential.name);
    let needing = tools
        .iter()
        .filter(|tool| {
            tool.operations()
                .any(|operation| needs(engine, operation, credential))
        })
        .count();
    if needing == 0 || engine.settings.anonymous {
        return (State::Unset, format!("{to_set} is optional"));
    }
    let all = tools.len();
    (
        State::Missing,
        format!("{to_set}: needed by {needing} of {all} tools"),
    )
}

/// Whether a credential is set, or will come from each caller.
fn is_given(engine: &Engine, name: &str) -> bool {
    let mut credentials = engine.contracts.credentials.iter();
    engine.upstream.credentials.is_set(name, &Caller::default())
        || credentials.any(|own| own.name == name && (own.caller_header.is_some() || own.exchange))
}

fn needs(engine: &Engine, operation: &Operation, credential: &Credential) -> bool {
    let name = &*credential.name;
    if credential.applies == Applies::Always
        || operation
            .inputs
            .iter()
            .any(|input| needs_credential(input, name))
    {
        return true;
    }
    let mut ways = operation.security.iter();
    let has_a_way = ways.any(|names| names.iter().all(|name| is_given(engine, name)));
    !has_a_way && operation.security.iter().flatten().any(|own| own == name)
}

fn needs_credential(input: &Input, name: &str) -> bool {
    input.required
        && matches!(input.source.as_deref(), Some(Source::Credential(own)) if own == name)
}

/// Asks for the base URL itself, with no credential: any status shows that something is there.
async fn probe(engine: &Engine, url: url::Url) -> Row {
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let deadline = engine.upstream.transport.deadline();
    match engine
        .upstream
        .transport
        .attempt(reqwest::Request::new(Method::HEAD, url), deadline)
        .await
        .map(|received| received.status)
    {
        Ok(status) | Err(Fault::TooLarge(status) | Fault::Busy(status)) => (
            State::Ok,
            format!(
                "{shown} answers (HTTP {} without a credential)",
                status.as_u16()
            ),
        ),
        Err(Fault::Unreachable(cause) | Fault::Lost(cause)) => {
            (State::Failed, format!("{shown} does not answer: {cause}"))
        }
        Err(Fault::TimedOut) => (State::Failed, format!("{shown} timed out")),
    }
}
