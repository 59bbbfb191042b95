//! What a server keeps from one call to the next. It travels through the client under a [`Seal`],
//! or stays behind in the [`Store`]. What replicas must agree on goes to the [`Shared`] store.

mod entry;
mod random;
#[cfg(feature = "store")]
mod redis;
mod seal;
mod shared;
mod store;
mod tickets;
mod token;

pub(crate) use entry::{Entry, Value};
pub(crate) use random::random;
pub(crate) use seal::Seal;
pub(crate) use shared::Shared;
#[cfg(test)]
pub(crate) use shared::memory::Memory;
#[cfg(feature = "http")]
pub(crate) use store::Rate;
pub(crate) use store::Store;
pub(crate) use tickets::Ticket;
pub(crate) use token::{Token, TokenKey};
