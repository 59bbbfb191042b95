//! The HTTP client, and one attempt at a request within the limits of size and time.

use std::error::Error as _;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use openapi2mcp_contract::size::show_size;
use reqwest::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Client, Response, StatusCode};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::body::Body;
use super::budget::{self, Budget, SMALL_REPLY};
use super::tls::{self, Tls};
use crate::error::Error;
use crate::settings::Settings;

pub(crate) struct Transport {
    user_agent: String,
    tls: Tls,
    max_reply_size: usize,
    budget: Arc<Budget>,
    timeout: Duration,
    /// Built on first use: loading the system's certificates would slow every start.
    client: OnceLock<Result<Client, String>>,
}

pub(crate) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// The bytes are the start of a stream that had not ended by the deadline.
    pub is_unfinished: bool,
    /// A large reply's part of the budget.
    pub share: Option<OwnedSemaphorePermit>,
}

/// Why there is no reply. No text here holds a URL, since that may hold a credential.
pub(crate) enum Fault {
    /// The request never left.
    Unreachable(String),
    Lost(String),
    TimedOut,
    TooLarge(StatusCode),
    /// Other replies took up the budget until the deadline.
    Busy(StatusCode),
}

impl Transport {
    pub(super) fn new(
        name: &str,
        settings: &Settings,
        budget: Arc<Budget>,
    ) -> Result<Self, String> {
        Ok(Self {
            user_agent: format!("{name}-mcp openapi2mcp/{}", crate::VERSION),
            tls: Tls::read(settings)?,
            max_reply_size: settings.max_reply_size,
            budget,
            timeout: settings.timeout,
            client: OnceLock::new(),
        })
    }

    /// When a request that starts now must have ended, with its retries.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout
    }

    pub fn explain(&self, fault: &Fault) -> Error {
        Error::new(match fault {
            Fault::Unreachable(cause) => format!("The API could not be reached: {cause}."),
            Fault::Lost(cause) => format!("The API's answer was lost: {cause}."),
            Fault::TimedOut => format!(
                "The request timed out after {} (--timeout).",
                humantime::format_duration(self.timeout)
            ),
            Fault::Busy(status) => format!(
                "The API answered {status} with a large reply, and the server is busy with others (--reply-budget)."
            ),
            Fault::TooLarge(status) => format!(
                "The API answered {status} with a reply over the limit of {} (--max-reply-size).",
                show_size(self.max_reply_size)
            ),
        })
    }

    pub async fn attempt(
        &self,
        mut request: reqwest::Request,
        deadline: Instant,
    ) -> Result<Received, Fault> {
        let client = self
            .client
            .get_or_init(|| self.build())
            .as_ref()
            .map_err(|cause| Fault::Unreachable(cause.clone()))?;
        let encodings = request.headers_mut().entry(ACCEPT_ENCODING);
        encodings.or_insert(HeaderValue::from_static("gzip,deflate"));
        let response = timeout_at(deadline, client.execute(request)).await;
        self.receive(response.map_err(|_| Fault::TimedOut)??, deadline)
            .await
    }

    async fn receive(&self, mut response: Response, deadline: Instant) -> Result<Received, Fault> {
        let (status, mut headers) = (response.status(), std::mem::take(response.headers_mut()));
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::FileTooLarge => Fault::TooLarge(status),
            _ => Fault::Lost(error.to_string()),
        };
        let mut body = Body::new(&mut headers, self.max_reply_size);
        let length = match (&body, response.content_length().map(usize::try_from)) {
            (Body::Plain(_), Some(Ok(length))) => Some(length.min(self.max_reply_size)),
            _ => None,
        };
        let mut share = None;
        let (bytes, is_unfinished) = loop {
            let chunk = match timeout_at(deadline, response.chunk()).await {
                // A chunk that is always ready would outrun the timer.
                Ok(chunk) if Instant::now() < deadline => chunk?,
                _ => break (body.so_far(&headers).ok_or(Fault::TimedOut)?, true),
            };
            let Some(chunk) = chunk else {
                break (body.finish().map_err(unreadable)?, false);
            };
            for piece in chunk.chunks(body.largest_piece()) {
                body.add(piece).map_err(unreadable)?;
                if share.is_none() && body.size() > SMALL_REPLY {
                    let waiting = timeout_at(
                        deadline,
                        self.budget.share(length.unwrap_or(self.max_reply_size)),
                    );
                    share = waiting.await.map_err(|_| Fault::Busy(status))?;
                    body.expect(length);
                }
            }
        };
        if let Some(share) = &mut share {
            budget::shrink(share, bytes.len());
        }
        Ok(Received {
            status,
            headers,
            bytes,
            is_unfinished,
            share,
        })
    }

    pub fn build(&self) -> Result<Client, String> {
        let builder = client_builder();
        let config = self.tls.config();
        let config =
            config.map_err(|error| format!("--ca-file or --client-cert is unusable ({error})"))?;
        builder
            .user_agent(&self.user_agent)
            .no_gzip()
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(config)
            .build()
            .map_err(describe)
    }
}

/// A response's body, or `None` as soon as it passes `max_bytes`.
pub async fn read_capped(
    response: &mut Response,
    max_bytes: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

/// A client builder with TLS ready to use.
pub fn client_builder() -> reqwest::ClientBuilder {
    super::tls::install_provider();
    Client::builder()
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() || error.is_builder() {
            Self::Unreachable(describe(error))
        } else {
            Self::Lost(describe(error))
        }
    }
}

/// The innermost cause, which is the one that says something.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    if let Some(words) = causes.clone().find_map(tls::explain) {
        return words;
    }
    causes
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
