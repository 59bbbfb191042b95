//! A call that only its caller's scopes stand against. HTTP must refuse it before any reply begins.

use hyper::HeaderMap;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta};

use super::parent_in;
use super::resources::{self, Found};
use crate::caller::Caller;
use crate::context::Context;
use crate::engine::Engine;
use crate::observe::{Outcome, Parent, Trace};

/// If `message` is such a call, records it as refused and gives all the scopes that it needs.
pub(crate) fn refuse_for_scopes(
    engine: &Engine,
    headers: &HeaderMap,
    message: &[u8],
    caller: &Caller,
) -> Option<String> {
    let Ok(ClientJsonRpcMessage::Request(message)) = serde_json::from_slice(message) else {
        return None;
    };
    let parent = parent_in(message.request.get_meta());
    let everyone = Caller::default();
    let (method, name, arguments) = match message.request {
        ClientRequest::CallToolRequest(call) => (
            "tools/call",
            call.params.name,
            call.params.arguments.unwrap_or_default(),
        ),
        ClientRequest::ReadResourceRequest(read) => {
            let uri = &read.params.uri;
            match resources::find(engine, uri, &everyone) {
                Ok(Found::Tool(name, arguments))
                    if resources::find(engine, uri, caller).is_err() =>
                {
                    ("resources/read", name.to_owned().into(), arguments)
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let mut context = Context {
        caller: caller.clone(),
        ..Context::default()
    };
    let target = engine.name_on_record(&name, &arguments, &context)?;
    let tool = engine.tools.get(target)?;
    if caller.may_use(tool) || !engine.tools.admits(tool, &everyone) {
        return None;
    }
    context.trace = Trace::under(parent.or_else(|| Parent::from_headers(headers)));
    let observation = engine.observe(method, &name, &arguments, &context, &message.id);
    observation.end(Outcome::Refused);
    Some(tool.scopes.join(" "))
}
