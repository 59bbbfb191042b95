//! Compiles an OpenAPI spec and a curation file into tool contracts, and contracts into Rust.
//!
//! The stable API is [`Builder`], for a `build.rs`:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! # std::fs::write("curation.yaml", "{version: 1, name: shop}")?;
//! # std::fs::write("openapi.yaml", "{openapi: 3.1.0, info: {title: Shop, version: '1'}, \
//! #     paths: {/orders: {get: {operationId: listOrders, responses: {'204': {description: None.}}}}}}")?;
//! openapi2mcp_codegen::Builder::new("openapi.yaml")
//!     .curation("curation.yaml")
//! #   .out_dir(".")
//!     .run();
//! # assert!(std::fs::read_to_string("tools/mod.rs")?.contains("list_orders"));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The package then depends on the same version of `openapi2mcp-runtime`, and serves the result:
//!
//! ```ignore
//! mod tools {
//!     include!(concat!(env!("OUT_DIR"), "/tools/mod.rs"));
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     openapi2mcp_runtime::Server::new(tools::contracts()).main()
//! }
//! ```
//!
//! To change the spec first, read it as any type that serializes, and use [`Builder::from_value`].
//!
//! The builder tells Cargo to watch each file that it reads. Cargo then stops watching the rest of
//! the package, so a script that reads other files must name them itself.

mod builder;
mod compile;
mod compiled;
mod curation;
mod diagnostic;
mod error;
mod judge;
mod output;
mod spec;

pub use builder::Builder;
pub use diagnostic::Diagnostic;
pub use error::Error;

// The hidden items serve the `openapi2mcp` binary, which shares this crate's exact version.
#[doc(hidden)]
pub use {
    compile::{Inputs, Outcome, compile},
    compiled::Compiled,
    diagnostic::{Position, one_line},
    output::lock::Changes,
    spec::load::{Bounds, Fetch, Fetched, Options, Source},
};
#[doc(hidden)]
#[cfg(feature = "scaffold")]
pub use {
    output::report::ReportFormat,
    output::scaffold::{Check, Choices, Destination, Drift, Generated, Runtime},
    output::starter::StarterFiles,
};

/// The name of a server that nothing names.
#[doc(hidden)]
pub const FALLBACK_NAME: &str = "openapi2mcp";

/// Refuses contracts that would make a server with nothing to call.
#[doc(hidden)]
pub fn with_tools(compiled: Compiled) -> Result<Compiled, Error> {
    if compiled.each_tool().next().is_some() {
        return Ok(compiled);
    }
    if compiled.includes_nothing && !compiled.skipped.is_empty() {
        return Err(Error::at(
            "",
            "no tools are left: the curation has `include: []`, and names no tool",
            "add a selector to `include`, write `include: all`, or name an operation under `tools`",
        ));
    }
    let message = match compiled.skipped.len() {
        0 => "no tools are left: the spec has no operations",
        _ => "no tools are left: every operation was skipped",
    };
    Err(Error::at(
        "",
        message,
        "`openapi2mcp inspect` with the same spec and curation shows why",
    ))
}

/// The name of a server whose curation gives none.
fn default_name(package: &str) -> String {
    match package.strip_suffix("-mcp").unwrap_or(package) {
        "" => FALLBACK_NAME.to_owned(),
        name => name.to_owned(),
    }
}
