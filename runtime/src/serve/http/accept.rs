//! Clients that read only JSON, such as `curl`. MCP has a client name both JSON and event streams
//! in `Accept`, and `rmcp` serves no other.

use http_body_util::{BodyExt, Full};
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};

use super::envelope::Envelope;
use super::reply::{Reason, Refusal, Response};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

/// How the client can be answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Accepted {
    Streams,
    JsonOnly,
}

/// Reads `Accept`, and leaves it as `rmcp` wants it.
pub(super) fn negotiate(request: &mut Parts) -> Result<Accepted, Refusal> {
    let headers = &request.headers;
    let (needed, ranges) = match request.method {
        Method::POST => (JSON, [JSON, "application/*", "*/*"]),
        Method::GET => (EVENTS, [EVENTS, "text/*", "*/*"]),
        _ => return Ok(Accepted::Streams),
    };
    // The most exact range decides (RFC 9110, section 12.5.1).
    let verdict = ranges.into_iter().find_map(|range| allows(headers, range));
    if !verdict.unwrap_or(!headers.contains_key(ACCEPT)) {
        let message = format!("The Accept header must allow {needed}.");
        return Err(Refusal::new(Reason::Accept, message));
    }
    // Whoever sends `*/*` is seldom ready for a stream.
    let accepted = if needed == EVENTS || allows(headers, EVENTS) == Some(true) {
        Accepted::Streams
    } else {
        Accepted::JsonOnly
    };
    let both = HeaderValue::from_static("application/json, text/event-stream");
    request.headers.insert(ACCEPT, both);
    Ok(accepted)
}

/// What `Accept` says of a media range, if it names it.
fn allows(headers: &HeaderMap, range: &str) -> Option<bool> {
    let lines = headers.get_all(ACCEPT).iter();
    let entries = lines.flat_map(|line| line.to_str().unwrap_or_default().split(','));
    for entry in entries {
        let mut parts = entry.split(';').map(str::trim);
        if parts.next()?.eq_ignore_ascii_case(range) {
            let weight = parts.find_map(|part| part.strip_prefix("q=").or(part.strip_prefix("Q=")));
            return Some(weight.is_none_or(|weight| weight.parse() != Ok(0.0_f32)));
        }
    }
    None
}

/// Of an event stream, only the answer that it ends with.
pub(super) async fn as_json(response: Response) -> Response {
    let media_type = response.headers().get(CONTENT_TYPE);
    if media_type.is_none_or(|media_type| media_type != EVENTS) {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let Ok(events) = body.collect().await;
    let events = events.to_bytes();
    let answer = events
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.strip_prefix(b"data: "))
        .rfind(|data| Envelope::of(data).is_some_and(|message| message.is_answer()));
    let Some(answer) = answer else {
        // A cancelled call has no answer.
        head.status = StatusCode::ACCEPTED;
        head.headers.remove(CONTENT_TYPE);
        return Response::from_parts(head, Full::default().boxed());
    };
    head.headers
        .insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    Response::from_parts(head, Full::new(events.slice_ref(answer)).boxed())
}
