//! The engine as an MCP server. `rmcp` speaks the protocol, in both of its eras.

mod completion;
mod content;
mod peer;
mod prompts;
mod resources;
#[cfg(feature = "http")]
mod scopes;
pub(crate) mod stdio;

use std::sync::Arc;

use rmcp::model::{self, CallToolResponse, ProtocolVersion};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use crate::caller::Caller;
use crate::context::Context;
use crate::engine::Engine;
use crate::filter::Output;
use crate::observe::{Outcome, Parent, Trace};
use crate::value::Arguments;
use peer::Peer;
#[cfg(feature = "http")]
pub(crate) use scopes::refuse_for_scopes;

type Request = RequestContext<RoleServer>;
type Paged = Option<model::PaginatedRequestParams>;

/// Lists change only when the server restarts.
const LIST_TTL_MS: u64 = 300_000;

/// Only the revision 2025-03-26 has them.
pub(crate) const NO_BATCHES: &str = "This server takes no batches; send each message by itself.";

#[derive(Clone)]
pub(crate) struct Handler {
    engine: Arc<Engine>,
    is_remote: bool,
    /// Whether a request to a legacy client can be answered.
    can_ask_legacy: bool,
}

impl Handler {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self {
            engine,
            is_remote: false,
            can_ask_legacy: true,
        }
    }

    /// Serves only requests that the HTTP layer has given a caller.
    #[cfg(feature = "http")]
    pub fn for_http(self, can_ask_legacy: bool) -> Self {
        Self {
            is_remote: true,
            can_ask_legacy,
            ..self
        }
    }

    fn caller(&self, request: &Request) -> Result<Caller, ErrorData> {
        if !self.is_remote {
            return Ok(Caller::default());
        }
        attached::<Arc<Caller>>(request)
            .map(|caller| Caller::clone(caller))
            .ok_or_else(|| ErrorData::internal_error("The request has no verified caller.", None))
    }

    fn can_ask_legacy(&self, request: &Request) -> bool {
        self.can_ask_legacy && attached::<NoStream>(request).is_none()
    }

    /// Runs a tool until it ends or the client cancels, which drops its requests.
    async fn run(
        &self,
        method: &'static str,
        name: &str,
        arguments: Arguments,
        request: &Request,
        peer: &Arc<Peer>,
    ) -> Result<Output, ErrorData> {
        let context = Arc::new(Context {
            trace: Trace::under(trace_parent(request)),
            ..Context::new(peer.caller.clone(), Arc::clone(peer) as _)
        });
        let observation = self
            .engine
            .observe(method, name, &arguments, &context, &request.id);
        let call = Box::pin(self.engine.call(name, arguments, &context));
        let call = until_cancelled(request, call);
        let Some(finished) = observation.unless_stopped(call).await else {
            return Err(ErrorData::internal_error("The call was cancelled.", None));
        };
        let Some(output) = finished else {
            observation.end(Outcome::Refused);
            let unknown = self.engine.tools.unknown(name, &context.caller);
            return Err(ErrorData::invalid_params(unknown.message, None));
        };
        observation.end(if peer.is_asking() {
            Outcome::Asked
        } else if output.is_error() {
            Outcome::Error
        } else {
            Outcome::Ok
        });
        Ok(output)
    }
}

/// What cancels a call over HTTP.
#[derive(Clone)]
#[cfg_attr(not(feature = "http"), allow(dead_code))]
pub(crate) enum CallEnd {
    /// This as well as `rmcp`, which knows of notifications and dropped connections.
    Also(CancellationToken),
    Only(CancellationToken),
}

/// The reply to a request has no room for a question.
#[derive(Clone)]
pub(crate) struct NoStream;

async fn until_cancelled<T>(request: &Request, call: impl Future<Output = T>) -> Option<T> {
    let (token, other) = match attached(request) {
        Some(CallEnd::Also(token)) => (token, &request.ct),
        Some(CallEnd::Only(token)) => (token, token),
        None => (&request.ct, &request.ct),
    };
    tokio::select! {
        biased;
        () = token.cancelled() => None,
        () = other.cancelled() => None,
        finished = call => Some(finished),
    }
}

/// From 2026-07-28 each request stands alone.
pub(crate) fn is_modern(version: &ProtocolVersion) -> bool {
    version.as_str() >= ProtocolVersion::V_2026_07_28.as_str()
}

/// What the HTTP layer has attached to a request.
#[cfg(feature = "http")]
fn attached<T: Send + Sync + 'static>(request: &Request) -> Option<&T> {
    let parts = request.extensions.get::<hyper::http::request::Parts>()?;
    parts.extensions.get()
}

#[cfg(not(feature = "http"))]
fn attached<T>(_: &Request) -> Option<&T> {
    None
}

/// The caller's span, from `_meta` or else from the HTTP headers.
fn trace_parent(request: &Request) -> Option<Parent> {
    if let Some(parent) = parent_in(&request.meta) {
        return Some(parent);
    }
    #[cfg(feature = "http")]
    if let Some(parts) = request.extensions.get::<hyper::http::request::Parts>() {
        return Parent::from_headers(&parts.headers);
    }
    None
}

fn parent_in(meta: &Arguments) -> Option<Parent> {
    let state = meta.get("tracestate").and_then(|state| state.as_str());
    Parent::read(meta.get("traceparent")?.as_str()?, state)
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        let contracts = &self.engine.contracts;
        let mut capabilities = model::ServerCapabilities::builder().enable_tools().build();
        capabilities.resources = (!contracts.resources.is_empty()).then(Default::default);
        capabilities.prompts = (!contracts.prompts.is_empty()).then(Default::default);
        capabilities.completions = completion::is_offered(&self.engine).then(Default::default);
        let mut info = model::ServerConfig::new(capabilities)
            .with_server_info(model::Implementation::new(&*contracts.name, crate::VERSION));
        info.instructions = self.engine.catalog.instructions().map(str::to_owned);
        info
    }

    async fn list_tools(
        &self,
        page: Paged,
        request: Request,
    ) -> Result<model::ListToolsResult, ErrorData> {
        let (catalog, caller) = (&self.engine.catalog, self.caller(&request)?);
        let start = match page.and_then(|page| page.cursor) {
            Some(cursor) => catalog.page_at(&cursor, &caller).ok_or_else(bad_cursor)?,
            None => 0,
        };
        let (tools, next) = catalog.list(&caller, start);
        let mut result = model::ListToolsResult::with_all_items(tools)
            .with_ttl_ms(LIST_TTL_MS)
            .with_cache_scope(model::CacheScope::Private);
        result.next_cursor = next.map(|next| next.to_string());
        Ok(result)
    }

    async fn call_tool(
        &self,
        call: model::CallToolRequestParams,
        request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let peer = Peer::new(self, &request)?.with_answer(call.input_responses, call.request_state);
        let peer = Arc::new(peer);
        let output = self
            .run(
                "tools/call",
                &call.name,
                call.arguments.unwrap_or_default(),
                &request,
                &peer,
            )
            .await?;
        if let Some(question) = peer.question() {
            return Ok(question?.into());
        }
        Ok(content::tool_result(output, &call.name, request.protocol_version()).into())
    }

    async fn list_resources(
        &self,
        page: Paged,
        request: Request,
    ) -> Result<model::ListResourcesResult, ErrorData> {
        sole_page(page)?;
        Ok(model::ListResourcesResult::with_all_items(resources::list(
            &self.engine,
            &self.caller(&request)?,
        )?))
    }

    async fn list_resource_templates(
        &self,
        page: Paged,
        request: Request,
    ) -> Result<model::ListResourceTemplatesResult, ErrorData> {
        sole_page(page)?;
        Ok(model::ListResourceTemplatesResult::with_all_items(
            resources::templates(&self.engine, &self.caller(&request)?)?,
        ))
    }

    async fn read_resource(
        &self,
        read: model::ReadResourceRequestParams,
        request: Request,
    ) -> Result<model::ReadResourceResponse, ErrorData> {
        let peer = Arc::new(
            Peer::new(self, &request)?.with_answer(read.input_responses, read.request_state),
        );
        let contents = match resources::find(&self.engine, &read.uri, &peer.caller)? {
            resources::Found::File(contents) => contents,
            resources::Found::Tool(name, arguments) => {
                let output = self
                    .run("resources/read", name, arguments, &request, &peer)
                    .await?;
                if let Some(question) = peer.question() {
                    return Ok(question?.into());
                }
                resources::contents(output, &read.uri)?
            }
        };
        Ok(model::ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        page: Paged,
        _: Request,
    ) -> Result<model::ListPromptsResult, ErrorData> {
        sole_page(page)?;
        Ok(model::ListPromptsResult::with_all_items(prompts::list(
            &self.engine,
        )?))
    }

    async fn get_prompt(
        &self,
        get: model::GetPromptRequestParams,
        _: Request,
    ) -> Result<model::GetPromptResponse, ErrorData> {
        Ok(prompts::get(&self.engine, &get.name, get.arguments.unwrap_or_default())?.into())
    }

    async fn complete(
        &self,
        ask: model::CompleteRequestParams,
        request: Request,
    ) -> Result<model::CompleteResult, ErrorData> {
        completion::complete(&self.engine, &ask, &self.caller(&request)?)
    }
}

/// A list that always comes whole has given out no cursor.
fn sole_page(page: Paged) -> Result<(), ErrorData> {
    match page.and_then(|page| page.cursor) {
        Some(_) => Err(bad_cursor()),
        None => Ok(()),
    }
}

fn bad_cursor() -> ErrorData {
    ErrorData::invalid_params("The cursor is not one of this server's.", None)
}

/// A method exists only where its capability is declared.
fn offered<M: model::ConstString>(is_declared: bool) -> Result<(), ErrorData> {
    if is_declared {
        Ok(())
    } else {
        Err(ErrorData::method_not_found::<M>())
    }
}
