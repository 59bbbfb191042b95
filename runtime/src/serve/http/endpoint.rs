//! From a request to its reply: [`Endpoint::answer`].
//!
//! A request passes the Host and Origin checks, sign-in and the limits, in that order, whichever
//! transport it is for. Only then is its body read.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes};
use hyper::header::ALLOW;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use openapi2mcp_contract::size::show_size;
use rmcp::ErrorData;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use super::Options;
use super::auth::Gate;
use super::envelope::Envelope;
use super::legacy_sse::LegacySse;
use super::limits::Limits;
use super::reply::{self, Reason, Refusal, Response};
use super::site::{self, Route, Site};
use super::streamable::Streamable;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::observe::metrics::{Gauge, Metrics};
use crate::serve::mcp::{self, NO_BATCHES};

/// The most that is read of a request past a limit, to see whether it only answers or cancels.
const SMALL_MESSAGE: usize = 16 << 10;

type RequestBody = UnsyncBoxBody<Bytes, io::Error>;

pub(super) struct Endpoint {
    pub engine: Arc<Engine>,
    pub options: Options,
    pub site: Site,
    pub limits: Arc<Limits>,
    /// One permit for each session that may still be opened, on either transport.
    pub session_permits: Arc<Semaphore>,
    /// Those of the server's own listener.
    pub connections: TaskTracker,
    pub shutdown: Shutdown,
    gate: Gate,
    streamable: Arc<Streamable>,
    legacy_sse: LegacySse,
}

/// The steps of stopping, in order.
#[derive(Default)]
pub(super) struct Shutdown {
    /// Health checks fail, and each reply closes its connection.
    pub announced: CancellationToken,
    /// No more requests are read.
    pub closing: CancellationToken,
    /// Streams that belong to no call end.
    pub done: CancellationToken,
    /// Time is up, and connections are dropped with their calls.
    pub cut: CancellationToken,
}

pub(super) struct Request {
    pub route: Route,
    pub parts: Parts,
    body: RequestBody,
    peer: Option<IpAddr>,
}

impl Request {
    pub fn new<B>(request: hyper::Request<B>, route: Route, peer: Option<IpAddr>) -> Self
    where
        B: Body<Data = Bytes> + Send + 'static,
    {
        let (parts, body) = request.into_parts();
        // Why a body broke off changes nothing in the reply.
        let body = body.map_err(|_| io::Error::from(io::ErrorKind::InvalidData));
        Self {
            route,
            parts,
            body: body.boxed_unsync(),
            peer,
        }
    }
}

impl Endpoint {
    /// `address` is that of the server's own listener, if it has one.
    pub fn new(
        engine: Arc<Engine>,
        address: Option<SocketAddr>,
        options: Options,
    ) -> Result<Self, String> {
        let site = Site::new(&options, address)?;
        let shutdown = Shutdown::default();
        Ok(Self {
            gate: Gate::new(&engine, &options, &site)?,
            limits: Arc::new(Limits::new(&options, Arc::clone(&engine.store))),
            streamable: Arc::new(Streamable::new(&engine, &options, shutdown.done.clone())),
            legacy_sse: LegacySse::default(),
            session_permits: Arc::new(Semaphore::new(options.max_sessions)),
            connections: TaskTracker::new(),
            engine,
            options,
            site,
            shutdown,
        })
    }

    pub async fn answer(&self, request: Request) -> Response {
        // Probes come under any name, and learn nothing.
        if request.route == Route::Health {
            if self.shutdown.announced.is_cancelled() {
                return reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
            }
            return reply::text(StatusCode::OK, "ok\n");
        }
        let origin = match self.site.check(&request.parts.headers) {
            Ok(origin) => origin,
            Err(refusal) => return self.refuse(refusal),
        };
        let routed = self.route(request).await;
        let mut response = routed.unwrap_or_else(|refusal| self.refuse(refusal));
        if let Some(origin) = origin {
            site::share(&mut response, origin);
        }
        response
    }

    async fn route(&self, request: Request) -> Result<Response, Refusal> {
        let parts = &request.parts;
        if parts.method == Method::OPTIONS {
            return Ok(site::preflight(&parts.headers));
        }
        let resource = match (request.route, &self.site.sse_url) {
            (Route::Mcp, _) => &self.site.url,
            (Route::Sse, Some(sse_url)) => {
                require_method(parts, &Method::GET)?;
                sse_url
            }
            (Route::Messages, Some(sse_url)) => {
                require_method(parts, &Method::POST)?;
                sse_url
            }
            (Route::Metrics, _) => return self.report(parts).await,
            _ => return self.metadata(parts),
        };
        let caller = self.gate.identify(&parts.headers, resource).await?;
        self.exchange(request, Arc::new(caller), resource).await
    }

    /// Takes a known caller's request through the limits to its transport.
    async fn exchange(
        &self,
        request: Request,
        caller: Arc<Caller>,
        resource: &Url,
    ) -> Result<Response, Refusal> {
        let Request {
            route,
            mut parts,
            body,
            peer,
        } = request;
        let counted_as = match (&caller.name, peer) {
            (Some(name), _) => name.clone(),
            (None, Some(peer)) => peer.to_string(),
            // Callers who cannot be told apart share one allowance.
            (None, None) => String::new(),
        };
        let (slot, body) = match self.limits.admit(counted_as.clone(), Instant::now()).await {
            Ok(slot) => {
                let limit = self.engine.settings.max_message_size;
                let body = self.read(body, limit).await?;
                // Only a POST brings a call. A stream that stays open is none.
                match parts.method {
                    Method::POST => (Some(Arc::new(slot)), body),
                    _ => (None, body),
                }
            }
            // What ends a call must get through, or the calls that fill the server could not end.
            Err(refusal) => match self.read(body, SMALL_MESSAGE).await {
                Ok(body) if self.ends_a_call(route, &parts, &body) => (None, body),
                _ => return Err(refusal),
            },
        };
        if body.trim_ascii_start().starts_with(b"[") {
            let error = ErrorData::invalid_request(NO_BATCHES, None);
            let answer = json!({"jsonrpc": "2.0", "id": null, "error": error});
            return Ok(reply::json(StatusCode::BAD_REQUEST, &answer));
        }
        // A client can ask the issuer for more scopes. With a key, the tool just does not exist.
        if caller.token.is_some()
            && let Some(scopes) =
                mcp::refuse_for_scopes(&self.engine, &parts.headers, &body, &caller)
        {
            return Err(self.gate.lacking(&scopes, resource));
        }
        // The handler and the reply each hold the slot: in a session either can outlive the other.
        parts.extensions.insert(slot.clone());
        parts.extensions.insert(Arc::clone(&caller));
        let response = match route {
            Route::Sse => {
                let permit = self.streamable.session_permit(self).await?;
                self.legacy_sse.open(self, &caller, permit)?
            }
            Route::Messages => self.legacy_sse.post(parts, &body, &caller).await?,
            _ => {
                self.streamable
                    .handle(self, parts, body, &caller, &counted_as)
                    .await?
            }
        };
        Ok(response.map(|body| reply::holding(body, slot)))
    }

    /// Whether a request answers, cancels or resumes a call, or deletes its session.
    fn ends_a_call(&self, route: Route, request: &Parts, body: &[u8]) -> bool {
        let has_sessions = self.options.sessions && route != Route::Sse;
        match request.method {
            Method::POST => Envelope::of(body)
                .is_some_and(|message| message.is_answer() || message.cancelled().is_some()),
            Method::DELETE => has_sessions,
            _ => has_sessions && request.headers.contains_key("last-event-id"),
        }
    }

    async fn read(&self, body: RequestBody, limit: usize) -> Result<Bytes, Refusal> {
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large(limit));
        }
        let whole = Limited::new(body, limit).collect();
        match timeout(self.options.client_timeout, whole).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large(limit)),
            Ok(Err(_)) => Err(Refusal::bad_request("The body is broken or cut short.")),
            Err(_) => {
                let message = "The body came too slowly (--client-timeout).";
                Err(Refusal::new(Reason::ClientTimeout, message))
            }
        }
    }

    fn metadata(&self, request: &Parts) -> Result<Response, Refusal> {
        let Some(metadata) = self.gate.metadata(request.uri.path(), &self.site) else {
            let message = format!("The MCP endpoint is {}.", self.site.url.path());
            return Err(Refusal::new(Reason::NotFound, message));
        };
        require_method(request, &Method::GET)?;
        Ok(reply::json(StatusCode::OK, &metadata))
    }

    async fn report(&self, request: &Parts) -> Result<Response, Refusal> {
        require_method(request, &Method::GET)?;
        self.gate
            .require(&request.headers, &self.site.url, "metrics")
            .await?;
        self.streamable.forget_ended().await;
        let mut gauges = vec![Gauge {
            name: "calls_in_flight",
            help: "Calls that are running.",
            value: self.limits.calls.len(),
        }];
        if self.options.http.is_some() {
            gauges.push(Gauge {
                name: "connections",
                help: "Open connections.",
                value: self.connections.len(),
            });
        }
        gauges.push(Gauge {
            name: "sessions",
            help: "Open sessions.",
            value: self.options.max_sessions - self.session_permits.available_permits(),
        });
        let body = Full::from(self.engine.observers.render_metrics(&gauges)).boxed();
        Ok(reply::typed(
            StatusCode::OK,
            "text/plain; version=0.0.4",
            body,
        ))
    }

    pub fn metrics(&self) -> &Metrics {
        &self.engine.observers.metrics
    }

    pub fn refuse(&self, refusal: Refusal) -> Response {
        tracing::debug!(?refusal);
        self.metrics().count_refusal(refusal.reason.word());
        refusal.into_response()
    }
}

fn require_method(request: &Parts, allowed: &Method) -> Result<(), Refusal> {
    if request.method == allowed {
        return Ok(());
    }
    Err(Refusal::new(Reason::Method, format!("Use {allowed}.")).header(ALLOW, allowed.as_str()))
}

fn too_large(limit: usize) -> Refusal {
    let limit = show_size(limit);
    let message = format!("A message may have {limit} (--max-message-size).");
    Refusal::new(Reason::MaxMessageSize, message)
}
