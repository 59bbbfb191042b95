//! Resources: files, and tools behind a URI.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{self, ResourceContents};

use super::offered;
use crate::caller::Caller;
use crate::engine::{Engine, arguments};
use crate::filter::Output;
use crate::filter::output::Body;
use crate::value::{Arguments, plain};
use openapi2mcp_contract::template::{self, Part};
use openapi2mcp_contract::{Backing, Resource, Tool};

pub(super) enum Found<'a> {
    File(ResourceContents),
    Tool(&'a str, Arguments),
}

/// A resource is as visible as the tool behind it.
pub(super) fn visible<'a>(
    engine: &'a Engine,
    caller: &Caller,
) -> impl Iterator<Item = &'a Resource> {
    engine
        .contracts
        .resources
        .iter()
        .filter(move |resource| match &resource.backing {
            Backing::Tool(name) => engine.tools.admit(name, caller).is_ok(),
            Backing::File { .. } => true,
        })
}

pub(super) fn list(engine: &Engine, caller: &Caller) -> Result<Vec<model::Resource>, ErrorData> {
    offered::<model::ListResourcesRequestMethod>(!engine.contracts.resources.is_empty())?;
    let entry = |resource: &Resource| {
        let mut entry = model::Resource::new(&*resource.uri, &*resource.name);
        entry.description = resource.description.as_deref().map(str::to_owned);
        match &resource.backing {
            Backing::File { media_type, .. } => entry.with_mime_type(&**media_type),
            Backing::Tool(_) => entry,
        }
    };
    Ok(visible(engine, caller)
        .filter(|resource| template::is_literal(&resource.uri))
        .map(entry)
        .collect())
}

pub(super) fn templates(
    engine: &Engine,
    caller: &Caller,
) -> Result<Vec<model::ResourceTemplate>, ErrorData> {
    offered::<model::ListResourceTemplatesRequestMethod>(!engine.contracts.resources.is_empty())?;
    let entry = |resource: &Resource| {
        let mut entry = model::ResourceTemplate::new(&*resource.uri, &*resource.name);
        entry.description = resource.description.as_deref().map(str::to_owned);
        entry
    };
    Ok(visible(engine, caller)
        .filter(|resource| !template::is_literal(&resource.uri))
        .map(entry)
        .collect())
}

pub(super) fn find<'a>(
    engine: &'a Engine,
    uri: &str,
    caller: &Caller,
) -> Result<Found<'a>, ErrorData> {
    offered::<model::ReadResourceRequestMethod>(!engine.contracts.resources.is_empty())?;
    let fitting = visible(engine, caller)
        .filter_map(|resource| Some((resource, variables(&resource.uri, uri)?)));
    match fitting
        .min_by_key(|(_, arguments)| arguments.len())
        .map(|(resource, arguments)| (&resource.backing, arguments))
    {
        Some((Backing::File { media_type, text }, _)) => Ok(Found::File(
            ResourceContents::text(&**text, uri).with_mime_type(&**media_type),
        )),
        Some((Backing::Tool(name), mut arguments)) => {
            let tool = engine.tools.get(name);
            let inputs = tool.map_or(&[][..], Tool::inputs);
            let api = tool.map_or(engine.tools.main(), |tool| engine.tools.upstream(tool));
            let definitions = api.definitions();
            arguments::rename(inputs, &mut arguments, |input| &input.name)
                .and_then(|()| {
                    arguments::check(inputs, |_| false, &mut arguments.clone(), definitions)
                })
                .map_err(|error| ErrorData::invalid_params(error.message, None))?;
            Ok(Found::Tool(name, arguments))
        }
        None => Err(ErrorData::resource_not_found(
            "There is no such resource.",
            Some(serde_json::json!({"uri": uri})),
        )),
    }
}

/// The values that make `uri` from a template. Only `{+name}` may span segments.
fn variables(pattern: &str, uri: &str) -> Option<Arguments> {
    let mut arguments = Arguments::new();
    let mut parts = template::parts(pattern).peekable();
    let mut rest = uri;
    while let Some(part) = parts.next() {
        match part {
            Part::Text(text) => rest = rest.strip_prefix(text)?,
            Part::Unclosed => return None,
            Part::Variable(variable) => {
                let end = match parts.peek() {
                    Some(Part::Text(text)) => rest.find(text)?,
                    _ => rest.len(),
                };
                let (value, after) = rest.split_at(end);
                if value.is_empty()
                    || (value.contains(['/', '?', '#']) && !variable.takes_slashes())
                {
                    return None;
                }
                let value = percent_decode_str(value).decode_utf8().ok()?;
                arguments.insert(variable.name().into(), value.into());
                rest = after;
            }
        }
    }
    rest.is_empty().then_some(arguments)
}

pub(super) fn contents(output: Output, uri: &str) -> Result<ResourceContents, ErrorData> {
    if output.is_error()
        && let Some(failure) = output.data()
    {
        let message = plain(&failure["error"]).into_owned();
        let mut detail = failure.clone();
        detail["uri"] = uri.into();
        return Err(match failure["status"].as_u64() {
            Some(404 | 410) => ErrorData::resource_not_found(message, Some(detail)),
            _ => ErrorData::internal_error(message, Some(detail)),
        });
    }
    Ok(match output.body {
        Body::Data(_, text) => ResourceContents::text(text, uri).with_mime_type("application/json"),
        Body::Text(text, remarks) => {
            let text = [text]
                .into_iter()
                .chain(remarks)
                .collect::<Vec<_>>()
                .join("\n\n");
            ResourceContents::text(text, uri).with_mime_type("text/plain")
        }
        Body::Bytes {
            media_type, bytes, ..
        } => ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type(media_type),
    })
}
