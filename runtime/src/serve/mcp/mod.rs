//! The engine as an MCP server. `rmcp` speaks the protocol, in both of its eras.

mod completion;
mod peer;
mod prompts;
mod resources;
pub(crate) mod stdio;

use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{self, CallToolResponse, CallToolResult, ContentBlock, ResourceContents};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use crate::caller::Caller;
use crate::context::Context;
use crate::engine::Engine;
use crate::filter::Output;
use crate::filter::output::Body;
use crate::observe::Outcome;
use crate::value::Arguments;
use peer::Peer;

type Request = RequestContext<RoleServer>;
type Paged = Option<model::PaginatedRequestParams>;

/// Lists change only when the server restarts.
const LIST_TTL_MS: u64 = 300_000;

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

    /// Runs a tool until it ends or the client cancels, which drops its requests.
    async fn run(
        &self,
        name: &str,
        arguments: Arguments,
        request: &Request,
        peer: &Arc<Peer>,
    ) -> Result<Output, ErrorData> {
        let context = Arc::new(Context {
            traceparent: traceparent(request),
            ..Context::new(peer.caller.clone(), Arc::clone(peer) as _)
        });
        let observation = self.engine.observe(name, &arguments, &context, &request.id);
        let SessionEnd(session) = attached(request).cloned().unwrap_or_default();
        let call = Box::pin(self.engine.call(name, arguments, &context));
        let call = session.run_until_cancelled(call);
        let Some(Some(finished)) = request.ct.run_until_cancelled(call).await else {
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

/// Cancelled when the session that a request came in is deleted.
#[derive(Clone, Default)]
pub(crate) struct SessionEnd(pub CancellationToken);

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

/// The W3C trace context of a request, if it is well-formed.
fn traceparent(request: &Request) -> Option<String> {
    let given = request
        .meta
        .get("traceparent")
        .and_then(|value| value.as_str());
    #[cfg(feature = "http")]
    let given = given.or_else(|| {
        request
            .extensions
            .get::<hyper::http::request::Parts>()?
            .headers
            .get("traceparent")?
            .to_str()
            .ok()
    });
    let is_valid = |text: &&str| {
        text.split('-').map(str::len).eq([2, 32, 16, 2])
            && text
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'))
    };
    given.filter(is_valid).map(str::to_owned)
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
        info.instructions = contracts.instructions.as_deref().map(str::to_owned);
        info
    }

    async fn list_tools(
        &self,
        page: Paged,
        request: Request,
    ) -> Result<model::ListToolsResult, ErrorData> {
        let start = page
            .and_then(|page| page.cursor)
            .map_or(Ok(0), |cursor| cursor.parse::<u32>());
        let start = start.map_err(|_| {
            ErrorData::invalid_params("The cursor is not one of this server's.", None)
        })?;
        let (tools, next) = self
            .engine
            .catalog
            .list(&self.caller(&request)?, start as usize);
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
                &call.name,
                call.arguments.unwrap_or_default(),
                &request,
                &peer,
            )
            .await?;
        Ok(peer
            .question()
            .transpose()?
            .map_or_else(|| tool_result(output, &call.name).into(), Into::into))
    }

    async fn list_resources(
        &self,
        _: Paged,
        request: Request,
    ) -> Result<model::ListResourcesResult, ErrorData> {
        Ok(model::ListResourcesResult::with_all_items(resources::list(
            &self.engine,
            &self.caller(&request)?,
        )?))
    }

    async fn list_resource_templates(
        &self,
        _: Paged,
        request: Request,
    ) -> Result<model::ListResourceTemplatesResult, ErrorData> {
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
                let output = self.run(name, arguments, &request, &peer).await?;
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
        _: Paged,
        _: Request,
    ) -> Result<model::ListPromptsResult, ErrorData> {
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

/// A method exists only where its capability is declared.
fn offered<M: model::ConstString>(is_declared: bool) -> Result<(), ErrorData> {
    if is_declared {
        Ok(())
    } else {
        Err(ErrorData::method_not_found::<M>())
    }
}

fn tool_result(output: Output, tool: &str) -> CallToolResult {
    let is_error = output.is_error();
    let (blocks, data) = match output.body {
        Body::Data(data, text) => (vec![ContentBlock::text(text)], Some(data)),
        Body::Text(text, remarks) => (
            [text]
                .into_iter()
                .chain(remarks)
                .map(ContentBlock::text)
                .collect(),
            None,
        ),
        Body::Bytes {
            media_type,
            bytes,
            remarks,
        } => {
            let encoded = BASE64_STANDARD.encode(bytes);
            let block = match media_type.split('/').next() {
                Some("image") => ContentBlock::image(encoded, media_type),
                Some("audio") => ContentBlock::audio(encoded, media_type),
                _ => ContentBlock::resource(
                    ResourceContents::blob(encoded, format!("reply://{tool}"))
                        .with_mime_type(media_type),
                ),
            };
            let remarks = remarks.map(ContentBlock::text);
            ([block].into_iter().chain(remarks).collect(), None)
        }
    };
    let mut result = if is_error {
        CallToolResult::error(blocks)
    } else {
        CallToolResult::success(blocks)
    };
    result.structured_content = data;
    result
}
