//! Which headers of a reply carry meaning for the model.

use openapi2mcp_contract::Text;
use openapi2mcp_contract::naming::glob_matches;

use crate::spec::model::{Api, Location, Operation};

/// Each header that makes a request conditional, and the one of a reply that gives its value.
const VALIDATORS: [(&str, &str); 4] = [
    ("if-match", "etag"),
    ("if-none-match", "etag"),
    ("if-modified-since", "last-modified"),
    ("if-unmodified-since", "last-modified"),
];

/// Headers about the connection, caching, limits, tracing and sign-in. `Link` gives `_next`, and
/// the validators come back only where they are of use.
const PLUMBING: &str = "\
    *ratelimit* *rate-limit* *rate_limit* *throttl* *quota* *cookie* *cache* *csrf* *xsrf* \
    *request-id *requestid *request_id *correlation* *trace* *span-id *-runtime *response-time \
    *authenticate *authorization *oauth* access-control-* cross-origin-* accept* \
    content-type content-length content-encoding content-language content-security-policy* \
    transfer-encoding connection keep-alive date server via vary age expires pragma link etag \
    last-modified strict-transport-security referrer-policy permissions-policy x-powered-by \
    x-frame-options x-xss-protection x-content-type-options x-amz-id-2 x-ms-version *media-type";

/// The paths that take a condition, each with the header that the condition needs.
pub(super) struct Conditions<'a>(Vec<(&'a str, &'static str)>);

impl<'a> Conditions<'a> {
    pub fn new(api: &'a Api) -> Self {
        let mut paths = Vec::new();
        for operation in &api.operations {
            for parameter in &operation.parameters {
                for (condition, validator) in VALIDATORS {
                    if parameter.location == Location::Header
                        && parameter.name.eq_ignore_ascii_case(condition)
                    {
                        paths.push((&*operation.path, validator));
                    }
                }
            }
        }
        paths.sort_unstable();
        paths.dedup();
        Self(paths)
    }

    /// What a condition on this path needs, or on one below it.
    fn validators(&self, path: &'a str) -> impl Iterator<Item = &'static str> {
        let start = self.0.partition_point(|(other, _)| *other < path);
        let below = self.0[start..]
            .iter()
            .take_while(move |(other, _)| other.starts_with(path));
        below.map(|&(_, validator)| validator)
    }
}

pub(super) fn of_reply<'a>(source: &'a Operation, conditions: &Conditions<'a>) -> Vec<Text> {
    let mut names: Vec<Text> = conditions
        .validators(&source.path)
        .map(Text::from)
        .collect();
    for reply in source.replies.iter().filter(|reply| reply.is_success()) {
        let meant = reply.headers.iter().filter(|name| !is_plumbing(name));
        names.extend(meant.cloned().map(Text::from));
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn is_plumbing(name: &str) -> bool {
    PLUMBING
        .split(' ')
        .any(|pattern| glob_matches(pattern, name))
}
