//! The calls of clients that are older than 2026-07-28 and have no session. For them a dropped
//! connection is no cancellation, and a notification on another connection is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::sync::lock;

/// A caller, and the id that they gave to a request.
type Key = (String, Value);

#[derive(Clone, Default)]
pub(super) struct Running(Arc<Mutex<HashMap<Key, Vec<CancellationToken>>>>);

/// Keeps a call among the running ones.
pub(super) struct Entry {
    running: Running,
    key: Key,
    token: CancellationToken,
}

impl Running {
    pub fn add(&self, caller: &str, id: &Value, token: CancellationToken) -> Entry {
        let key = (caller.to_owned(), id.clone());
        let mut calls = lock(&self.0);
        calls.entry(key.clone()).or_default().push(token.clone());
        Entry {
            running: self.clone(),
            key,
            token,
        }
    }

    /// Two clients of one caller may use the same id. Then neither call is known to be meant.
    pub fn cancel(&self, caller: &str, id: &Value) {
        let key = (caller.to_owned(), id.clone());
        if let Some([only]) = lock(&self.0).get(&key).map(Vec::as_slice) {
            only.cancel();
        }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let mut calls = lock(&self.running.0);
        match calls.get_mut(&self.key) {
            Some(tokens) if tokens.len() > 1 => tokens.retain(|token| *token != self.token),
            _ => drop(calls.remove(&self.key)),
        }
    }
}
