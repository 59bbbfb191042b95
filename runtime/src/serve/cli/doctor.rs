//! `doctor`: which variables are set, and whether the API answers. It shows no value.

use std::collections::BTreeSet;
use std::fmt::Write;

use reqwest::Method;

use super::{Status, print};
use crate::context::Context;
use crate::engine::Engine;
use crate::upstream::Fault;
use openapi2mcp_contract::{Applies, Credential, Input, Operation, Source, Tool};

pub(super) async fn run(engine: &Engine) -> Result<Status, String> {
    let context = Context::default();
    let tools: Vec<&Tool> = engine.tools.of(&context.caller).collect();
    let mut rows = Vec::new();
    let is_set = |name: &str| {
        let from_caller = |own: &Credential| own.name == name && own.caller_header.is_some();
        engine.upstream.credentials.is_set(name, &context.caller)
            || engine.contracts.credentials.iter().any(from_caller)
    };
    for credential in &engine.contracts.credentials {
        let name = &*credential.name;
        let needs = |operation: &Operation| {
            let by_scheme = operation.security.iter().flatten().any(|own| own == name)
                && !operation
                    .security
                    .iter()
                    .any(|names| names.iter().all(|name| is_set(name)));
            let by_input = operation
                .inputs
                .iter()
                .any(|input| needs_credential(input, name));
            by_scheme || by_input || credential.applies == Applies::Always
        };
        let needing = tools.iter().filter(|tool| tool.operations().any(needs));
        let (needing, to_set) = (needing.count(), credential.to_set());
        rows.push(if credential.caller_header.is_some() {
            ("ok", format!("each caller gives {to_set}"))
        } else if is_set(name) {
            ("ok", format!("{to_set} is set"))
        } else if needing == 0 || engine.settings.anonymous {
            ("unset", format!("{to_set} is optional"))
        } else {
            let all = tools.len();
            (
                "missing",
                format!("{to_set}: needed by {needing} of {all} tools"),
            )
        });
    }
    for name in engine
        .contracts
        .variables()
        .map(|(_, name)| name)
        .collect::<BTreeSet<_>>()
    {
        rows.push(engine.upstream.credentials.variable(name).map_or_else(
            |_| ("missing", name.to_owned()),
            |_| ("ok", format!("{name} is set")),
        ));
    }
    let bases = tools
        .iter()
        .flat_map(|tool| tool.operations())
        .map(|operation| {
            engine
                .upstream
                .base_url(operation)
                .map_err(|error| error.message)
        });
    for base in bases.collect::<BTreeSet<_>>() {
        rows.push(match base {
            Ok(url) => probe(engine, url).await,
            Err(problem) => ("missing", problem),
        });
    }
    let mut report = String::new();
    for (state, what) in &rows {
        let _ = writeln!(report, "{state:8} {what}");
    }
    report += "\nNo credential was sent. To try yours, `call` a tool that only reads.\n";
    print(report)?;
    Ok(
        if rows
            .iter()
            .all(|(state, _)| matches!(*state, "ok" | "unset"))
        {
            Status::Done
        } else {
            Status::Findings
        },
    )
}

fn needs_credential(input: &Input, name: &str) -> bool {
    input.required
        && matches!(input.source.as_deref(), Some(Source::Credential(own)) if own == name)
}

/// Asks for the base URL itself, with no credential: any status shows that something is there.
async fn probe(engine: &Engine, url: url::Url) -> (&'static str, String) {
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let deadline = engine.upstream.transport.deadline();
    match engine
        .upstream
        .transport
        .attempt(reqwest::Request::new(Method::HEAD, url), deadline)
        .await
        .map(|received| received.status)
    {
        Ok(status) | Err(Fault::TooLarge(status)) => (
            "ok",
            format!(
                "{shown} answers (HTTP {} without a credential)",
                status.as_u16()
            ),
        ),
        Err(Fault::Unreachable(cause) | Fault::Lost(cause)) => {
            ("failed", format!("{shown} does not answer: {cause}"))
        }
        Err(Fault::TimedOut) => ("failed", format!("{shown} timed out")),
    }
}
