//! Sends a request: credentials, retries, and the redirects that may be followed.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use openapi2mcp_contract::{Operation, Tool, Work};
use reqwest::header::{self, HeaderMap};
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, sleep};
use url::Url;

use super::bind::Binder;
use super::credentials::{RoundTrip, TokenRequest, is_login_page};
use super::encode::{Request, set_header};
use super::guard::Guard;
use super::target::Upstream;
use super::transport::{Fault, Received};
use crate::context::Context;
use crate::error::Error;
use crate::filter::Filter;
use crate::observe::{Destination, Outgoing};
use crate::value::plain;

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 5;
const DOUBT: &str = " The request may have taken effect; check before repeating it.";

/// Sends one request of an operation, within one deadline.
pub(super) struct Sender<'s, 'a> {
    upstream: &'a Upstream,
    tool: &'a Tool,
    operation: &'a Operation,
    context: &'a Context,
    filter: &'s Filter<'a>,
    deadline: Instant,
    /// The curation says that it changes nothing.
    pub is_read_only: bool,
    /// Some attempt may have been carried out, whatever the last one says.
    is_in_doubt: AtomicBool,
    attempts: AtomicU32,
}

pub(super) struct Sent<'a> {
    /// The last one, after redirects.
    pub request: Request<'a>,
    pub received: Received,
    /// What to add to the error, if the status is one.
    pub advice: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Api,
    /// It gets no credential.
    Foreign,
}

impl<'s, 'a> Sender<'s, 'a> {
    pub fn new(
        upstream: &'a Upstream,
        tool: &'a Tool,
        operation: &'a Operation,
        context: &'a Context,
        filter: &'s Filter<'a>,
    ) -> Self {
        Self {
            upstream,
            tool,
            operation,
            context,
            filter,
            deadline: upstream.transport.deadline(),
            is_read_only: tool.read_only,
            is_in_doubt: AtomicBool::new(false),
            attempts: AtomicU32::new(0),
        }
    }

    pub async fn send(&self, mut request: Request<'a>) -> Result<Sent<'a>, Error> {
        let mut origin = Origin::Api;
        let mut redirects = 0;
        loop {
            let received = match origin {
                Origin::Api => self.send_authorized(&request).await,
                Origin::Foreign => self.send_with_retries(&request, origin).await,
            };
            let received = received
                .map_err(|error| error.reworded(|cause| format!("{cause}{}", self.doubt())))?;
            let advice = match redirect_target(&received, &request.url) {
                None => wait_advice(&received),
                Some(target) => {
                    if redirects < MAX_REDIRECTS
                        && let Some(next) = self.follow(&request, received.status, &target, origin)
                    {
                        (request, origin) = next;
                        redirects += 1;
                        continue;
                    }
                    redirect_advice(&target)
                }
            };
            return Ok(Sent {
                request,
                received,
                advice: advice + self.doubt(),
            });
        }
    }

    fn is_write(&self) -> bool {
        !self.operation.is_read() && !self.is_read_only
    }

    /// What to add to any failure of this request.
    pub fn doubt(&self) -> &'static str {
        if self.is_write() && self.is_in_doubt.load(Ordering::Relaxed) {
            return DOUBT;
        }
        ""
    }

    /// Notes that the API has accepted the request, so that any later failure of the call says so.
    pub fn note_write(&self) {
        if self.is_write() {
            self.is_in_doubt.store(false, Ordering::Relaxed);
            self.context.trail().writes.push(self.operation.route());
        }
    }

    /// The request that a redirect asks for and where it goes, if it may be followed.
    fn follow(
        &self,
        request: &Request<'a>,
        status: StatusCode,
        target: &Url,
        from: Origin,
    ) -> Option<(Request<'a>, Origin)> {
        let operation = self.operation;
        let mut next = request.clone();
        match (status.as_u16(), &request.method) {
            (_, &Method::HEAD) => {}
            (303, _) | (302, &Method::POST) => {
                (next.method, next.body) = (Method::GET, None);
                next.headers.remove(header::CONTENT_TYPE);
                next.headers.remove(header::CONTENT_LENGTH);
            }
            // Only 307 and 308 promise that the first request did nothing.
            (301 | 302, _) if !operation.is_idempotent() && request.method != Method::GET => {
                return None;
            }
            _ => {}
        }
        if target.origin() == self.upstream.base_url(operation).ok()?.origin() {
            // A stranger must not choose a request that carries our credentials.
            if from == Origin::Foreign {
                return None;
            }
            let guard = Guard::new(self.upstream, self.tool, &self.context.caller);
            let next = guard.redirect(operation, next, target.clone())?;
            return Some((next, Origin::Api));
        }
        let is_web = target.scheme() == "https"
            || (target.scheme() == "http" && request.url.scheme() == "http");
        if !self.tool.follow_redirects || !is_web {
            return None;
        }
        // Nothing of the user's goes to another origin.
        if next.body.is_some() || self.filter.holds_credential(target.as_str().as_bytes()) {
            return None;
        }
        next.url = target.clone();
        next.headers.clear();
        if let Some(accept) = request.headers.get(header::ACCEPT) {
            next.headers.insert(header::ACCEPT, accept.clone());
        }
        Some((next, Origin::Foreign))
    }

    /// A token that the server obtained and the API refuses is replaced, once.
    async fn send_authorized(&self, bare: &Request<'a>) -> Result<Received, Error> {
        let credentials = &self.upstream.credentials;
        let token_request = TokenRequest {
            operation: self.operation,
            base_url: &self.upstream.base_url(self.operation)?,
            deadline: self.deadline,
        };
        let mut is_repeat = false;
        loop {
            let mut request = self.with_common_headers(bare)?;
            let obtained = credentials
                .authorize(&mut request, &token_request, self.context)
                .await?;
            if self.context.dry_run {
                let shown = self.filter.message(show(&request));
                self.context.trail().unsent = Some(shown);
                return Err(Error::new("This was a dry run: nothing was sent."));
            }
            let received = self.send_with_retries(&request, Origin::Api).await?;
            if redirect_target(&received, &request.url).is_some_and(|url| is_login_page(&url)) {
                self.context.trail().met_login_page = true;
            }
            let trip = RoundTrip {
                operation: self.operation,
                request: &request,
                received: &received,
                is_repeat,
            };
            if !credentials.review(&obtained, &trip)? {
                return Ok(received);
            }
            is_repeat = true;
        }
    }

    fn with_common_headers(&self, bare: &Request<'a>) -> Result<Request<'a>, Error> {
        let mut request = bare.clone();
        let binder = Binder::new(self.upstream, self.context);
        for (name, source) in &self.upstream.contracts.headers {
            if let Some(value) = binder.supply(source, true)? {
                set_header(&mut request.headers, name, &plain(&value)).map_err(|problem| {
                    Error::new(format!("The server's header {name} {problem}."))
                })?;
            }
        }
        Ok(request)
    }

    async fn send_with_retries(
        &self,
        request: &Request<'a>,
        origin: Origin,
    ) -> Result<Received, Error> {
        let attempts = if self.may_repeat(request) {
            ATTEMPTS
        } else {
            1
        };
        let mut outcome = self.attempt(request, origin).await;
        for retry in 0..attempts - 1 {
            let Some(pause) = pause_after(&outcome, retry) else {
                break;
            };
            if pause >= self.deadline - Instant::now() {
                break;
            }
            sleep(pause).await;
            outcome = self.attempt(request, origin).await;
        }
        outcome.map_err(|fault| {
            if matches!(fault, Fault::TooLarge(status) if status.is_success()) {
                self.note_write();
            }
            self.upstream.transport.explain(&fault)
        })
    }

    fn may_repeat(&self, request: &Request<'_>) -> bool {
        // A redirect has turned the operation into a read.
        if request.method == Method::GET
            && self.operation.method != openapi2mcp_contract::Method::Get
        {
            return true;
        }
        match &self.tool.work {
            // The curation may know better than the method, for a tool that is just this request.
            Work::Request(own) if own.method == self.operation.method => self.tool.idempotent,
            _ => self.operation.is_idempotent(),
        }
    }

    async fn attempt(&self, request: &Request<'_>, origin: Origin) -> Result<Received, Fault> {
        let mut outgoing = reqwest::Request::new(request.method.clone(), request.url.clone());
        *outgoing.headers_mut() = request.headers.clone();
        *outgoing.body_mut() = request.body.clone().map(Into::into);
        let position = self.context.trail().begin(self.operation);
        let span = self
            .context
            .trace
            .request(&mut outgoing, &self.traced(origin));
        let transport = &self.upstream.transport;
        self.context.release_reply();
        let outcome = transport.attempt(outgoing, self.deadline).await;
        let (status, fault) = ending(&outcome);
        span.end(status, fault);
        self.is_in_doubt
            .fetch_or(leaves_doubt(&outcome), Ordering::Relaxed);
        let mut received = outcome?;
        self.context.trail().requests[position].status = Some(received.status.as_u16());
        if let Some(share) = received.share.take() {
            self.context.hold_reply(share).await;
        }
        Ok(received)
    }

    fn traced(&self, origin: Origin) -> Outgoing<'a> {
        let template = &self.operation.path;
        Outgoing {
            destination: match origin {
                Origin::Api => Destination::Api { template },
                Origin::Foreign => Destination::Foreign,
            },
            resends: self.attempts.fetch_add(1, Ordering::Relaxed),
        }
    }
}

/// An attempt's status, and a fixed word for its fault.
fn ending(outcome: &Result<Received, Fault>) -> (Option<StatusCode>, Option<&'static str>) {
    match outcome {
        Ok(received) => (Some(received.status), None),
        Err(Fault::Unreachable(_)) => (None, Some("unreachable")),
        Err(Fault::Lost(_)) => (None, Some("connection_lost")),
        Err(Fault::TimedOut) => (None, Some("timeout")),
        Err(Fault::TooLarge(status)) => (Some(*status), Some("reply_too_large")),
        Err(Fault::Busy(status)) => (Some(*status), Some("reply_budget")),
    }
}

/// Whether an attempt that is no success may have been carried out all the same. A gateway can
/// fail after the API has done the work, and a redirect may lead to the result.
fn leaves_doubt(outcome: &Result<Received, Fault>) -> bool {
    let status = match outcome {
        Ok(Received { status, .. }) | Err(Fault::TooLarge(status) | Fault::Busy(status)) => status,
        Err(fault) => return !matches!(fault, Fault::Unreachable(_)),
    };
    matches!(status.as_u16(), 300..=303 | 307 | 308 | 500 | 502..)
}

/// How long to wait before trying again, or `None` if that would not help.
fn pause_after(outcome: &Result<Received, Fault>, retry: u32) -> Option<Duration> {
    let backoff = FIRST_PAUSE * 3u32.pow(retry);
    match outcome {
        Ok(received) if matches!(received.status.as_u16(), 429 | 502..=504) => {
            Some(retry_after(&received.headers).unwrap_or(backoff))
        }
        Err(Fault::Unreachable(_) | Fault::Lost(_)) => Some(backoff),
        _ => None,
    }
}

pub(super) fn redirect_target(received: &Received, from: &Url) -> Option<Url> {
    if !matches!(received.status.as_u16(), 301..=303 | 307 | 308) {
        return None;
    }
    let location = received.headers.get(header::LOCATION)?;
    from.join(str::from_utf8(location.as_bytes()).ok()?).ok()
}

fn redirect_advice(target: &Url) -> String {
    let origin = target.origin().ascii_serialization();
    format!(" Its redirect to a place on {origin} was not followed.")
}

fn wait_advice(received: &Received) -> String {
    let Some(wait) = retry_after(&received.headers) else {
        return String::new();
    };
    let seconds = wait.as_secs();
    format!(" It asks to wait {seconds} seconds before trying again.")
}

pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let time = httpdate::parse_http_date(text).ok()?;
    Some(time.duration_since(SystemTime::now()).unwrap_or_default())
}

fn show(request: &Request<'_>) -> String {
    let mut text = format!("{} {}\n", request.method, request.url);
    for (name, value) in &request.headers {
        let value = String::from_utf8_lossy(value.as_bytes());
        let _ = writeln!(text, "{name}: {value}");
    }
    if let Some(body) = &request.body {
        let _ = writeln!(text, "\n{}", String::from_utf8_lossy(body));
    }
    text
}
