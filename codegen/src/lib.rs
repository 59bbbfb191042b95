//! Compiles an OpenAPI spec and a curation file into tool contracts, and contracts into Rust.

mod compile;
mod compiled;
mod credential_use;
mod curation;
mod diagnostic;
mod load;
mod model;
#[cfg(feature = "scaffold")]
mod report;

#[cfg(feature = "scaffold")]
pub use report::ReportFormat;

pub use diagnostic::Diagnostic;
#[doc(hidden)]
pub use {
    compile::{Inputs, Outcome, compile},
    compiled::Compiled,
    load::{Fetched, Options, Source},
};
