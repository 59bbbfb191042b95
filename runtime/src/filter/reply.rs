//! What the filter is given.

use openapi2mcp_contract::{Envelope, Text};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use url::Url;

use super::tree::{Document, Syntax};

/// A reply as the API sent it. Only the filter turns it into something that a result can hold.
pub(crate) struct Reply<'a> {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub content: Content,
    pub url: Url,
    pub shapes: Vec<&'a str>,
    pub envelope: Option<Envelope<'a>>,
    /// The names of the headers that are part of the reply, by the spec.
    pub declared_headers: &'a [Text],
    /// The content is the start of a stream that had not ended in time.
    pub is_unfinished: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Nothing,
    /// It is sound.
    Json(Document<'static>),
    /// With its syntax, if its label or its start shows one.
    Text(String, Option<Syntax>),
    Bytes {
        media_type: String,
        bytes: Vec<u8>,
    },
}
