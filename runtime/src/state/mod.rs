//! What a server keeps from one call to the next. It travels through the client under a [`Seal`],
//! or stays behind in the [`Store`].

mod random;
mod seal;
mod store;

pub(crate) use random::random;
pub(crate) use seal::Seal;
#[cfg(feature = "http")]
pub(crate) use store::Rate;
pub(crate) use store::{Store, Token, TokenKey};
