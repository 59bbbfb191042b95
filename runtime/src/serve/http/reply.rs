//! Replies that this layer makes itself, above all the [`Refusal`].

use std::convert::Infallible;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use serde_json::{Value, json};

pub(super) type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// A request that goes no further. Its message never quotes the request.
#[derive(Debug)]
pub(super) struct Refusal {
    status: StatusCode,
    /// A fixed word, for programs and for the metrics.
    pub reason: &'static str,
    message: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            reason,
            message: message.into(),
            header: None,
        }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn unavailable(reason: &'static str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, reason, message).retry_after(Duration::ZERO)
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        self.header(
            RETRY_AFTER,
            &wait.as_millis().div_ceil(1000).max(1).to_string(),
        )
    }

    pub fn header(self, name: HeaderName, value: &str) -> Self {
        Self {
            header: HeaderValue::from_str(value).ok().map(|value| (name, value)),
            ..self
        }
    }

    pub fn into_response(self) -> Response {
        let body = json!({"error": self.reason, "error_description": self.message});
        let mut response = json(self.status, &body);
        response.headers_mut().extend(self.header);
        response
    }
}

pub(super) fn json(status: StatusCode, body: &Value) -> Response {
    typed(
        status,
        "application/json",
        Full::from(body.to_string()).boxed(),
    )
}

pub(super) fn text(status: StatusCode, body: impl Into<Bytes>) -> Response {
    typed(
        status,
        "text/plain; charset=utf-8",
        Full::new(body.into()).boxed(),
    )
}

pub(super) fn typed(
    status: StatusCode,
    media_type: &'static str,
    body: BoxBody<Bytes, Infallible>,
) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

/// A header that decides something. Given twice, a proxy might have judged the other one.
pub(super) fn single<'h>(headers: &'h HeaderMap, name: &str) -> Result<Option<&'h str>, Refusal> {
    let mut values = headers.get_all(name).iter();
    match (
        values.next().map(HeaderValue::to_str).transpose(),
        values.next(),
    ) {
        (Ok(value), None) => Ok(value),
        _ => Err(Refusal::bad_request(format!(
            "Send the {name} header once, in ASCII."
        ))),
    }
}

/// Keeps `guard` until the body is sent or abandoned.
pub(super) fn holding(
    body: BoxBody<Bytes, Infallible>,
    guard: impl Send + Sync + 'static,
) -> BoxBody<Bytes, Infallible> {
    // Unlike `map_frame`, this keeps the body's length known.
    let held = body.map_err(move |never| {
        let _ = &guard;
        never
    });
    held.boxed()
}
