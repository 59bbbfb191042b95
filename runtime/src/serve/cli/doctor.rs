//! `doctor`: which variables are set, whether the API answers, and whether it takes the credentials.
//! It also warns of what a host would mangle. It shows no value.

use std::collections::BTreeSet;
use std::fmt::Write;

use reqwest::Method;

use super::hosts::limits;
use super::trial::{self, Outcome};
use super::{Status, print};
use crate::caller::Caller;
use crate::engine::Engine;
use crate::upstream::{Fault, Upstream};
use openapi2mcp_contract::{Applies, Credential, Input, Operation, Source, Tool};

/// How one variable or base URL stands.
#[derive(Clone, Copy)]
pub(super) enum State {
    Ok,
    /// Not set, and not needed.
    Unset,
    /// Set, but neither taken nor refused.
    Unproven,
    /// The server works, but not in every host.
    Warning,
    Missing,
    Failed,
}

impl State {
    fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unset => "unset",
            Self::Unproven => "unproven",
            Self::Warning => "warning",
            Self::Missing => "missing",
            Self::Failed => "failed",
        }
    }
}

pub(super) type Row = (State, String);

pub(super) async fn run(engine: &Engine) -> Result<Status, String> {
    let mut rows = Vec::new();
    for api in engine.tools.apis() {
        for (state, what) in check_api(api, engine.settings.anonymous).await {
            rows.push(match &api.contracts.label {
                Some(label) => (state, format!("{label}: {what}")),
                None => (state, what),
            });
        }
    }
    rows.extend(super::store::check(engine).await);
    for warning in limits::warnings(engine) {
        rows.push((State::Warning, warning));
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

async fn check_api(api: &Upstream, anonymous: bool) -> Vec<Row> {
    let caller = Caller::default();
    let tools: Vec<&Tool> = api
        .contracts
        .callers()
        .filter(|tool| api.admits(tool, &caller))
        .collect();
    let mut rows = Vec::new();
    for credential in &api.contracts.credentials {
        rows.push(check_credential(api, credential, &tools, anonymous).await);
    }
    let variables: BTreeSet<_> = api.contracts.variables().map(|(_, name)| name).collect();
    for name in variables {
        rows.push(match api.credentials.variable(name) {
            Ok(_) => (State::Ok, format!("{name} is set")),
            Err(_) => (State::Missing, name.to_owned()),
        });
    }
    let mut bases = BTreeSet::new();
    for operation in tools.iter().flat_map(|tool| tool.own_operations()) {
        bases.insert(api.base_url(operation).map_err(|error| error.message));
    }
    for base in bases {
        rows.push(match base {
            Ok(url) => probe(api, url).await,
            Err(problem) => (State::Missing, problem),
        });
    }

    rows
}

async fn check_credential(
    api: &Upstream,
    credential: &Credential,
    tools: &[&Tool],
    anonymous: bool,
) -> Row {
    let to_set = credential.to_set();
    if credential.caller_header.is_some() {
        return (State::Ok, format!("each caller gives {to_set}"));
    }
    if credential.exchange {
        let unset = api.credentials.unset_of_client(&credential.name);
        if !unset.is_empty() {
            let unset = unset.join(" and ");
            return (
                State::Missing,
                format!("{unset}: needed to exchange each caller's token"),
            );
        }
        let what = format!("each caller's token is exchanged, with {to_set}");
        return (State::Unproven, what);
    }
    if is_given(api, &credential.name) {
        let (state, rest) = match trial::run(api, credential, tools).await {
            Outcome::Works(rest) => (State::Ok, rest),
            Outcome::Unproven(rest) => (State::Unproven, rest),
            Outcome::Fails(rest) => (State::Failed, rest),
        };
        let way = api.credentials.way_in_use(credential);
        return (state, way + &rest);
    }
    let to_set = api.credentials.to_set(&credential.name);
    let needing = tools
        .iter()
        .filter(|tool| {
            tool.own_operations()
                .any(|operation| needs(api, operation, credential))
        })
        .count();
    if needing == 0 || anonymous {
        return (State::Unset, format!("{to_set} is optional"));
    }
    let all = tools.len();
    (
        State::Missing,
        format!("{to_set}: needed by {needing} of {all} tools"),
    )
}

/// Whether a credential is set, or will come from each caller.
fn is_given(api: &Upstream, name: &str) -> bool {
    let mut credentials = api.contracts.credentials.iter();
    api.credentials.is_set(name, &Caller::default())
        || credentials.any(|own| own.name == name && (own.caller_header.is_some() || own.exchange))
}

fn needs(api: &Upstream, operation: &Operation, credential: &Credential) -> bool {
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
    let has_a_way = ways.any(|names| names.iter().all(|name| is_given(api, name)));
    !has_a_way && operation.security.iter().flatten().any(|own| own == name)
}

fn needs_credential(input: &Input, name: &str) -> bool {
    input.required
        && matches!(input.source.as_deref(), Some(Source::Credential(own)) if own == name)
}

/// Asks for the base URL itself, with no credential: any status shows that something is there.
async fn probe(api: &Upstream, url: url::Url) -> Row {
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let deadline = api.transport.deadline();
    match api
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
