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

/// Why a request goes no further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    InvalidRequest,
    NoToken,
    InvalidToken,
    Host,
    Origin,
    InsufficientScope,
    NotFound,
    Session,
    Method,
    Accept,
    ClientTimeout,
    MaxMessageSize,
    MediaType,
    MaxCallsPerCaller,
    RateLimit,
    MaxCalls,
    MaxConnections,
    MaxSessions,
    SignInUnavailable,
    StoreUnavailable,
    Internal,
}

impl Reason {
    /// For programs and for the metrics.
    pub fn word(self) -> &'static str {
        match self {
            Self::InvalidRequest => "invalid_request",
            Self::NoToken => "no_token",
            Self::InvalidToken => "invalid_token",
            Self::Host => "host",
            Self::Origin => "origin",
            Self::InsufficientScope => "insufficient_scope",
            Self::NotFound => "not_found",
            Self::Session => "session",
            Self::Method => "method",
            Self::Accept => "accept",
            Self::ClientTimeout => "client_timeout",
            Self::MaxMessageSize => "max_message_size",
            Self::MediaType => "media_type",
            Self::MaxCallsPerCaller => "max_calls_per_caller",
            Self::RateLimit => "rate_limit",
            Self::MaxCalls => "max_calls",
            Self::MaxConnections => "max_connections",
            Self::MaxSessions => "max_sessions",
            Self::SignInUnavailable => "sign_in_unavailable",
            Self::StoreUnavailable => "store_unavailable",
            Self::Internal => "internal",
        }
    }

    fn status(self) -> StatusCode {
        match self {
            Self::InvalidRequest => StatusCode::BAD_REQUEST,
            Self::NoToken | Self::InvalidToken => StatusCode::UNAUTHORIZED,
            Self::Host | Self::Origin | Self::InsufficientScope => StatusCode::FORBIDDEN,
            Self::NotFound | Self::Session => StatusCode::NOT_FOUND,
            Self::Method => StatusCode::METHOD_NOT_ALLOWED,
            Self::Accept => StatusCode::NOT_ACCEPTABLE,
            Self::ClientTimeout => StatusCode::REQUEST_TIMEOUT,
            Self::MaxMessageSize => StatusCode::PAYLOAD_TOO_LARGE,
            Self::MediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::MaxCallsPerCaller | Self::RateLimit => StatusCode::TOO_MANY_REQUESTS,
            Self::MaxCalls
            | Self::MaxConnections
            | Self::MaxSessions
            | Self::SignInUnavailable
            | Self::StoreUnavailable
            | Self::Internal => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// A request that goes no further. Its message never quotes the request.
#[derive(Debug)]
pub(super) struct Refusal {
    pub reason: Reason,
    message: String,
    header: Option<(HeaderName, HeaderValue)>,
}

impl Refusal {
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let refusal = Self {
            reason,
            message: message.into(),
            header: None,
        };
        match reason.status() {
            StatusCode::REQUEST_TIMEOUT
            | StatusCode::TOO_MANY_REQUESTS
            | StatusCode::SERVICE_UNAVAILABLE => refusal.retry_after(Duration::ZERO),
            _ => refusal,
        }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidRequest, message)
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
        let body = json!({"error": self.reason.word(), "error_description": self.message});
        let mut response = json(self.reason.status(), &body);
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

pub(super) fn is_json(headers: &HeaderMap) -> bool {
    let Ok(Some(media_type)) = single(headers, "content-type") else {
        return false;
    };
    let essence = media_type.split(';').next().unwrap_or_default();
    essence.trim().eq_ignore_ascii_case("application/json")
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
