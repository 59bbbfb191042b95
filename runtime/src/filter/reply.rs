//! What the filter is given.

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

/// A reply as the API sent it. Only the filter turns it into something that a result can hold.
pub(crate) struct Reply<'a> {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub content: Content,
    pub url: Url,
    pub shapes: Vec<&'a str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Nothing,
    Json(Value),
    Text(String, Syntax),
    Bytes { media_type: String, bytes: Vec<u8> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax {
    Xml,
    Csv,
    Form,
    /// YAML, and any other text.
    Lines,
}
