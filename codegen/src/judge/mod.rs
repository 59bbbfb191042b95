//! Judges what a spec declares: which fields are sensitive, which operations handle credentials,
//! which body is sent, and what a call does. Nothing here builds a contract or reports a mistake.

pub(crate) mod body;
pub(crate) mod credential_use;
mod declared;
mod description;
pub(crate) mod effect;
pub(crate) mod kind;
pub(crate) mod login;
mod memo;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod schemes;
#[cfg(test)]
mod tests;
mod wording;
