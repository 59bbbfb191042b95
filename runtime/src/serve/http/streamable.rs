//! The `/mcp` endpoint. rmcp speaks the protocol; [`Streamable::handle`] adds who owns a session,
//! how many there may be, and what cancels a call that has none.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Options;
use super::accept::{self, Accepted};
use super::direct::{Direct, PlainCall, version_of};
use super::endpoint::Endpoint;
use super::envelope::Envelope;
use super::outliving::Outliving;
use super::reply::{Reason, Refusal, Response, single};
use super::running::Running;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::serve::mcp::{CallEnd, Handler, NoStream, is_modern};
use crate::sync::lock;

const SESSION_ID: &str = "mcp-session-id";

pub(super) struct Streamable {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    manager: Arc<LocalSessionManager>,
    sessions: Mutex<HashMap<String, Session>>,
    running: Running,
    direct: Direct,
}

struct Session {
    owner: Option<String>,
    _permit: OwnedSemaphorePermit,
    /// Cancels the session's calls, which rmcp would let run on for some seconds.
    calls: DropGuard,
}

impl Streamable {
    pub fn new(engine: &Arc<Engine>, options: &Options, done: CancellationToken) -> Self {
        let mut config = StreamableHttpServerConfig::default();
        config.legacy_session_mode = options.sessions;
        config.json_response = true;
        config.cancellation_token = done;
        config.max_request_body_bytes = engine.settings.max_message_size;
        // The host has been checked by then, as it is for every route.
        config.allowed_hosts.clear();
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(options.session_timeout);
        let manager = Arc::new(manager);
        let handler = Handler::new(Arc::clone(engine)).for_http(options.sessions);
        let direct = Direct::new(handler.clone());
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::clone(&manager), config);
        Self {
            service,
            manager,
            sessions: Mutex::default(),
            running: Running::default(),
            direct,
        }
    }

    /// `counted_as` tells callers apart where there is no sign-in too.
    pub async fn handle(
        self: &Arc<Self>,
        endpoint: &Endpoint,
        mut parts: Parts,
        body: Bytes,
        caller: &Caller,
        counted_as: &str,
    ) -> Result<Response, Refusal> {
        let accepted = accept::negotiate(&mut parts)?;
        if accepted == Accepted::JsonOnly {
            parts.extensions.insert(NoStream);
        }
        let is_legacy = version_of(&parts.headers).is_none_or(|version| !is_modern(&version));
        let names_session = single(&parts.headers, SESSION_ID)?.is_some();
        let has_session =
            endpoint.options.sessions && (is_legacy || names_session || may_greet(&body));
        let response = if has_session {
            Box::pin(self.in_session(endpoint, parts, body, caller)).await?
        } else if is_legacy {
            self.detached(endpoint, parts, body, counted_as).await?
        } else {
            self.alone(parts, body).await?
        };
        Ok(match accepted {
            Accepted::Streams => response,
            Accepted::JsonOnly => accept::as_json(response).await,
        })
    }

    /// A request with no session.
    async fn alone(&self, parts: Parts, body: Bytes) -> Result<Response, Refusal> {
        if let Some(call) = PlainCall::read(&parts, &body) {
            return self.direct.answer(call, parts).await;
        }
        let request = Request::from_parts(parts, Full::new(body));
        Ok(Box::pin(self.service.handle(request)).await)
    }

    /// The same from a legacy client, whose call outlives its connection.
    async fn detached(
        self: &Arc<Self>,
        endpoint: &Endpoint,
        mut parts: Parts,
        body: Bytes,
        caller: &str,
    ) -> Result<Response, Refusal> {
        if let Some(message) = Envelope::of(&body) {
            if let Some(id) = message.cancelled() {
                self.running.cancel(caller, id);
            }
            if let Some(id) = message.call() {
                let token = endpoint.shutdown.cut.child_token();
                let entry = self.running.add(caller, id, token.clone());
                parts.extensions.insert(Arc::new(entry));
                parts.extensions.insert(CallEnd::Only(token));
            }
        }
        let this = Arc::clone(self);
        Outliving::new(async move { this.alone(parts, body).await }).await
    }

    async fn in_session(
        self: &Arc<Self>,
        endpoint: &Endpoint,
        mut parts: Parts,
        body: Bytes,
        caller: &Caller,
    ) -> Result<Response, Refusal> {
        let id = single(&parts.headers, SESSION_ID)?.map(str::to_owned);
        let permit = match &id {
            Some(id) => {
                let ended = self.end_of(id, caller).ok_or_else(no_such_session)?;
                parts.extensions.insert(CallEnd::Also(ended));
                None
            }
            None if may_greet(&body) => Some(self.session_permit(endpoint).await?),
            None => None,
        };
        let is_delete = parts.method == Method::DELETE;
        let request = Request::from_parts(parts, Full::new(body));
        if let Some(permit) = permit {
            let session = Session {
                owner: caller.name.clone(),
                _permit: permit,
                calls: CancellationToken::new().drop_guard(),
            };
            // In a task of its own, so that a client that hangs up leaves no uncounted session.
            let opened = tokio::spawn(Arc::clone(self).open(request, session)).await;
            return opened
                .map_err(|_| Refusal::new(Reason::Internal, "No session could be opened."));
        }
        let mut response = self.service.handle(request).await;
        // rmcp answers 202, which the official Python client reports as a failure.
        if is_delete && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
            lock(&self.sessions).remove(&id.unwrap_or_default());
        }
        Ok(response)
    }

    async fn open(self: Arc<Self>, request: Request<Full<Bytes>>, session: Session) -> Response {
        let response = self.service.handle(request).await;
        if let Ok(Some(id)) = single(response.headers(), SESSION_ID) {
            lock(&self.sessions).insert(id.to_owned(), session);
        }
        response
    }

    /// What is cancelled when a session ends, if it is this caller's.
    fn end_of(&self, id: &str, caller: &Caller) -> Option<CancellationToken> {
        let sessions = lock(&self.sessions);
        let session = sessions.get(id)?;
        if session.owner != caller.name {
            return None;
        }
        Some(session.calls.token().clone())
    }

    /// Room for one more session.
    pub async fn session_permit(
        &self,
        endpoint: &Endpoint,
    ) -> Result<OwnedSemaphorePermit, Refusal> {
        if endpoint.session_permits.available_permits() == 0 {
            self.forget_ended().await;
        }
        Arc::clone(&endpoint.session_permits)
            .try_acquire_owned()
            .map_err(|_| {
                let message = format!(
                    "{} sessions are open (--max-sessions).",
                    endpoint.options.max_sessions
                );
                Refusal::new(Reason::MaxSessions, message)
            })
    }

    /// Frees the permits of sessions that were deleted or have expired.
    pub async fn forget_ended(&self) {
        let live = self.manager.sessions.read().await;
        lock(&self.sessions).retain(|id, _| live.contains_key(id.as_str()));
    }
}

/// What cannot be read here might still be a greeting to rmcp.
fn may_greet(body: &[u8]) -> bool {
    Envelope::of(body).is_none_or(|message| message.is_greeting())
}

/// Another caller's session looks like one that does not exist.
pub(super) fn no_such_session() -> Refusal {
    Refusal::new(
        Reason::Session,
        "There is no such session; start a new one.",
    )
}
