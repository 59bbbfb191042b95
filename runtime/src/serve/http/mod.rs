//! Serving many callers over HTTP, with [`serve`].
//!
//! A request passes the Host and Origin checks, sign-in and the limits, in that order, whichever
//! transport it is for. Only then is its body read.

mod auth;
mod legacy_sse;
mod limits;
mod listen;
mod options;
mod reply;
mod site;
mod streamable;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::ALLOW;
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::TaskTracker;

pub(crate) use auth::NewKey;
pub(crate) use options::Options;

use crate::caller::Caller;
use crate::engine::Engine;
use crate::observe::metrics::{Gauge, Metrics};
use auth::Gate;
use legacy_sse::LegacySse;
use limits::Limits;
use listen::Shutdown;
use openapi2mcp_contract::size::show_size;
use reply::{Refusal, Response};
use site::Site;
use streamable::Streamable;

/// The most that is read of a request past a limit, to see whether it only answers or cancels.
const SMALL_MESSAGE: usize = 16 << 10;

/// Serves until SIGTERM or Ctrl-C. Fails with a message for the person who starts the server.
pub(crate) fn serve(
    engine: &Arc<Engine>,
    address: SocketAddr,
    options: Options,
) -> Result<(), String> {
    auth::check_exposure(&options, address)?;
    let runtime = Runtime::new().map_err(|error| format!("cannot start: {error}"))?;
    let served = runtime.block_on(start(Arc::clone(engine), address, options));
    // A name lookup may still block one of its threads.
    runtime.shutdown_background();
    served
}

async fn start(engine: Arc<Engine>, address: SocketAddr, options: Options) -> Result<(), String> {
    let cannot_listen = |error| format!("--http: cannot listen on {address}: {error}");
    let listener = listen::bind(address).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let server = Server::new(engine, address, options)?;
    let stop = listen::stop_signal().map_err(|error| format!("cannot handle signals: {error}"))?;
    let scheme = if server.tls.is_some() {
        "https"
    } else {
        "http"
    };
    tracing::info!("Listening on {scheme}://{address}/mcp");
    listen::run(Arc::new(server), listener, stop).await;
    Ok(())
}

struct Server {
    engine: Arc<Engine>,
    options: Options,
    tls: Option<TlsAcceptor>,
    site: Site,
    gate: Gate,
    limits: Arc<Limits>,
    streamable: Streamable,
    legacy_sse: LegacySse,
    /// One permit for each session that may still be opened, on either transport.
    seats: Arc<Semaphore>,
    connections: TaskTracker,
    shutdown: Shutdown,
}

impl Server {
    fn new(engine: Arc<Engine>, address: SocketAddr, options: Options) -> Result<Self, String> {
        let pair = options.tls_cert.as_ref().zip(options.tls_key.as_ref());
        let site = Site::new(&options, address)?;
        let shutdown = Shutdown::default();
        Ok(Self {
            tls: pair
                .map(|(chain, key)| listen::tls(chain, key))
                .transpose()?,
            gate: Gate::new(&engine, &options, &site)?,
            limits: Arc::new(Limits::new(&options, Arc::clone(&engine.store))),
            streamable: Streamable::new(&engine, &options, shutdown.done.clone()),
            legacy_sse: LegacySse::default(),
            seats: Arc::new(Semaphore::new(options.max_sessions)),
            connections: TaskTracker::new(),
            engine,
            options,
            site,
            shutdown,
        })
    }

    async fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        // Probes come under any name, and learn nothing.
        if request.uri().path() == "/healthz" {
            if self.shutdown.announced.is_cancelled() {
                return reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping\n");
            }
            return reply::text(StatusCode::OK, "ok\n");
        }
        let origin = match self.site.check(request.headers()) {
            Ok(origin) => origin,
            Err(refusal) => return self.refuse(refusal),
        };
        let routed = self.route(request, peer).await;
        let mut response = routed.unwrap_or_else(|refusal| self.refuse(refusal));
        if let Some(origin) = origin {
            site::share(&mut response, origin);
        }
        response
    }

    async fn route(&self, request: Request<Incoming>, peer: IpAddr) -> Result<Response, Refusal> {
        let (method, path) = (request.method(), request.uri().path());
        let only = |allowed: Method| {
            let refusal = || {
                Refusal::new(
                    StatusCode::METHOD_NOT_ALLOWED,
                    "method",
                    format!("Use {allowed}."),
                )
            };
            (method == allowed)
                .then_some(())
                .ok_or_else(|| refusal().header(ALLOW, allowed.as_str()))
        };
        let sse_url = self
            .site
            .sse_url
            .as_ref()
            .filter(|_| matches!(path, "/sse" | "/messages"));
        let resource = sse_url.unwrap_or(&self.site.url);
        match path {
            _ if method == Method::OPTIONS => return Ok(site::preflight(request.headers())),
            "/mcp" | "/mcp/" => {}
            "/sse" if self.options.legacy_sse => only(Method::GET)?,
            "/messages" if self.options.legacy_sse => only(Method::POST)?,
            "/metrics" => {
                only(Method::GET)?;
                self.gate
                    .require(request.headers(), resource, "metrics")
                    .await?;
                return Ok(self.report().await);
            }
            _ => {
                let metadata = self.gate.metadata(path, &self.site).ok_or_else(|| {
                    Refusal::new(
                        StatusCode::NOT_FOUND,
                        "not_found",
                        "The MCP endpoint is /mcp.",
                    )
                })?;
                return only(Method::GET).map(|()| reply::json(StatusCode::OK, &metadata));
            }
        }
        let caller = Arc::new(self.gate.identify(request.headers(), resource).await?);
        self.exchange(request, caller, peer).await
    }

    /// Takes a known caller's request through the limits to its transport.
    async fn exchange(
        &self,
        request: Request<Incoming>,
        caller: Arc<Caller>,
        peer: IpAddr,
    ) -> Result<Response, Refusal> {
        let (mut parts, body) = request.into_parts();
        let counted_as = caller.name.clone().unwrap_or_else(|| peer.to_string());
        let (slot, body) = match self.limits.admit(counted_as, Instant::now()) {
            Ok(slot) => (
                Some(Arc::new(slot)),
                self.read(body, self.engine.settings.max_message_size)
                    .await?,
            ),
            // What ends a call must get through, or the calls that fill the server could not end.
            Err(refusal) => match self.read(body, SMALL_MESSAGE).await {
                Ok(body) if self.ends_a_call(&parts, &body) => (None, body),
                _ => return Err(refusal),
            },
        };
        // The handler and the reply each hold the slot: in a session either can outlive the other.
        let slot = slot.filter(|_| parts.method == Method::POST);
        parts.extensions.insert(slot.clone());
        parts.extensions.insert(Arc::clone(&caller));
        let response = match parts.uri.path() {
            "/sse" => self
                .legacy_sse
                .open(self, &caller, self.streamable.seat(self).await?)?,
            "/messages" => self.legacy_sse.post(parts, &body, &caller).await?,
            _ => self.streamable.handle(self, parts, body, &caller).await?,
        };
        Ok(response.map(|body| reply::holding(body, slot)))
    }

    /// Whether a request answers, cancels or resumes a call, or deletes its session.
    fn ends_a_call(&self, request: &Parts, body: &[u8]) -> bool {
        let has_sessions = self.options.sessions && request.uri.path() != "/sse";
        match request.method {
            Method::POST => Envelope::of(body).is_some_and(|message| message.ends_a_call()),
            Method::DELETE => has_sessions,
            _ => has_sessions && request.headers.contains_key("last-event-id"),
        }
    }

    async fn read(&self, body: Incoming, limit: usize) -> Result<Bytes, Refusal> {
        let too_large = || {
            let message = format!(
                "A message may have {} (--max-message-size).",
                show_size(limit)
            );
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "max_message_size", message)
        };
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large());
        }
        match timeout(
            self.options.client_timeout,
            Limited::new(body, limit).collect(),
        )
        .await
        {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(_)) => Err(Refusal::bad_request("The body is broken or cut short.")),
            Err(_) => {
                let message = "The body came too slowly (--client-timeout).";
                let refusal = Refusal::new(StatusCode::REQUEST_TIMEOUT, "client_timeout", message);
                Err(refusal.retry_after(Default::default()))
            }
        }
    }

    async fn report(&self) -> Response {
        self.streamable.forget_ended().await;
        let text = self.metrics().render(&[
            Gauge {
                name: "calls_in_flight",
                help: "Calls that are running.",
                value: self.limits.calls.len(),
            },
            Gauge {
                name: "connections",
                help: "Open connections.",
                value: self.connections.len(),
            },
            Gauge {
                name: "sessions",
                help: "Open sessions.",
                value: self.options.max_sessions - self.seats.available_permits(),
            },
        ]);
        let body = http_body_util::Full::from(text).boxed();
        reply::typed(StatusCode::OK, "text/plain; version=0.0.4", body)
    }

    fn metrics(&self) -> &Metrics {
        &self.engine.observers.metrics
    }

    fn refuse(&self, refusal: Refusal) -> Response {
        tracing::debug!(?refusal);
        self.metrics().count_refusal(refusal.reason);
        refusal.into_response()
    }
}

/// As much of a JSON-RPC message as tells its kind.
#[derive(Deserialize)]
struct Envelope {
    id: Option<IgnoredAny>,
    method: Option<String>,
}

impl Envelope {
    fn of(body: &[u8]) -> Option<Self> {
        serde_json::from_slice(body).ok()
    }

    fn ends_a_call(&self) -> bool {
        matches!(
            (self.id, self.method.as_deref()),
            (Some(_), None) | (None, Some("notifications/cancelled"))
        )
    }
}
