//! What a server offers beside its tools: resources, prompts and words of its own.

use openapi2mcp_contract::Backing;
use serde::Serialize;

use crate::compiled::Compiled;

#[derive(Serialize)]
pub(super) struct ResourceReport<'a> {
    pub uri: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(flatten)]
    pub content: Content<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Content<'a> {
    Tool { tool: &'a str },
    File { media_type: &'a str, text: &'a str },
}

#[derive(Serialize)]
pub(super) struct PromptReport<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    pub arguments: Vec<&'a str>,
    pub text: &'a str,
}

/// What a server with no instructions says of its APIs, a line for each.
pub(super) fn about(compiled: &Compiled) -> Option<String> {
    let apis = compiled.each_api();
    let lines = Vec::from_iter(apis.filter_map(|api| api.contracts.about.as_deref()));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub(super) fn resources(compiled: &Compiled) -> Vec<ResourceReport<'_>> {
    let all = compiled.contracts.resources.iter();
    all.map(|resource| ResourceReport {
        uri: &resource.uri,
        name: &resource.name,
        description: resource.description.as_deref(),
        content: match &resource.backing {
            Backing::Tool(tool) => Content::Tool { tool },
            Backing::File { media_type, text } => Content::File { media_type, text },
        },
    })
    .collect()
}

pub(super) fn prompts(compiled: &Compiled) -> Vec<PromptReport<'_>> {
    let all = compiled.contracts.prompts.iter();
    all.map(|prompt| PromptReport {
        name: &prompt.name,
        description: prompt.description.as_deref(),
        arguments: prompt.inputs.iter().map(|input| &*input.name).collect(),
        text: &prompt.text,
    })
    .collect()
}
