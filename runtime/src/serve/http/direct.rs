//! The short way to the handler, for a tool call that has no session and asks for no progress.
//!
//! For each such request `rmcp` would start a service loop of several tasks, which wake one another
//! across threads and cost more than the call. Only a request that is plainly right comes this way.
//! Any other goes to `rmcp`, which says what is wrong with it.

use std::sync::OnceLock;

use futures::{sink, stream};
use http_body_util::{BodyExt, Full};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Method, StatusCode};
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientRequest, ErrorCode, GetMeta, JsonRpcRequest,
    ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{Peer, RoleServer, Service};

use super::reply::{self, Reason, Refusal, Response, single};
use crate::serve::mcp::{Handler, is_modern};

pub(super) struct Direct {
    handler: Handler,
    /// It leads nowhere: these calls send nothing but their result.
    peer: OnceLock<Peer<RoleServer>>,
}

pub(super) struct PlainCall {
    id: RequestId,
    request: ClientRequest,
    version: ProtocolVersion,
}

impl PlainCall {
    pub fn read(request: &Parts, body: &[u8]) -> Option<Self> {
        let headers = &request.headers;
        if request.method != Method::POST || !reply::is_json(headers) {
            return None;
        }
        let version = version_of(headers)?;
        let message: JsonRpcRequest<CallToolRequest> = serde_json::from_slice(body).ok()?;
        let is_named = single(headers, "mcp-name").ok()? == Some(&message.request.params.name);
        let (id, request) = (message.id, ClientRequest::from(message.request));
        let meta = request.get_meta();
        let is_consistent = if is_modern(&version) {
            meta.protocol_version().as_ref() == Some(&version)
                && meta.missing_required_keys(&version).is_empty()
                && single(headers, "mcp-method").ok()? == Some("tools/call")
                && is_named
        } else {
            meta.protocol_version().is_none()
        };
        if !is_consistent || meta.get_progress_token().is_some() {
            return None;
        }
        Some(Self {
            id,
            request,
            version,
        })
    }
}

/// The revision that a request's headers name, if it is a known one.
pub(super) fn version_of(headers: &HeaderMap) -> Option<ProtocolVersion> {
    // The header is younger than this revision.
    let Some(named) = single(headers, "mcp-protocol-version").ok()? else {
        return Some(ProtocolVersion::V_2025_03_26);
    };
    let mut known = ProtocolVersion::KNOWN_VERSIONS.iter();
    known.find(|version| version.as_str() == named).cloned()
}

impl Direct {
    pub fn new(handler: Handler) -> Self {
        Self {
            handler,
            peer: OnceLock::new(),
        }
    }

    pub async fn answer(&self, call: PlainCall, parts: Parts) -> Result<Response, Refusal> {
        let PlainCall {
            id,
            mut request,
            version,
        } = call;
        let mut context = RequestContext::new(id.clone(), self.peer().clone());
        context.meta = std::mem::take(request.get_meta_mut());
        context.meta.set_protocol_version(version);
        context.extensions.insert(parts);
        let mut status = StatusCode::OK;
        let message = match self.handler.handle_request(request, context).await {
            Ok(result) => ServerJsonRpcMessage::response(result, id),
            Err(error) => {
                if error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY {
                    status = StatusCode::BAD_REQUEST;
                }
                ServerJsonRpcMessage::error(error, Some(id))
            }
        };
        let body = serde_json::to_vec(&message)
            .map_err(|_| Refusal::new(Reason::Internal, "The result cannot be written."))?;
        Ok(reply::typed(
            status,
            "application/json",
            Full::from(body).boxed(),
        ))
    }

    fn peer(&self) -> &Peer<RoleServer> {
        self.peer.get_or_init(|| {
            let nowhere = (
                sink::drain::<ServerJsonRpcMessage>(),
                stream::empty::<ClientJsonRpcMessage>(),
            );
            let service = serve_directly(self.handler.clone(), nowhere, None);
            service.peer().clone()
        })
    }
}
