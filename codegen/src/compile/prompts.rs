//! The curation's prompts.

use openapi2mcp_contract::{Input, Prompt, Type};
use serde_json::Value;

use super::expressions::Scope;
use super::input::local_input;
use super::paths::Exposure;
use crate::curation::{Curation, InputSchema, PromptArgument, PromptRule};
use crate::diagnostic::{Diagnostics, Origin};

pub(super) fn build(curation: &Curation, diagnostics: &mut Diagnostics) -> Vec<Prompt> {
    let section = curation.origin.child("prompts");
    let rules = curation.prompts.iter();
    rules
        .map(|(name, rule)| prompt(name, rule, &section.child(name), diagnostics))
        .collect()
}

fn prompt(name: &str, rule: &PromptRule, origin: &Origin, diagnostics: &mut Diagnostics) -> Prompt {
    let mut prompt = Prompt::new(name.to_owned(), rule.text.clone());
    prompt.description = rule.description.clone().map(Into::into);
    let mut scope = Scope::default();
    for (name, argument) in &rule.arguments {
        let origin = origin.child("arguments").child(name);
        prompt
            .inputs
            .push(input(name, argument, &origin, diagnostics));
        scope.values.push((name, Vec::new()));
    }
    if rule.text.trim().is_empty() {
        diagnostics.error(
            origin,
            "this prompt has no `text`",
            "write the message that it stands for",
        );
    }
    scope.template(
        &rule.text,
        Exposure::Internal,
        &origin.child("text"),
        diagnostics,
    );
    prompt
}

fn input(
    name: &str,
    argument: &PromptArgument,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Input {
    let given = match argument {
        PromptArgument::Schema(given) => &**given,
        PromptArgument::Description(text) => &InputSchema {
            description: Some(text.clone()),
            ..InputSchema::default()
        },
    };
    let mut input = local_input(name, given, origin, diagnostics);
    let schema = input.schema.get_mut();
    if schema.choices.iter().all(Value::is_string) {
        schema.kind.get_or_insert(Type::String);
    }
    input
}
