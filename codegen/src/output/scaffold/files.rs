//! [`all`] the files of a crate, in memory.

use std::collections::BTreeSet;
use std::path::Path;

use openapi2mcp_contract::{Contracts, Tool, naming};
use openapi2mcp_templates::crate_files::{Crate, ToolRow};
use proc_macro2::Literal;
use toml::Table;

use super::dependency::{CODEGEN, RUNTIME, Runtime};
use super::disk::Files;
use super::{Choices, Destination, paths, user_file, vendor};
use crate::Error;
use crate::compiled::Compiled;
use crate::output::emit;
use crate::output::lock::{self, Lock, Provenance};
use crate::output::mark;

const MAX_README_TOOLS: usize = 100;

/// Which parts a crate has. A part that the user's files still need stays until they do not.
pub(super) struct Layout {
    pub runtime: Runtime,
    pub build_rs: bool,
    vendor: bool,
    tools: bool,
}

impl Layout {
    pub fn choose(folder: &Path, manifest: Option<&Table>, choices: &Choices) -> Self {
        let current = manifest.and_then(|manifest| Runtime::of(manifest, folder));
        let runtime = choices
            .runtime
            .clone()
            .or(current.clone())
            .unwrap_or(Runtime::Vendor);
        let build_rs = choices.build_rs || manifest.is_some_and(has_builder);
        Self {
            vendor: runtime == Runtime::Vendor || current == Some(Runtime::Vendor),
            tools: !build_rs
                || user_file(folder, "src/main.rs").is_some_and(|main| main.contains("mod tools;")),
            runtime,
            build_rs,
        }
    }
}

pub(super) fn has_builder(manifest: &Table) -> bool {
    manifest
        .get("build-dependencies")
        .is_some_and(|table| table.get(CODEGEN).is_some())
}

pub(super) fn all(
    destination: &Destination,
    compiled: &Compiled,
    lock: &Lock,
) -> Result<Files, Error> {
    let layout = &destination.layout;
    let texts = describe(destination, compiled, &lock.provenance).render();
    let texts = texts.map_err(|error| {
        Error::at(
            "",
            format!("a template failed: {error}"),
            "report this as a bug",
        )
    })?;
    let mut generated = vec![
        (lock::FILE.to_owned(), lock.text().into_bytes()),
        ("README.md".to_owned(), texts.readme.into_bytes()),
    ];
    if layout.tools {
        generated.extend(
            emit::modules(compiled)
                .into_iter()
                .map(|(name, text)| (format!("src/tools/{name}"), text.into_bytes())),
        );
    }
    if layout.vendor {
        generated.extend(vendor::files(layout.build_rs));
    }
    let mut files = Files::default();
    for (name, mut content) in generated {
        if let Ok(text) = str::from_utf8(&content)
            && let Some(marked) = mark::marked(&name, text)
        {
            content = marked.into_bytes();
        }
        files.generated.insert(name, content);
    }
    for (name, text) in texts.users {
        files.users.insert(name.to_owned(), text);
    }
    Ok(files)
}

fn describe(destination: &Destination, compiled: &Compiled, provenance: &Provenance) -> Crate {
    let (layout, contracts) = (&destination.layout, &compiled.contracts);
    let tools = compiled
        .each_tool()
        .take(MAX_README_TOOLS)
        .map(|(_, tool)| tool_row(tool));
    Crate {
        package: destination.package.clone(),
        title: emit::code(&compiled.title),
        prefix: naming::variable(&contracts.name, "MCP"),
        has_url: contracts.server.is_some(),
        variables: variables(compiled).into_iter().collect(),
        tools: tools.collect(),
        tool_count: compiled.each_tool().count(),
        runtime: layout.runtime.line(RUNTIME),
        codegen: layout.runtime.line(CODEGEN),
        builder: layout.build_rs.then(|| builder_calls(provenance)),
        vendor: layout.vendor,
        is_member: paths::is_workspace_member(&destination.folder),
        command: command(provenance),
        rust_version: env!("CARGO_PKG_RUST_VERSION"),
    }
}

fn tool_row(tool: &Tool) -> ToolRow {
    let routes = tool
        .operations()
        .map(|operation| emit::code(&operation.route()));
    ToolRow {
        name: tool.name.to_string(),
        effect: tool.effect().word(),
        // A bar would end the table's cell.
        requests: routes.map(|route| route.replace('|', "\\|")).collect(),
    }
}

/// Every variable that the contracts read.
pub(super) fn variables(compiled: &Compiled) -> BTreeSet<String> {
    compiled
        .each_api()
        .flat_map(|api| variables_of(&api.contracts))
        .collect()
}

fn variables_of(contracts: &Contracts) -> BTreeSet<String> {
    let mut variables = BTreeSet::new();
    for credential in &contracts.credentials {
        variables.extend(credential.variables());
        variables.extend(credential.login_variables());
    }
    for (_, variable) in contracts.variables() {
        variables.insert(variable.to_owned());
    }
    variables
}

/// The calls of a `build.rs` that reads what this run read, such as `new("spec.yaml")`.
pub(super) fn builder_calls(provenance: &Provenance) -> Vec<String> {
    let Provenance {
        spec,
        curation,
        name,
        max_spec_size,
        max_spec_depth,
        ..
    } = provenance;
    let mut calls = vec![format!("new({})", Literal::string(spec))];
    if let Some(path) = curation {
        calls.push(format!("curation({})", Literal::string(path)));
    }
    if let Some(name) = name {
        calls.push(format!("name({})", Literal::string(name)));
    }
    if let Some(bytes) = max_spec_size {
        calls.push(format!("max_spec_size({bytes})"));
    }
    if let Some(levels) = max_spec_depth {
        calls.push(format!("max_spec_depth({levels})"));
    }
    calls
}

/// The shell command that repeats this run from inside the crate.
pub(super) fn command(provenance: &Provenance) -> String {
    let Provenance {
        spec,
        curation,
        name,
        allow_remote_refs,
        max_spec_size,
        max_spec_depth,
        default_name: _,
    } = provenance;
    let mut command = format!("openapi2mcp generate {}", shell_word(spec));
    if let Some(path) = curation {
        command += &format!(" --curation {}", shell_word(path));
    }
    if let Some(name) = name {
        command += &format!(" --name {}", shell_word(name));
    }
    if allow_remote_refs.is_some() {
        command += " --allow-remote-refs";
    }
    if let Some(bytes) = max_spec_size {
        command += &format!(" --max-spec-size {bytes}");
    }
    if let Some(levels) = max_spec_depth {
        command += &format!(" --max-spec-depth {levels}");
    }
    command + " --out ."
}

fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "./-_:".contains(c))
    {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
