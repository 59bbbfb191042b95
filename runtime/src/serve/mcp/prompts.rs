//! Prompts, and their text for given arguments.

use openapi2mcp_contract::Input;
use openapi2mcp_contract::expression::Scope;
use rmcp::{ErrorData, model};

use super::offered;
use crate::engine::{Engine, arguments};
use crate::value::Arguments;

pub(super) fn list(engine: &Engine) -> Result<Vec<model::Prompt>, ErrorData> {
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

pub(super) fn get(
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
