//! Judges what a spec declares: which fields are sensitive, and which operations handle credentials.

pub(crate) mod credential_use;
mod declared;
mod description;
pub(crate) mod kind;
#[cfg(test)]
mod tests;
