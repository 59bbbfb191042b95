//! Compiles an OpenAPI spec and a curation file into tool contracts, and contracts into Rust.

mod credential_use;
mod compiled;
mod diagnostic;
mod load;
mod model;
#[cfg(feature = "scaffold")]
mod report;

#[cfg(feature = "scaffold")]
pub use report::ReportFormat;
