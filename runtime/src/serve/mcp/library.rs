//! Resources and prompts, and the completion of their arguments.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{self, ConstString, Reference, ResourceContents};
use serde_json::Value;

use crate::caller::Caller;
use crate::engine::{Engine, arguments};
use crate::filter::Output;
use crate::filter::output::Body;
use crate::value::{Arguments, plain};
use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::{Backing, Input, Resource, Tool};

pub(super) enum Found<'a> {
    File(ResourceContents),
    Tool(&'a str, Arguments),
}

/// A method exists only where its capability is declared.
fn offered<M: ConstString>(is_declared: bool) -> Result<(), ErrorData> {
    if is_declared {
        Ok(())
    } else {
        Err(ErrorData::method_not_found::<M>())
    }
}

/// A resource is as visible as the tool behind it.
fn visible<'a>(engine: &'a Engine, caller: &Caller) -> impl Iterator<Item = &'a Resource> {
    engine
        .contracts
        .resources
        .iter()
        .filter(move |resource| match &resource.backing {
            Backing::Tool(name) => engine.tools.admit(name, caller).is_ok(),
            Backing::File { .. } => true,
        })
}

pub(super) fn resources(
    engine: &Engine,
    caller: &Caller,
) -> Result<Vec<model::Resource>, ErrorData> {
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
        .filter(|resource| !resource.uri.contains('{'))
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
        .filter(|resource| resource.uri.contains('{'))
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
        Some((Backing::Tool(name), arguments)) => {
            let inputs = engine.tools.get(name).map_or(&[][..], Tool::inputs);
            let definitions = &engine.contracts.definitions;
            arguments::check(inputs, |_| false, &mut arguments.clone(), definitions)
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
fn variables(template: &str, uri: &str) -> Option<Arguments> {
    let mut pieces = template.split('{');
    let mut rest = uri.strip_prefix(pieces.next()?)?;
    let mut arguments = Arguments::new();
    for piece in pieces {
        let (name, literal) = piece.split_once('}')?;
        let (value, after) = if literal.is_empty() {
            (rest, "")
        } else {
            rest.split_once(literal)?
        };
        if value.is_empty() || (value.contains(['/', '?', '#']) && !name.starts_with('+')) {
            return None;
        }
        arguments.insert(
            name.trim_start_matches('+').into(),
            percent_decode_str(value).decode_utf8().ok()?.into(),
        );
        rest = after;
    }
    rest.is_empty().then_some(arguments)
}

pub(super) fn contents(output: Output, uri: &str) -> Result<ResourceContents, ErrorData> {
    if let Some(failure) = output.data().filter(|_| output.is_error()) {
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
        Body::Bytes { media_type, bytes } => {
            ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type(media_type)
        }
    })
}

pub(super) fn prompts(engine: &Engine) -> Result<Vec<model::Prompt>, ErrorData> {
    offered::<model::ListPromptsRequestMethod>(!engine.contracts.prompts.is_empty())?;
    let argument = |input: &Input| {
        let mut argument = model::PromptArgument::new(&*input.name).with_required(input.required);
        argument
            .description
            .clone_from(&input.schema.get().description);
        argument
    };
    let prompts = engine.contracts.prompts.iter();
    Ok(prompts
        .map(|prompt| {
            model::Prompt::new(
                &*prompt.name,
                prompt.description.as_deref(),
                Some(prompt.inputs.iter().map(argument).collect()),
            )
        })
        .collect())
}

pub(super) fn prompt(
    engine: &Engine,
    name: &str,
    mut arguments: Arguments,
) -> Result<model::GetPromptResult, ErrorData> {
    offered::<model::GetPromptRequestMethod>(!engine.contracts.prompts.is_empty())?;
    let prompt = engine
        .contracts
        .prompts
        .iter()
        .find(|prompt| prompt.name == name);
    let prompt =
        prompt.ok_or_else(|| ErrorData::invalid_params("There is no such prompt.", None))?;
    // Hosts send an empty string for a field that was left blank.
    let is_required = |name: &str| {
        prompt
            .inputs
            .iter()
            .any(|input| input.required && input.name == name)
    };
    arguments.retain(|name, value| *value != "" || is_required(name));
    arguments::check(
        &prompt.inputs,
        |input| input.required,
        &mut arguments,
        &engine.contracts.definitions,
    )
    .map_err(|error| ErrorData::invalid_params(error.message, None))?;
    let mut scope = Scope::default().for_prose();
    for input in &prompt.inputs {
        if let Some(value) = arguments.get(&*input.name).or(input.default.as_deref()) {
            scope.set(&input.name, value);
        }
    }
    let text = scope.text(&prompt.text).map_err(|cause| {
        ErrorData::internal_error(format!("The prompt could not be written: {cause}."), None)
    })?;
    let mut result = model::GetPromptResult::new(vec![model::PromptMessage::new_text(
        model::Role::User,
        text,
    )]);
    result.description = prompt.description.as_deref().map(str::to_owned);
    Ok(result)
}

/// Whether there is any argument that a host might ask about.
pub(super) fn has_completions(engine: &Engine) -> bool {
    let contracts = &engine.contracts;
    contracts
        .prompts
        .iter()
        .any(|prompt| !prompt.inputs.is_empty())
        || contracts
            .resources
            .iter()
            .any(|resource| resource.uri.contains('{'))
}

pub(super) fn complete(
    engine: &Engine,
    ask: &model::CompleteRequestParams,
    caller: &Caller,
) -> Result<model::CompleteResult, ErrorData> {
    const MAX_VALUES: usize = 100;
    offered::<model::CompleteRequestMethod>(has_completions(engine))?;
    let inputs = match &ask.r#ref {
        Reference::Prompt(wanted) => engine
            .contracts
            .prompts
            .iter()
            .find(|prompt| prompt.name == wanted.name)
            .map(|prompt| &prompt.inputs[..]),
        Reference::Resource(wanted) => visible(engine, caller)
            .find(|resource| resource.uri == wanted.uri)
            .map(|resource| match &resource.backing {
                Backing::Tool(name) => engine
                    .tools
                    .admit(name, caller)
                    .map_or(&[][..], |tool| tool.inputs()),
                Backing::File { .. } => &[],
            }),
        _ => None,
    };
    let inputs = inputs
        .ok_or_else(|| ErrorData::invalid_params("There is no such prompt or resource.", None))?;
    let input = inputs
        .iter()
        .find(|input| input.is_argument() && input.name == ask.argument.name);
    let choices = input.into_iter().flat_map(|input| {
        &engine
            .contracts
            .definitions
            .resolve(input.schema.get())
            .choices
    });
    let typed = ask.argument.value.to_lowercase();
    let mut values: Vec<String> = choices
        .filter(|choice| !choice.is_null())
        .map(|choice: &Value| plain(choice).into_owned())
        .filter(|choice| choice.to_lowercase().starts_with(&typed))
        .collect();
    let total = values.len();
    values.truncate(MAX_VALUES);
    let completion = model::CompletionInfo::with_pagination(
        values,
        u32::try_from(total).ok(),
        total > MAX_VALUES,
    );
    Ok(model::CompleteResult::new(
        completion.map_err(|cause| ErrorData::internal_error(cause, None))?,
    ))
}
