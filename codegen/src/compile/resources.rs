//! The curation's resources: a read-only tool's result or a file, under a URI.

use std::path::Path;

use openapi2mcp_contract::template::{self, Part, Variable};
use openapi2mcp_contract::{Resource, Tool};

use super::suggest::suggest;
use crate::curation::{Curation, ResourceRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::load::Loader;

pub(super) fn build(
    curation: &Curation,
    tools: &[&Tool],
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Vec<Resource> {
    let mut resources = Vec::new();
    for (index, rule) in curation.resources.iter().enumerate() {
        let origin = curation.origin.child("resources").child(index);
        check_uri(&rule.uri, &resources, &origin.child("uri"), diagnostics);
        let Some(mut resource) = backed(rule, &origin, curation, tools, loader, diagnostics) else {
            continue;
        };
        if let Some(name) = &rule.name {
            resource.name = name.clone().into();
        }
        if let Some(description) = &rule.description {
            resource.description = Some(description.clone().into());
        }
        resources.push(resource);
    }
    resources
}

fn check_uri(uri: &str, earlier: &[Resource], origin: &Origin, diagnostics: &mut Diagnostics) {
    if is_unclosed(uri) || url::Url::parse(&uri.replace(['{', '}', '+'], "")).is_err() {
        diagnostics.error(
            origin,
            "this resource needs a URI",
            "write one such as shop://orders/{id}",
        );
    } else if earlier.iter().any(|other| other.uri == uri) {
        diagnostics.error(
            origin,
            format!("two resources have the URI {uri}"),
            "change one",
        );
    }
}

fn is_unclosed(uri: &str) -> bool {
    template::parts(uri).any(|part| part == Part::Unclosed)
}

/// A broken template has none.
fn variables(uri: &str) -> Vec<&str> {
    if is_unclosed(uri) {
        return Vec::new();
    }
    template::variables(uri).map(Variable::name).collect()
}

/// The resource as its tool or its file describes it.
fn backed(
    rule: &ResourceRule,
    origin: &Origin,
    curation: &Curation,
    tools: &[&Tool],
    loader: &mut Loader,
    diagnostics: &mut Diagnostics,
) -> Option<Resource> {
    let uri = rule.uri.clone();
    match (&rule.tool, &rule.file) {
        (Some(name), None) => {
            let tool = find_tool(name, &origin.child("tool"), curation, tools, diagnostics)?;
            check_variables(&uri, tool, &origin.child("uri"), diagnostics);
            Some(
                Resource::tool(uri, name.clone(), name.clone())
                    .description(tool.summary().to_owned()),
            )
        }
        (None, Some(file)) if variables(&uri).is_empty() => {
            let path = curation.folder.join(file);
            let text = loader.text(&path, &origin.child("file"), diagnostics)?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Some(Resource::file(
                uri,
                name.into_owned(),
                media_type(&path),
                text,
            ))
        }
        _ => {
            diagnostics.error(
                origin,
                "a resource needs either a `tool`, or a `file` and a URI with no `{ }`",
                "give it one of them",
            );
            None
        }
    }
}

fn find_tool<'t>(
    name: &str,
    origin: &Origin,
    curation: &Curation,
    tools: &[&'t Tool],
    diagnostics: &mut Diagnostics,
) -> Option<&'t Tool> {
    let Some(&tool) = tools.iter().find(|tool| tool.is_named(name)) else {
        // A named tool that is missing has been reported already.
        if !curation.names_tool(name) {
            let help = suggest(name, tools.iter().map(|tool| &*tool.name));
            diagnostics.error(origin, format!("there is no tool `{name}`"), help);
        }
        return None;
    };
    if !tool.read_only {
        diagnostics.error(
            origin,
            format!("`{name}` is not read-only"),
            "reading a resource must change nothing; if it does not, add `read_only: true` to the tool",
        );
    }
    Some(tool)
}

/// Each variable is an argument of the tool, and each required argument is a variable.
fn check_variables(uri: &str, tool: &Tool, origin: &Origin, diagnostics: &mut Diagnostics) {
    let variables = variables(uri);
    let arguments: Vec<&str> = tool.arguments().map(|input| &*input.name).collect();
    for variable in &variables {
        if !tool
            .inputs()
            .iter()
            .any(|input| input.is_argument() && input.is_named(variable))
        {
            diagnostics.error(
                origin,
                format!("`{}` has no argument `{variable}`", tool.name),
                suggest(variable, arguments.iter().copied()),
            );
        }
    }
    for input in tool.arguments() {
        if tool.requires(input) && !variables.iter().any(|name| input.is_named(name)) {
            diagnostics.error(
                origin,
                format!("`{}` requires `{}`", tool.name, input.name),
                format!("put {{{}}} in the URI", input.name),
            );
        }
    }
}

fn media_type(path: &Path) -> &'static str {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    match &*extension.to_ascii_lowercase() {
        "md" | "markdown" => "text/markdown",
        "html" | "htm" => "text/html",
        "csv" => "text/csv",
        "json" => "application/json",
        "yaml" | "yml" => "application/yaml",
        "xml" => "application/xml",
        _ => "text/plain",
    }
}
