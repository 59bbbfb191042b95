//! Tries a credential for `doctor`: it signs in, and makes one read that needs the credential.

use openapi2mcp_contract::{Credential, Method, Operation, Tool, Work};
use reqwest::StatusCode;

use crate::context::Context;
use crate::upstream::credentials::TokenRequest;
use crate::upstream::{Requester, Upstream};
use crate::value::Arguments;

/// How many reads are tried without the credential, in search of one that needs it.
const CANDIDATES: usize = 5;
/// The last words of paths that tell who is signed in, which any good credential may read.
const ABOUT_ONESELF: [&str; 6] = ["me", "myself", "self", "user", "whoami", "account"];

/// Each text follows "... is set".
pub(super) enum Outcome {
    Works(String),
    Unproven(String),
    Fails(String),
}

pub(super) async fn run(upstream: &Upstream, credential: &Credential, tools: &[&Tool]) -> Outcome {
    let context = Context::default();
    let mut uses = Vec::new();
    for tool in tools {
        for operation in tool.own_operations() {
            let credentials = &upstream.credentials;
            if operation.takes(credential) || credentials.carries(operation, &credential.name) {
                uses.push((*tool, operation));
            }
        }
    }
    uses.sort_by_key(|(tool, operation)| {
        let is_about_oneself = ABOUT_ONESELF.contains(&last_segment(operation));
        (!is_safe(tool), !is_about_oneself, operation.path.len())
    });
    let Some((_, first)) = uses.first() else {
        return Outcome::Unproven(", and no tool uses it as things are set".to_owned());
    };
    let Ok(base_url) = upstream.base_url(first) else {
        return Outcome::Unproven(String::new());
    };
    let wanted = TokenRequest {
        operation: first,
        base_url: &base_url,
        deadline: upstream.transport.deadline(),
    };
    let has_signed_in = match upstream
        .credentials
        .sign_in(&credential.name, &wanted)
        .await
    {
        Ok(has_signed_in) => has_signed_in,
        Err(error) => {
            let cause = upstream.filter(None, &context).message(error.message);
            return Outcome::Fails(format!(", but signing in failed. {cause}"));
        }
    };
    let start = if has_signed_in {
        ", the server signed in"
    } else {
        ""
    };
    let reads = uses.iter().filter(|(tool, _)| is_safe(tool));
    for (tool, operation) in reads.take(CANDIDATES) {
        let requester = Requester::new(upstream, tool, &context);
        let route = operation.route();
        return match read(&requester, operation, credential).await {
            None => continue,
            Some(401) => Outcome::Fails(format!(
                "{start}, but {route} refused it (HTTP 401): it is wrong or has run out"
            )),
            Some(200..300) => Outcome::Works(format!("{start}, and {route} accepted it")),
            Some(status) => Outcome::Unproven(format!(
                "{start}, and {route} answered HTTP {status}: it is wrong, or lacks a right"
            )),
        };
    }
    if has_signed_in {
        return Outcome::Works(", and the server signed in".to_owned());
    }
    Outcome::Unproven(", and no plain read could try it".to_owned())
}

/// The status with the credential, if the operation is known to need it and that status says
/// something about it.
async fn read<'a>(
    requester: &Requester<'a>,
    operation: &'a Operation,
    credential: &Credential,
) -> Option<u16> {
    let request = requester.request(operation, Arguments::new()).ok()?;
    // A parameter is in the request already.
    if !operation.takes(credential) {
        let mut bare = reqwest::Request::new(request.method.clone(), request.url.clone());
        *bare.headers_mut() = request.headers.clone();
        let transport = &requester.upstream.transport;
        let status = transport
            .attempt(bare, transport.deadline())
            .await
            .ok()?
            .status;
        if status.is_success() || status == StatusCode::NOT_FOUND {
            return None;
        }
    }
    match requester.exchange(operation, request).await {
        Ok(reply) => Some(reply.status.as_u16()),
        Err(error) => error.status.filter(|status| matches!(status, 401 | 403)),
    }
}

/// One GET of JSON that needs no argument and asks nobody.
fn is_safe(tool: &Tool) -> bool {
    let Work::Request(operation) = &tool.work else {
        return false;
    };
    let mut inputs = operation.inputs.iter();
    tool.read_only
        && tool.confirm.is_none()
        && operation.method == Method::Get
        && operation.is_read()
        && operation.accept.is_none()
        && !inputs.any(|input| input.is_argument() && operation.requires(input))
}

fn last_segment(operation: &Operation) -> &str {
    let path = operation.path.trim_end_matches('/');
    path.rsplit('/').next().unwrap_or_default()
}
