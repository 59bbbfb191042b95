//! Who makes a call, and what is remembered while it runs.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::future::BoxFuture;
use secrecy::SecretString;
use serde_json::{Map, Value};

use crate::filter::Known;
use openapi2mcp_contract::{Operation, Tool};

/// The verified party behind a request. The default is the local user, who may call every tool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    pub name: Option<String>,
    /// `None` where no sign-in limits the caller.
    pub scopes: Option<Vec<String>>,
    pub claims: Map<String, Value>,
    /// The caller's own API credentials, by the header that the contract names.
    pub credentials: HashMap<String, SecretString>,
}

impl Caller {
    pub fn may_use(&self, tool: &Tool) -> bool {
        let held = self.scopes.as_ref();
        held.is_none_or(|held| {
            tool.scopes
                .iter()
                .all(|scope| held.iter().any(|own| own == scope))
        })
    }
}

/// The way back to whoever called.
pub(crate) trait Asker: Send + Sync {
    fn progress(&self, message: String) -> BoxFuture<'_, ()>;

    /// Asks the person. An answer counts only for the same `subject`.
    fn confirm<'a>(&'a self, question: &'a str, subject: &'a str) -> BoxFuture<'a, Answer>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    /// There is no way to ask, or the answer will come with another request.
    Unavailable,
}

/// One call from a client, with the calls that hand-written code makes on its behalf.
#[derive(Default)]
pub(crate) struct Context {
    pub caller: Caller,
    pub client: Option<std::sync::Arc<dyn Asker>>,
    /// Passed on to the API.
    pub traceparent: Option<String>,
    /// Stops before the first request, and keeps it in the trail.
    pub dry_run: bool,
    /// Values that were withheld, and must not come back inside other text.
    pub known: Mutex<Known>,
    pub trail: Mutex<Trail>,
}

/// What a call did. It holds no value, except for a dry run's request.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    /// Each request's route, and its status if it was answered.
    pub requests: Vec<(String, Option<u16>)>,
    /// The routes of the writes that succeeded.
    pub writes: Vec<String>,
    pub withheld: Vec<String>,
    pub unsent: Option<String>,
}

impl Trail {
    /// Notes a request before it is sent, so that a cancelled call still shows it.
    pub fn begin(&mut self, operation: &Operation) -> usize {
        self.requests.push((operation.route(), None));
        self.requests.len() - 1
    }
}

impl Context {
    pub fn trail(&self) -> MutexGuard<'_, Trail> {
        lock(&self.trail)
    }

    pub async fn progress(&self, message: impl FnOnce() -> String) {
        if let Some(client) = &self.client {
            client.progress(message()).await;
        }
    }
}

/// A panic costs only its own call, so a poisoned lock is still used.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
