//! The ways into a server: its command line, MCP, and HTTP around it.

pub(crate) mod cli;
pub(crate) mod flags;
#[cfg(feature = "http")]
pub(crate) mod http;
pub(crate) mod mcp;
