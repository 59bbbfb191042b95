//! Tries a credential for `doctor`: it signs in, and makes one read that needs the credential.

use openapi2mcp_contract::{Credential, Method, Operation, Tool, Work};

use crate::caller::Caller;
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

/// How the API met one read.
enum Answer {
    Success,
    LoginPage,
    /// With this status. One of 2xx is a failure by `error_when`.
    Failure(u16),
    Nothing,
}

pub(super) async fn run(upstream: &Upstream, credential: &Credential, tools: &[&Tool]) -> Outcome {
    let credentials = &upstream.credentials;
    if credentials.spends_refresh_token(&credential.name) {
        return Outcome::Unproven(", and is not tried, since one use may spend it".to_owned());
    }
    let mut uses = Vec::new();
    for tool in tools {
        for operation in tool.own_operations() {
            if is_sent(upstream, operation, credential) {
                uses.push((*tool, operation));
            }
        }
    }
    uses.sort_by_cached_key(|(tool, operation)| {
        let others = companions(upstream, operation, credential).len();
        let is_about_oneself = ABOUT_ONESELF.contains(&last_segment(operation));
        (
            !is_safe(tool),
            others,
            !is_about_oneself,
            operation.path.len(),
        )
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
    let has_signed_in = match credentials.sign_in(&credential.name, &wanted).await {
        Ok(has_signed_in) => has_signed_in,
        Err(error) => {
            let context = Context::default();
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
        let others = companions(upstream, operation, credential);
        if others
            .iter()
            .any(|own| credentials.spends_refresh_token(&own.name))
        {
            continue;
        }
        let is_guarded = match read(upstream, tool, operation, Some(credential)).await {
            Answer::Success | Answer::Failure(404) => continue,
            Answer::LoginPage | Answer::Failure(200..300 | 401 | 403 | 419 | 440) => true,
            // A refusal with the credential would still tell something.
            Answer::Failure(_) | Answer::Nothing => false,
        };
        let route = operation.route();
        let mut suspect = "it".to_owned();
        for other in others {
            suspect += &format!(" or {}", other.to_set());
        }
        return match read(upstream, tool, operation, None).await {
            Answer::Failure(401) => Outcome::Fails(format!(
                "{start}, but {route} refused it (HTTP 401): {suspect} is wrong or has run out"
            )),
            Answer::LoginPage => Outcome::Fails(format!(
                "{start}, but {route} led to the login page: {suspect} is wrong or has run out"
            )),
            Answer::Success if is_guarded => {
                Outcome::Works(format!("{start}, and {route} accepted it"))
            }
            Answer::Failure(status @ (200..300 | 403)) => Outcome::Unproven(format!(
                "{start}, and {route} answered with an error (HTTP {status}): \
                 {suspect} is wrong, or lacks a right"
            )),
            _ => continue,
        };
    }
    if has_signed_in && credentials.is_proven_by_sign_in(&credential.name) {
        return Outcome::Works(", and the server signed in".to_owned());
    }
    Outcome::Unproven(", and no plain read could try it".to_owned())
}

/// Reads as a call does, so that two reads differ in nothing but the credential that is left off.
async fn read(
    upstream: &Upstream,
    tool: &Tool,
    operation: &Operation,
    without: Option<&Credential>,
) -> Answer {
    let context = Context {
        without: without.map(|credential| credential.name.to_string()),
        ..Context::default()
    };
    let requester = Requester::new(upstream, tool, &context);
    let Ok(request) = requester.request(operation, Arguments::new()) else {
        return Answer::Nothing;
    };
    let outcome = requester.exchange(operation, request).await;
    if context.trail().met_login_page {
        return Answer::LoginPage;
    }
    match outcome {
        Ok(_) => Answer::Success,
        Err(error) => error.status.map_or(Answer::Nothing, Answer::Failure),
    }
}

fn is_sent(upstream: &Upstream, operation: &Operation, credential: &Credential) -> bool {
    let (credentials, name) = (&upstream.credentials, &credential.name);
    credentials.is_set(name, &Caller::default())
        && (operation.takes(credential) || credentials.carries(operation, name))
}

/// The other credentials that go with this one, any of which a refusal may mean.
fn companions<'a>(
    upstream: &'a Upstream,
    operation: &Operation,
    credential: &Credential,
) -> Vec<&'a Credential> {
    let all = upstream.contracts.credentials.iter();
    all.filter(|own| own.name != credential.name && is_sent(upstream, operation, own))
        .collect()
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
