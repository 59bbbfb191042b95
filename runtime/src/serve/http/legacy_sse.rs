//! The HTTP+SSE transport of 2024-11-05: [`LegacySse::open`] starts a stream that carries every
//! reply, and [`LegacySse::post`] takes the client's messages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::channel::mpsc;
use futures::{SinkExt, Stream, StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::StatusCode;
use hyper::body::{Bytes, Frame};
use hyper::header::{CACHE_CONTROL, HeaderValue};
use hyper::http::request::Parts;
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Endpoint;
use super::reply::{self, Reason, Refusal, Response};
use super::streamable::no_such_session;
use crate::caller::Caller;
use crate::serve::mcp::Handler;
use crate::state::random;
use crate::sync::lock;

/// Keeps proxies from closing a quiet stream, and finds clients that are gone.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub(super) struct LegacySse {
    sessions: Arc<Mutex<HashMap<String, Session>>>,
}

struct Session {
    owner: Option<String>,
    inbox: mpsc::Sender<ClientJsonRpcMessage>,
    _permit: OwnedSemaphorePermit,
    _calls: DropGuard,
}

/// Ends a session, and cancels its calls, when its stream is dropped.
struct Ending(LegacySse, String);

impl Drop for Ending {
    fn drop(&mut self) {
        lock(&self.0.sessions).remove(&self.1);
    }
}

impl LegacySse {
    pub fn open(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        permit: OwnedSemaphorePermit,
    ) -> Result<Response, Refusal> {
        let id =
            random::<[u8; 32]>().map_err(|error| Refusal::new(Reason::Internal, error.message))?;
        let id = BASE64_URL_SAFE_NO_PAD.encode(id);
        let (inbox, received) = mpsc::channel(16);
        let (outbox, sent) = mpsc::channel::<ServerJsonRpcMessage>(16);
        let calls = CancellationToken::new();
        let session = Session {
            owner: caller.name.clone(),
            inbox,
            _permit: permit,
            _calls: calls.clone().drop_guard(),
        };
        lock(&self.sessions).insert(id.clone(), session);

        // Ending the input, and not the stream, lets the last replies out at shutdown.
        let received =
            Box::pin(received.take_until(endpoint.shutdown.done.clone().cancelled_owned()));
        let handler = Handler::new(Arc::clone(&endpoint.engine)).for_http(true);
        tokio::spawn(async move {
            if let Ok(service) = handler.serve_with_ct((outbox, received), calls).await {
                let _ = service.waiting().await;
            }
        });

        let prefix = endpoint.site.prefix();
        let announcement = format!("event: endpoint\ndata: {prefix}/messages?sessionId={id}\n\n");
        let frames = stream::iter([announcement])
            .chain(events(sent))
            .map(|event| Ok(Frame::data(Bytes::from(event))));
        let body = reply::holding(
            BodyExt::boxed(StreamBody::new(frames)),
            Ending(self.clone(), id),
        );
        let mut response = reply::typed(StatusCode::OK, "text/event-stream", body);
        response
            .headers_mut()
            .insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        response
            .headers_mut()
            .insert("x-accel-buffering", HeaderValue::from_static("no"));
        Ok(response)
    }

    pub async fn post(
        &self,
        parts: Parts,
        body: &[u8],
        caller: &Caller,
    ) -> Result<Response, Refusal> {
        let id = parts
            .uri
            .query()
            .and_then(|query| query.strip_prefix("sessionId="));
        let mut inbox = match lock(&self.sessions).get(id.unwrap_or_default()) {
            Some(session) if session.owner == caller.name => session.inbox.clone(),
            _ => return Err(no_such_session()),
        };
        if !reply::is_json(&parts.headers) {
            return Err(Refusal::new(Reason::MediaType, "Send application/json."));
        }
        let mut message: ClientJsonRpcMessage = serde_json::from_slice(body)
            .map_err(|_| Refusal::bad_request("The body is no JSON-RPC message."))?;
        if let ClientJsonRpcMessage::Request(request) = &mut message {
            request.request.extensions_mut().insert(parts);
        }
        inbox.send(message).await.map_err(|_| no_such_session())?;
        Ok(reply::text(StatusCode::ACCEPTED, ""))
    }
}

fn events(sent: mpsc::Receiver<ServerJsonRpcMessage>) -> impl Stream<Item = String> {
    stream::unfold(sent, |mut sent| async {
        let event = match timeout(KEEP_ALIVE, sent.next()).await {
            Ok(message) => format!(
                "event: message\ndata: {}\n\n",
                serde_json::to_string(&message?).ok()?
            ),
            Err(_) => ":\n\n".to_owned(),
        };
        Some((event, sent))
    })
}
