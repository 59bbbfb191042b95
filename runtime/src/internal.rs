//! What the `openapi2mcp` binary borrows: a server's command line, and an HTTP client.

pub use crate::api::run;
pub use crate::serve::cli::augment;
pub use crate::upstream::transport::{client_builder, describe, read_capped};
