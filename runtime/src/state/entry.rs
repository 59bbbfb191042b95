//! One sealed value in the shared store, and the lock that goes with it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::sleep;

use super::Seal;
use super::shared::{Outage, Shared, Swap, unique_id};
use crate::caller::Caller;
use crate::error::Error;

/// How long a lock outlasts a holder that has died.
const LEASE: Duration = Duration::from_secs(10);
const HEARTBEAT: Duration = Duration::from_millis(500);

pub(crate) struct Entry {
    shared: Arc<Shared>,
    name: String,
    seal: Seal,
}

/// An entry's lock, while one replica holds it.
pub(crate) struct Lease<'a> {
    shared: &'a Shared,
    name: String,
    holder: String,
}

impl Entry {
    /// `subject` may be guessable. Whoever has another `key` has another entry for it.
    pub fn keyed(shared: &Arc<Shared>, key: &[SecretString], subject: &str) -> Self {
        let joined = Vec::from_iter(key.iter().map(ExposeSecret::expose_secret)).join("\0");
        Self::new(
            shared,
            shared.name("tokens", &joined, &[subject]),
            key,
            subject,
        )
    }

    /// `subject` must not be guessable. Whoever has another `key` finds the entry, and gets an error.
    pub fn unique(shared: &Arc<Shared>, key: &[SecretString], subject: &str) -> Self {
        Self::new(shared, shared.name("refresh", "", &[subject]), key, subject)
    }

    fn new(shared: &Arc<Shared>, name: String, key: &[SecretString], subject: &str) -> Self {
        Self {
            shared: Arc::clone(shared),
            name,
            seal: Seal::new(&shared.server, key.iter().chain([&subject.into()])),
        }
    }

    /// The value, and the store's epoch, which changes when writes may have been undone.
    pub async fn read<T: DeserializeOwned + Default>(&self) -> Result<(T, String), Error> {
        let reading = self.shared.backend.read(&self.name).await?;
        Ok((self.open(reading.value.as_deref())?, reading.epoch))
    }

    /// Applies `change` to the latest value, until no other write comes between.
    pub async fn update<T: Value>(&self, change: impl Fn(&mut T)) -> Result<(), Error> {
        let (backend, name) = (&self.shared.backend, &*self.name);
        loop {
            let old = backend.read(name).await?.value;
            let mut value: T = self.open(old.as_deref())?;
            change(&mut value);
            let new = self.seal.close(&value, name, &Caller::default())?;
            let swap = Swap {
                name,
                old: old.as_deref(),
                new: Some(&new),
                life: value.life(),
            };
            if backend.swap(swap).await? {
                return Ok(());
            }
        }
    }

    fn open<T: DeserializeOwned + Default>(&self, sealed: Option<&str>) -> Result<T, Error> {
        let Some(sealed) = sealed else {
            return Ok(T::default());
        };
        let value = self.seal.open(sealed, &self.name, &Caller::default());
        value.ok_or_else(|| {
            Error::new(
                "The tokens in the store were sealed with another state key. \
                 Give every replica the same --state-key.",
            )
        })
    }

    /// `None` while another holds it.
    pub async fn try_lock(&self) -> Result<Option<Lease<'_>>, Error> {
        let lease = Lease {
            shared: &self.shared,
            name: format!("{}:lock", self.name),
            holder: unique_id()?,
        };
        let is_taken = lease.swap(None, Some(&lease.holder)).await?;
        Ok(is_taken.then_some(lease))
    }
}

/// What an entry can hold.
pub(crate) trait Value: Serialize + DeserializeOwned + Default {
    /// How long the store must keep it. `None` is for ever.
    fn life(&self) -> Option<Duration>;
}

impl Lease<'_> {
    /// Holds the lock for as long as `work` takes, and then frees it.
    pub async fn during<T>(self, work: impl Future<Output = T>) -> T {
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = self.extend() => match never {},
        };
        // Otherwise it runs out.
        let _ = self.swap(Some(&self.holder), None).await;
        outcome
    }

    async fn extend(&self) -> Infallible {
        let holder = Some(&*self.holder);
        loop {
            sleep(HEARTBEAT).await;
            if let Ok(false) = self.swap(holder, holder).await {
                // The store has lost it.
                let _ = self.swap(None, holder).await;
            }
        }
    }

    async fn swap(&self, old: Option<&str>, new: Option<&str>) -> Result<bool, Outage> {
        let swap = Swap {
            name: &self.name,
            old,
            new,
            life: Some(LEASE),
        };
        self.shared.backend.swap(swap).await
    }
}
