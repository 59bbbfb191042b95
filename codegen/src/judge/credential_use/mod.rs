//! Finds the operations, parameters and properties of an API that deal in credentials.
//!
//! The entry points are [`credential_operation`], [`is_credential_parameter`] and
//! [`judge_property`]. What counts as the name of a secret is for the contract's `sensitive`
//! module to say.

mod account;
mod action;
mod contents;
mod operation;
mod parameter;
mod property;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use operation::credential_operation;
pub(crate) use parameter::{is_credential_in_path, is_credential_parameter, is_paging_token};
pub(crate) use property::judge_property;
