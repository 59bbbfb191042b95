//! Hand-written tools and hooks. This file is yours: openapi2mcp never overwrites it.
//!
//! A tool is an async function. Its arguments' schema comes from their struct, it reaches the API
//! through the generated tools, and its result goes through the filter.
//!
//! ```ignore
//! use openapi2mcp_runtime::{Api, Error};
//! use serde_json::{Value, json};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Lookup {
//!     /// The model reads this comment.
//!     id: String,
//! }
//!
//! async fn status(api: Api, lookup: Lookup) -> Result<Value, Error> {
//!     let reply = api.call("a_generated_tool", json!({"id": lookup.id})).await?;
//!     Ok(json!({"status": reply["status"]}))
//! }
//!
//! pub fn extend(server: Server) -> Server {
//!     server.read_tool("status", "Get only the status.", status)
//! }
//! ```

use openapi2mcp_runtime::Server;

/// Adds your tools with `tool` and `read_tool`, and code around every call with `hook`.
pub fn extend(server: Server) -> Server {
    server
}
