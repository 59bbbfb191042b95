//! Who makes a call, and the way back to them.

use std::collections::HashMap;

use futures::future::BoxFuture;
use openapi2mcp_contract::Tool;
use secrecy::SecretString;
use serde_json::{Map, Value};

/// The verified party behind a request. The default is the local user, who may call every tool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    pub name: Option<String>,
    /// `None` where no sign-in limits the caller.
    pub scopes: Option<Vec<String>>,
    pub claims: Map<String, Value>,
    /// The caller's own API credentials, by the header that the contract names.
    pub credentials: HashMap<String, SecretString>,
    /// The issuer's token that they showed. It goes to a token exchange, and never to an API.
    pub token: Option<SecretString>,
}

impl Caller {
    pub fn may_use(&self, tool: &Tool) -> bool {
        let Some(held) = &self.scopes else {
            return true;
        };
        let mut needed = tool.scopes.iter();
        needed.all(|scope| held.iter().any(|own| own == scope))
    }
}

/// The way back to whoever called.
pub(crate) trait Asker: Send + Sync {
    fn progress(&self, message: String) -> BoxFuture<'_, ()>;

    /// Asks the person. An answer counts only for the same `question` and `subject`.
    fn confirm<'a>(&'a self, question: &'a str, subject: &'a str) -> BoxFuture<'a, Answer>;

    /// Whether `confirm` waits while the person thinks, so that what was read before it is stale.
    fn waits(&self) -> bool;

    /// Whether a question will take the result's place, so that the client repeats the whole call.
    fn has_stopped(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    /// The client answered with neither.
    Malformed,
    /// The answer cannot count, or could not if it were asked for. Whole sentences say why.
    Void(String),
    /// There is no way to ask, or the answer will come with another request.
    Unavailable,
}
