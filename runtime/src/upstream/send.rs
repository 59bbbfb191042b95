//! Sends a request: credentials, retries, and the redirects that may be followed.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use reqwest::header::{self, HeaderMap};
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, sleep};
use url::Url;

use super::Call;
use super::decode::Undecoded;
use super::encode::style::plain;
use super::encode::{Request, set_header};
use super::transport::{Fault, Received};
use crate::Error;
use openapi2mcp_contract::size::show_size;
use openapi2mcp_contract::{Operation, Work};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_REDIRECTS: usize = 5;

impl<'a> Call<'a> {
    pub(crate) async fn send(
        &self,
        operation: &Operation,
        mut request: Request<'a>,
    ) -> Result<Undecoded<'a>, Error> {
        let deadline = Instant::now() + self.engine.settings.timeout;
        let mut is_home = true;
        let mut redirects = 0;
        loop {
            let received = if is_home {
                self.send_authorized(operation, &request, deadline).await
            } else {
                self.send_with_retries(operation, &request, deadline).await
            };
            let received = match received {
                Err(error) if redirects > 0 && !operation.is_read() => {
                    let warning = "This followed a redirect, so the request may have taken effect.";
                    return Err(error.reworded(|cause| format!("{cause} {warning}")));
                }
                other => other?,
            };
            let mut advice = retry_after(&received.headers)
                .filter(|_| !received.status.is_success())
                .map(|wait| {
                    format!(
                        " It asks to wait {} seconds before trying again.",
                        wait.as_secs()
                    )
                });
            if let Some(target) = redirect_target(&received, &request.url) {
                let next = self.follow(
                    operation,
                    &request,
                    received.status,
                    target.clone(),
                    is_home,
                );
                if let Some((next, stays_home)) = next.filter(|_| redirects < MAX_REDIRECTS) {
                    (request, is_home, redirects) = (next, stays_home, redirects + 1);
                    continue;
                }
                let origin = target.origin().ascii_serialization();
                let effect = if operation.is_read() {
                    ""
                } else {
                    " The request may have taken effect."
                };
                advice = Some(format!(
                    " Its redirect to a place on {origin} was not followed.{effect}"
                ));
            }
            return Ok(Undecoded {
                received,
                advice,
                url: request.url,
                shapes: request.shapes,
            });
        }
    }

    /// The request that a redirect asks for, and whether it may still carry credentials.
    fn follow(
        &self,
        operation: &Operation,
        request: &Request<'a>,
        status: StatusCode,
        target: Url,
        is_home: bool,
    ) -> Option<(Request<'a>, bool)> {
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
        let home = self.engine.base_url(operation).ok()?;
        if target.origin() == home.origin() {
            return Some((
                self.redirected(operation, next, target)
                    .filter(|_| is_home)?,
                true,
            ));
        }
        let is_web = target.scheme() == "https"
            || (target.scheme() == "http" && request.url.scheme() == "http");
        if !self.tool.follow_redirects
            || !is_web
            || next.body.is_some()
            || self.filter.holds_credential(target.as_str().as_bytes())
        {
            return None;
        }
        next.headers = request
            .headers
            .get(header::ACCEPT)
            .map(|accept| (header::ACCEPT, accept.clone()))
            .into_iter()
            .collect();
        Some((
            Request {
                url: target,
                ..next
            },
            false,
        ))
    }

    async fn send_authorized(
        &self,
        operation: &Operation,
        bare: &Request<'a>,
        deadline: Instant,
    ) -> Result<Received, Error> {
        let mut may_renew = true;
        loop {
            let mut request = bare.clone();
            for (name, source) in &self.engine.contracts.headers {
                if let Some(value) = self.supply(source, true)? {
                    set_header(&mut request.headers, name, &plain(&value)).map_err(|problem| {
                        Error::new(format!("The server's header {name} {problem}."))
                    })?;
                }
            }
            if let Some(traceparent) = &self.context.traceparent {
                // A broken trace is no reason to fail a call.
                let _ = set_header(&mut request.headers, "traceparent", traceparent);
            }
            let fetched = self
                .engine
                .credentials
                .authorize(self, operation, &mut request, deadline)
                .await?;
            if self.context.dry_run {
                self.context.trail().unsent = Some(self.filter.message(show(&request)));
                return Err(Error::new("This was a dry run: nothing was sent."));
            }
            let received = self
                .send_with_retries(operation, &request, deadline)
                .await?;
            match fetched {
                Some(token) if received.status == StatusCode::UNAUTHORIZED && may_renew => {
                    token.discard().await
                }
                _ => return Ok(received),
            }
            may_renew = false;
        }
    }

    async fn send_with_retries(
        &self,
        operation: &Operation,
        request: &Request<'a>,
        deadline: Instant,
    ) -> Result<Received, Error> {
        // The curation may know better than the method, for a tool that is just this request.
        let is_idempotent = if let Work::Request(_) = self.tool.work {
            self.tool.idempotent
        } else {
            operation.is_idempotent()
        };
        let may_repeat = is_idempotent
            || (request.method == Method::GET
                && operation.method != openapi2mcp_contract::Method::Get);
        let mut attempt = 0;
        loop {
            let mut outgoing = reqwest::Request::new(request.method.clone(), request.url.clone());
            *outgoing.headers_mut() = request.headers.clone();
            *outgoing.body_mut() = request.body.clone().map(Into::into);
            let position = self.context.trail().begin(operation);
            let outcome = self.engine.transport.attempt(outgoing, deadline).await;
            self.context.trail().requests[position].1 = outcome
                .as_ref()
                .ok()
                .map(|received| received.status.as_u16());

            let backoff = FIRST_PAUSE * 3u32.pow(attempt);
            let pause = match &outcome {
                Ok(received) if matches!(received.status.as_u16(), 429 | 502..=504) => {
                    Some(retry_after(&received.headers).unwrap_or(backoff))
                }
                Err(Fault::Unreachable(_) | Fault::Lost(_)) => Some(backoff),
                _ => None,
            };
            attempt += 1;
            match pause.filter(|pause| {
                may_repeat && attempt < ATTEMPTS && *pause < deadline - Instant::now()
            }) {
                Some(pause) => sleep(pause).await,
                None => return outcome.map_err(|fault| self.explain(&fault, operation.is_read())),
            }
        }
    }

    pub(crate) fn explain(&self, fault: &Fault, is_read: bool) -> Error {
        let settings = &self.engine.settings;
        let cause = match fault {
            Fault::Unreachable(cause) => {
                return Error::new(format!("The API could not be reached: {cause}."));
            }
            Fault::Lost(cause) => format!("The API's answer was lost: {cause}."),
            Fault::TimedOut => format!(
                "The request timed out after {} (--timeout).",
                humantime::format_duration(settings.timeout)
            ),
            Fault::TooLarge(status) => format!(
                "The API answered {status} with a reply over the limit of {} (--max-reply-size).",
                show_size(settings.max_reply_size)
            ),
        };
        Error::new(if is_read {
            cause
        } else {
            format!("{cause} The request may have taken effect; check before repeating it.")
        })
    }
}

fn redirect_target(received: &Received, from: &Url) -> Option<Url> {
    let location = received
        .headers
        .get(header::LOCATION)
        .filter(|_| matches!(received.status.as_u16(), 301..=303 | 307 | 308))?;
    from.join(std::str::from_utf8(location.as_bytes()).ok()?)
        .ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| {
        Some(
            httpdate::parse_http_date(text)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    })
}

fn show(request: &Request<'_>) -> String {
    let mut text = format!("{} {}\n", request.method, request.url);
    for (name, value) in &request.headers {
        let _ = writeln!(
            text,
            "{name}: {}",
            String::from_utf8_lossy(value.as_bytes())
        );
    }
    if let Some(body) = &request.body {
        let _ = writeln!(text, "\n{}", String::from_utf8_lossy(body));
    }
    text
}
