//! Completes the arguments of prompts and resources.

use openapi2mcp_contract::{Backing, template};
use rmcp::ErrorData;
use rmcp::model::{self, Reference};
use serde_json::Value;

use super::offered;
use super::resources::visible;
use crate::caller::Caller;
use crate::engine::Engine;
use crate::value::plain;

/// Whether there is any argument that a host might ask about.
pub(super) fn is_offered(engine: &Engine) -> bool {
    let contracts = &engine.contracts;
    contracts
        .prompts
        .iter()
        .any(|prompt| !prompt.inputs.is_empty())
        || contracts
            .resources
            .iter()
            .any(|resource| !template::is_literal(&resource.uri))
}

pub(super) fn complete(
    engine: &Engine,
    ask: &model::CompleteRequestParams,
    caller: &Caller,
) -> Result<model::CompleteResult, ErrorData> {
    const MAX_VALUES: usize = 100;
    offered::<model::CompleteRequestMethod>(is_offered(engine))?;
    let mut definitions = &engine.contracts.definitions;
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
                Backing::Tool(name) => match engine.tools.admit(name, caller) {
                    Ok(tool) => {
                        definitions = engine.tools.upstream(tool).definitions();
                        tool.inputs()
                    }
                    Err(_) => &[][..],
                },
                Backing::File { .. } => &[],
            }),
        _ => None,
    };
    let inputs = inputs
        .ok_or_else(|| ErrorData::invalid_params("There is no such prompt or resource.", None))?;
    let input = inputs
        .iter()
        .find(|input| input.is_argument() && input.name == ask.argument.name);
    let choices = input
        .into_iter()
        .flat_map(|input| &definitions.resolve(input.schema.get()).choices);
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
