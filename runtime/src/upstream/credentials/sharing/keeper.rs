//! A rotated refresh token is the only one that works. So every replica holds a copy, and puts it
//! back if the store loses it.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use super::record::Record;
use crate::error::Error;
use crate::filter::Secrets;
use crate::state::{Entry, Store, Token, TokenKey};
use crate::sync::lock;

const INTERVAL: Duration = Duration::from_millis(500);

/// A refresh token and its successors.
pub(in crate::upstream::credentials) struct Chain {
    pub(super) entry: Arc<Entry>,
    /// Of this process's copy.
    pub(super) key: TokenKey,
    pub(super) store: Arc<Store>,
    pub(super) secrets: Arc<Secrets>,
}

impl Chain {
    fn copy(&self) -> Option<Token> {
        self.store.token(&self.key, SystemTime::now())
    }

    /// Takes the record's refresh token, if that is the later one.
    pub(super) fn learn(&self, record: &Record) {
        if let Some(successor) = &record.successor
            && self.store.keep_later(&self.key, successor)
        {
            self.secrets.add_obtained(&successor.value);
        }
    }

    /// Gives the record this process's refresh token, if that is the later one.
    pub(super) fn teach(&self, record: &mut Record) {
        record.is_chain = true;
        if let Some(copy) = self.copy()
            && record.is_behind(&copy)
        {
            record.successor = Some(copy);
            record.settled_in = None;
        }
    }

    pub(super) async fn reconcile(&self) -> Result<(), Error> {
        let (record, _) = self.entry.read().await?;
        self.learn(&record);
        if self.copy().is_some_and(|copy| record.is_behind(&copy)) {
            self.entry.update(|record| self.teach(record)).await?;
        }
        Ok(())
    }
}

/// Reconciles the chain of one credential, from its first use on.
#[derive(Default)]
pub(in crate::upstream::credentials) struct Keeper(Mutex<Option<Arc<Chain>>>);

impl Keeper {
    /// A new first token, as from a rotated file, ends the work on the old one.
    pub(super) fn keep(&self, key: &TokenKey, new: impl FnOnce() -> Chain) -> Arc<Chain> {
        let mut kept = lock(&self.0);
        if let Some(chain) = &*kept
            && chain.key == *key
        {
            return Arc::clone(chain);
        }
        let chain = kept.insert(Arc::new(new()));
        tokio::spawn(watch(Arc::downgrade(chain)));
        Arc::clone(chain)
    }

    pub fn is_at_work(&self) -> bool {
        lock(&self.0).is_some()
    }

    /// The last chance for a refresh token that the store has missed.
    pub async fn finish(&self) {
        let Some(chain) = lock(&self.0).take() else {
            return;
        };
        if chain.reconcile().await.is_err() && chain.copy().is_some() {
            tracing::warn!("Stopping with no proof that the store has the latest refresh token");
        }
    }
}

async fn watch(chain: Weak<Chain>) {
    loop {
        sleep(INTERVAL).await;
        let Some(chain) = chain.upgrade() else {
            return;
        };
        // The store logs its own failures, and a call reports any other.
        let _ = chain.reconcile().await;
    }
}
