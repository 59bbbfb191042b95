//! What is made of compiled contracts: Rust, the lock, a crate, reports and the starter curation.

pub(crate) mod emit;
pub(crate) mod lock;
pub(crate) mod mark;
#[cfg(feature = "scaffold")]
pub(crate) mod report;
#[cfg(feature = "scaffold")]
pub(crate) mod scaffold;
#[cfg(feature = "scaffold")]
pub(crate) mod starter;
