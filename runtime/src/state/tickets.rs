//! What may be used once, such as a confirmation.
//!
//! A ticket from the shared store is good only in the epoch that issued it, so whatever forgets its
//! use has also made it void. With no store, replicas still take each other's tickets, as they must
//! behind a balancer, and each process knows only of the uses that it has seen.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Store;
use super::shared::{Shared, Swap, unique_id};
use crate::error::Error;
use crate::sync::lock;

/// It must travel under a seal.
#[derive(Deserialize, Serialize)]
pub(crate) struct Ticket {
    id: String,
    /// That of the shared store, if there is one.
    epoch: Option<String>,
    /// In seconds since 1970.
    expiry: u64,
}

impl Ticket {
    pub fn has_expired(&self) -> bool {
        now() > self.expiry
    }
}

/// The used tickets of a server with no shared store, with their expiry.
#[derive(Default)]
pub(super) struct Tickets(Mutex<HashMap<String, u64>>);

impl Store {
    pub async fn issue(&self, life: Duration) -> Result<Ticket, Error> {
        let id = unique_id()?;
        let epoch = match &self.shared {
            Some(shared) => Some(shared.issue(&id, life).await?),
            None => None,
        };
        let expiry = now() + life.as_secs();
        Ok(Ticket { id, epoch, expiry })
    }

    /// True for one use at most.
    pub async fn redeem(&self, ticket: &Ticket) -> Result<bool, Error> {
        if let Some(shared) = &self.shared {
            return shared.redeem(ticket).await;
        }
        let mut used = lock(&self.tickets.0);
        let now = now();
        // Only the store knows whether one of its tickets was used.
        if ticket.epoch.is_some() || now > ticket.expiry {
            return Ok(false);
        }
        if used.len() == used.capacity() {
            used.retain(|_, expiry| *expiry >= now);
        }
        Ok(used.insert(ticket.id.clone(), ticket.expiry).is_none())
    }
}

/// The store holds the tickets that are still unused, so one that comes back empty admits none.
impl Shared {
    const UNUSED: Option<&str> = Some("unused");

    async fn issue(&self, id: &str, life: Duration) -> Result<String, Error> {
        let name = &self.name("ticket", "", &[id]);
        let epoch = self.backend.read(name).await?.epoch;
        let swap = Swap {
            name,
            old: None,
            new: Self::UNUSED,
            life: Some(life),
        };
        self.backend.swap(swap).await?;
        Ok(epoch)
    }

    async fn redeem(&self, ticket: &Ticket) -> Result<bool, Error> {
        let name = &self.name("ticket", "", &[&ticket.id]);
        let swap = Swap {
            name,
            old: Self::UNUSED,
            new: None,
            life: None,
        };
        if !self.backend.swap(swap).await? {
            return Ok(false);
        }
        // A snapshot or a standby may hold a ticket that was used since. The epoch is read last,
        // since one of them could take over between the two operations.
        Ok(Some(self.backend.read(name).await?.epoch) == ticket.epoch)
    }
}

fn now() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed();
    elapsed.unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Memory;

    const LIFE: Duration = Duration::from_secs(600);

    #[tokio::test]
    async fn a_shared_ticket_works_once_on_any_replica_of_its_server() {
        let memory = Memory::default();
        let [a, b, stranger] = ["desk", "desk", "shop"].map(|name| memory.replica(name));
        let ticket = a.issue(LIFE).await.unwrap();
        for (store, works) in [(&stranger, false), (&b, true), (&a, false), (&b, false)] {
            assert_eq!(store.redeem(&ticket).await.unwrap(), works);
        }
    }

    #[tokio::test]
    async fn no_ticket_passes_between_replicas_with_and_without_the_store() {
        let (with, without) = (Memory::default().replica("desk"), Store::new(None));
        let shared = with.issue(LIFE).await.unwrap();
        let local = without.issue(LIFE).await.unwrap();
        assert!(!without.redeem(&shared).await.unwrap());
        assert!(!with.redeem(&local).await.unwrap());
    }

    /// Another replica may have used it in that moment, and the standby would not know.
    #[tokio::test]
    async fn a_ticket_is_void_if_a_standby_takes_over_during_its_use() {
        let memory = Memory::default();
        let store = memory.replica("desk");
        let ticket = store.issue(LIFE).await.unwrap();
        memory.fail_over_soon(memory.snapshot());
        assert!(!store.redeem(&ticket).await.unwrap());
    }

    #[tokio::test]
    async fn no_restart_of_the_store_brings_a_used_ticket_back() {
        let memory = Memory::default();
        let store = memory.replica("desk");
        let ticket = store.issue(LIFE).await.unwrap();
        let snapshot = memory.snapshot();
        assert!(store.redeem(&ticket).await.unwrap());
        for values in [snapshot, HashMap::new()] {
            memory.stop();
            assert!(store.redeem(&ticket).await.is_err());
            assert!(store.issue(LIFE).await.is_err());
            memory.restart(values);
            assert!(!store.redeem(&ticket).await.unwrap());
        }
    }
}
