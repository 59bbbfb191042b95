//! What is remembered while a call runs.

use std::sync::{Arc, Mutex, MutexGuard};

use secrecy::ExposeSecret;

use crate::caller::{Asker, Caller};
use crate::filter::Known;
use crate::observe::Trail;
use crate::sync::lock;

/// One call from a client, with the calls that hand-written code makes on its behalf.
#[derive(Default)]
pub(crate) struct Context {
    pub caller: Caller,
    pub client: Option<Arc<dyn Asker>>,
    /// Passed on to the API.
    pub traceparent: Option<String>,
    /// Stops before the first request, and keeps it in the trail.
    pub dry_run: bool,
    /// Values that were withheld, and must not come back inside other text.
    pub known: Mutex<Known>,
    pub trail: Mutex<Trail>,
}

impl Context {
    pub fn new(caller: Caller, client: Arc<dyn Asker>) -> Self {
        let mut known = Known::default();
        for secret in caller.credentials.values() {
            known.add_credential(secret.expose_secret());
        }
        Self {
            caller,
            client: Some(client),
            known: Mutex::new(known),
            ..Self::default()
        }
    }

    pub fn trail(&self) -> MutexGuard<'_, Trail> {
        lock(&self.trail)
    }

    pub async fn progress(&self, message: impl FnOnce() -> String) {
        if let Some(client) = &self.client {
            client.progress(message()).await;
        }
    }
}
