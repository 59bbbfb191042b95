//! A harness that watches openapi2mcp from outside, as a user, an MCP host and an API see it.
//!
//! A test describes a [`Project`] (a spec, a curation, variables and flags), serves it, scripts
//! the stand-in [`Api`], and looks at a [`Call`]: what the model got and what went over the wire.
//!
//! ```ignore
//! let mut server = Project::new("GET /books/{isbn} as getBook:").serve();
//! let call = server.reply(json!({"pages": 320})).call("get_book", json!({"isbn": "978-1"}));
//! assert_eq!(call.request().target, "/books/978-1");
//! assert_eq!(call.data(), json!({"pages": 320}));
//! ```
//!
//! Every secret in a test holds the word [`SECRET`]. The harness fails a test in which that word
//! reaches stdout or stderr, so no test has to remember to look.

mod api;
mod call;
mod cargo;
mod client;
mod http;
mod process;
mod project;
mod shorthand;

use std::time::Duration;

pub use api::Api;
pub use call::Call;
pub use cargo::{Crate, binary, workspace};
pub use client::{Client, Era};
pub use http::{Reply, Request};
pub use process::{Finished, run, snapshot};
pub use project::{Project, Server};
pub use serde_json::{Value, json};

/// The mark of a value that must never come out.
pub const SECRET: &str = "HUSH";

/// How long to wait for something that should happen at once. It only keeps a broken run from hanging.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Asserts that `text` holds each of `words`.
#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(
            text.contains(word),
            "`{word}` is missing from:\n{}",
            excerpt(text)
        );
    }
}

/// Asserts that `text` holds none of `words`.
#[track_caller]
pub fn assert_lacks(text: &str, words: &[&str]) {
    for word in words {
        assert!(
            !text.contains(word),
            "`{word}` must not be in:\n{}",
            excerpt(text)
        );
    }
}

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(3000)]
}
