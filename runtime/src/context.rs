//! What is remembered while a call runs.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard};

use secrecy::ExposeSecret;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::{block_in_place, yield_now};

use crate::caller::{Asker, Caller};
use crate::filter::Known;
use crate::observe::{Trace, Trail};
use crate::sync::lock;

/// One call from a client, with the calls that hand-written code makes on its behalf.
#[derive(Default)]
pub(crate) struct Context {
    pub caller: Caller,
    pub client: Option<Arc<dyn Asker>>,
    pub trace: Trace,
    /// Stops before the first request, and keeps it in the trail.
    pub dry_run: bool,
    /// A credential that is left off, so that `doctor` sees whether the API needs it.
    pub without: Option<String>,
    /// Values that were withheld, and must not come back inside other text.
    pub known: Mutex<Known>,
    pub trail: Mutex<Trail>,
    /// The part of the budget that the last reply takes, if that is a large one.
    pub large_reply: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Context {
    pub fn new(caller: Caller, client: Arc<dyn Asker>) -> Self {
        let known = credentials_of(&caller);
        Self {
            caller,
            client: Some(client),
            known: Mutex::new(known),
            ..Self::default()
        }
    }

    pub fn omits(&self, credential: &str) -> bool {
        self.without.as_deref() == Some(credential)
    }

    /// What another call of the same caller would start with.
    pub fn known_at_start(&self) -> Known {
        credentials_of(&self.caller)
    }

    /// Runs the call. While it works on a large reply, its thread hands all other calls to another.
    pub async fn run<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        poll_fn(|waker| {
            let is_large = lock(&self.large_reply).is_some();
            if is_large && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread {
                return block_in_place(|| call.as_mut().poll(waker));
            }
            call.as_mut().poll(waker)
        })
        .await
    }

    pub async fn hold_reply(&self, share: OwnedSemaphorePermit) {
        *lock(&self.large_reply) = Some(share);
        // So that `run` sees it before the work begins.
        yield_now().await;
    }

    /// A call must hold no part of the budget while it waits for one.
    pub fn release_reply(&self) {
        *lock(&self.large_reply) = None;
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

fn credentials_of(caller: &Caller) -> Known {
    let mut known = Known::default();
    for secret in caller.credentials.values() {
        known.add_credential(secret.expose_secret());
    }
    known
}
