//! What the `openapi2mcp` binary borrows: a server's command line, and an HTTP client. And the
//! filter by itself, for the fuzz targets.

use std::sync::Mutex;

use openapi2mcp_contract::Contracts;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};

pub use crate::api::run;
use crate::filter::{Filter, Kept, Reply, Secrets};
pub use crate::serve::cli::augment;
use crate::upstream::decode::content;
pub use crate::upstream::transport::{client_builder, describe, read_capped};

/// What the filter leaves of a body, and the paths that it withheld. `None` if that is no text.
pub fn filter(
    contracts: &Contracts,
    credential: &str,
    media_type: &'static str,
    body: &[u8],
) -> Option<(String, Vec<String>)> {
    let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(media_type))]);
    let reply = Reply {
        // Only a failure's JSON is read when it is broken.
        status: StatusCode::BAD_REQUEST,
        content: content(&headers, body.to_vec(), false).ok()?,
        headers,
        url: "about:blank".parse().ok()?,
        shapes: Vec::new(),
        envelope: None,
        declared_headers: &[],
        is_unfinished: false,
    };
    let (secrets, known, trail) = (Secrets::default(), Mutex::default(), Mutex::default());
    secrets.add_configured(vec![credential.into()]);
    let filter = Filter::new(contracts, None, &secrets, &known, &trail);
    match filter.reply(reply).ok()?.into_parts() {
        (Kept::Json(json), withheld) => Some((json.into_source().into_owned(), withheld)),
        (Kept::Text(text), withheld) => Some((text, withheld)),
        _ => None,
    }
}
