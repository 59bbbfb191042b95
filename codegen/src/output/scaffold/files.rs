//! [`all`] the files of a crate, in memory.

use std::collections::BTreeSet;
use std::path::Path;

use openapi2mcp_contract::Contracts;
use openapi2mcp_contract::naming;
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
    let generated = generated.into_iter().map(|(name, content)| {
        let marked = str::from_utf8(&content)
            .ok()
            .and_then(|text| mark::marked(&name, text));
        (name, marked.map_or(content, String::into_bytes))
    });
    let users = texts
        .users
        .into_iter()
        .map(|(name, text)| (name.to_owned(), text));
    Ok(Files {
        generated: generated.collect(),
        users: users.collect(),
    })
}

fn describe(destination: &Destination, compiled: &Compiled, provenance: &Provenance) -> Crate {
    let (layout, contracts) = (&destination.layout, &compiled.contracts);
    let cell = |text: &str| emit::code(text).replace('|', "\\|");
    let tools = contracts
        .tools
        .iter()
        .take(MAX_README_TOOLS)
        .map(|tool| ToolRow {
            name: tool.name.to_string(),
            effect: tool.effect().word(),
            requests: tool
                .operations()
                .map(|operation| cell(&operation.route()))
                .collect(),
        });
    Crate {
        package: destination.package.clone(),
        title: emit::code(&compiled.title),
        prefix: naming::variable(&contracts.name, "MCP"),
        has_url: contracts.server.is_some(),
        variables: variables(contracts).into_iter().collect(),
        tools: tools.collect(),
        tool_count: contracts.tools.len(),
        runtime: layout.runtime.line(RUNTIME),
        codegen: layout.runtime.line(CODEGEN),
        builder: layout.build_rs.then(|| builder_calls(provenance)),
        vendor: layout.vendor,
        is_member: paths::is_workspace_member(&destination.folder),
        command: command(provenance),
        rust_version: env!("CARGO_PKG_RUST_VERSION"),
    }
}

/// Every variable that the contracts read.
pub(super) fn variables(contracts: &Contracts) -> BTreeSet<String> {
    let credentials = contracts
        .credentials
        .iter()
        .flat_map(|credential| credential.variables());
    credentials
        .chain(
            contracts
                .variables()
                .map(|(_, variable)| variable.to_owned()),
        )
        .collect()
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
    let arguments = [
        ("new", Some(Literal::string(spec))),
        ("curation", curation.as_deref().map(Literal::string)),
        ("name", name.as_deref().map(Literal::string)),
        ("max_spec_size", max_spec_size.map(Literal::u64_unsuffixed)),
        (
            "max_spec_depth",
            max_spec_depth.map(Literal::usize_unsuffixed),
        ),
    ];
    let calls = arguments
        .into_iter()
        .filter_map(|(method, argument)| Some((method, argument?)));
    calls
        .map(|(method, argument)| format!("{method}({argument})"))
        .collect()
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
    let quoted = |word: &str| {
        let is_plain = word
            .chars()
            .all(|c| c.is_alphanumeric() || "./-_:".contains(c));
        if is_plain {
            word.to_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    let flags = [
        curation
            .as_ref()
            .map(|path| format!(" --curation {}", quoted(path))),
        name.as_ref()
            .map(|name| format!(" --name {}", quoted(name))),
        allow_remote_refs.map(|_| " --allow-remote-refs".to_owned()),
        max_spec_size.map(|bytes| format!(" --max-spec-size {bytes}")),
        max_spec_depth.map(|levels| format!(" --max-spec-depth {levels}")),
    ];
    format!(
        "openapi2mcp generate {}{} --out .",
        quoted(spec),
        flags.into_iter().flatten().collect::<String>()
    )
}
