//! Resources and prompts.

use std::path::Path;

use openapi2mcp_contract::{Prompt, Resource, Type};

use super::expressions::Names;
use super::{Compiler, suggest};
use crate::curation::{InputSchema, PromptArgument, PromptRule, ResourceRule};
use crate::diagnostic::Origin;
use crate::spec::load::Loader;

impl Compiler<'_> {
    /// Files are relative to `folder`.
    pub(super) fn library(&mut self, folder: &Path, loader: &mut Loader) {
        for (index, rule) in self.curation.resources.iter().enumerate() {
            let resource = self.resource(
                rule,
                folder,
                loader,
                &self.origin.child("resources").child(index),
            );
            self.contracts.resources.extend(resource);
        }
        for (name, rule) in &self.curation.prompts {
            let prompt = self.prompt(name, rule, &self.origin.child("prompts").child(name));
            self.contracts.prompts.push(prompt);
        }
    }

    fn resource(
        &mut self,
        rule: &ResourceRule,
        folder: &Path,
        loader: &mut Loader,
        origin: &Origin,
    ) -> Option<Resource> {
        let uri = &rule.uri;
        let variables: Option<Vec<&str>> = uri
            .split('{')
            .skip(1)
            .map(|piece| Some(piece.split_once('}')?.0.trim_start_matches('+')))
            .collect();
        if variables.is_none() || url::Url::parse(&uri.replace(['{', '}', '+'], "")).is_err() {
            self.diagnostics.error(
                &origin.child("uri"),
                "this resource needs a URI",
                "write one such as shop://orders/{id}",
            );
        } else if self
            .contracts
            .resources
            .iter()
            .any(|other| other.uri == *uri)
        {
            self.diagnostics.error(
                &origin.child("uri"),
                format!("two resources have the URI {uri}"),
                "change one",
            );
        }
        let variables = variables.unwrap_or_default();
        let mut resource = match (&rule.tool, &rule.file) {
            (Some(tool), None) => self.tool_resource(uri, &variables, tool, origin)?,
            (None, Some(file)) if variables.is_empty() => {
                let path = folder.join(file);
                let text = loader.text(&path, &origin.child("file"), self.diagnostics)?;
                let name = path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                Resource::file(uri.clone(), name, media_type(&path), text)
            }
            _ => {
                self.diagnostics.error(
                    origin,
                    "a resource needs either a `tool`, or a `file` and a URI with no `{ }`",
                    "give it one of them",
                );
                return None;
            }
        };
        resource.name = rule.name.clone().map_or(resource.name, Into::into);
        resource.description = rule
            .description
            .clone()
            .map(Into::into)
            .or(resource.description);
        Some(resource)
    }

    fn tool_resource(
        &mut self,
        uri: &str,
        variables: &[&str],
        name: &str,
        origin: &Origin,
    ) -> Option<Resource> {
        let Some(tool) = self.contracts.tools.iter().find(|tool| tool.name == name) else {
            // A named tool that is missing has been reported already.
            if !self
                .curation
                .tools
                .as_ref()
                .is_some_and(|tools| tools.contains_key(name))
            {
                let help = suggest(name, self.contracts.tools.iter().map(|tool| &*tool.name));
                self.diagnostics.error(
                    &origin.child("tool"),
                    format!("there is no tool `{name}`"),
                    help,
                );
            }
            return None;
        };
        if !tool.read_only {
            self.diagnostics.error(
                &origin.child("tool"),
                format!("`{name}` is not read-only"),
                "reading a resource must change nothing",
            );
        }
        let arguments = || tool.arguments().map(|input| &*input.name);
        for variable in variables
            .iter()
            .filter(|variable| arguments().all(|argument| argument != **variable))
        {
            self.diagnostics.error(
                &origin.child("uri"),
                format!("`{name}` has no argument `{variable}`"),
                suggest(variable, arguments()),
            );
        }
        for input in tool
            .arguments()
            .filter(|input| tool.requires(input) && !variables.contains(&&*input.name))
        {
            self.diagnostics.error(
                &origin.child("uri"),
                format!("`{name}` requires `{}`", input.name),
                format!("put {{{}}} in the URI", input.name),
            );
        }
        Some(
            Resource::tool(uri.to_owned(), name.to_owned(), name.to_owned())
                .description(tool.summary().to_owned()),
        )
    }

    fn prompt(&mut self, name: &str, rule: &PromptRule, origin: &Origin) -> Prompt {
        let mut prompt = Prompt::new(name.to_owned(), rule.text.clone());
        prompt.description = rule.description.clone().map(Into::into);
        for (name, argument) in &rule.arguments {
            let origin = origin.child("arguments").child(name);
            let mut input = match argument {
                PromptArgument::Schema(given) => self.local_input(name, given, &origin),
                PromptArgument::Description(text) => self.local_input(
                    name,
                    &InputSchema {
                        description: Some(text.clone()),
                        ..InputSchema::default()
                    },
                    &origin,
                ),
            };
            let schema = input.schema.get_mut();
            if schema.choices.iter().all(|choice| choice.is_string()) {
                schema.kind.get_or_insert(Type::String);
            }
            prompt.inputs.push(input);
        }
        if rule.text.trim().is_empty() {
            self.diagnostics.error(
                origin,
                "this prompt has no `text`",
                "write the message that it stands for",
            );
        }
        let names = Names {
            replies: rule
                .arguments
                .keys()
                .map(|name| (&**name, Vec::new()))
                .collect(),
            ..Names::default()
        };
        self.template(&rule.text, &names, false, &origin.child("text"));
        prompt
    }
}

fn media_type(path: &Path) -> &'static str {
    match &*path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
    {
        "md" | "markdown" => "text/markdown",
        "html" | "htm" => "text/html",
        "csv" => "text/csv",
        "json" => "application/json",
        "yaml" | "yml" => "application/yaml",
        "xml" => "application/xml",
        _ => "text/plain",
    }
}
