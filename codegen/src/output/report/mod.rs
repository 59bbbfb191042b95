//! What a server exposes, what it does not, and why: [`Compiled::write_report`] in full, and
//! [`Compiled::summary`] in a few lines.
//!
//! Every format shows the same tools. Text and JSON make one tool's at a time.

mod graph;
mod local_paths;
mod offers;
mod page;
pub(crate) mod reply;
mod requests;
pub(crate) mod summary;
mod text;
mod tool;

use std::io::{self, Write};

use openapi2mcp_contract::listing::SCHEMA_BUDGET;
use serde::Serialize;
use serde_json::{Value, json};

use crate::compiled::Compiled;
use crate::diagnostic::one_line;
use reply::Reply;
use tool::ToolReport;

const GENERATOR: &str = concat!("openapi2mcp ", env!("CARGO_PKG_VERSION"));

/// The forms of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFormat {
    Text,
    Json,
    /// One page that needs no other file and no network.
    Html,
}

impl Compiled {
    /// Writes each tool's contract, the operations that were skipped, and the warnings.
    ///
    /// # Errors
    ///
    /// Only those of `out`.
    pub fn write_report(&self, format: ReportFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            ReportFormat::Text => text::write(self, out),
            ReportFormat::Json => write_json(self, out),
            ReportFormat::Html => page::write(self, out),
        }
    }
}

/// A list's items stand on a line each, so that two reports diff well and `grep` finds a tool.
fn write_json(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let mut oversized = Vec::new();
    let (name, title) = (&compiled.contracts.name, &compiled.title);
    write!(
        out,
        "{{\"name\":{},\"title\":{},\n\"generator\":{},\n\"instructions\":{}",
        json!(name),
        json!(title),
        json!(GENERATOR),
        json!(compiled.contracts.instructions)
    )?;
    write!(out, ",\n\"about\":{}", json!(offers::about(compiled)))?;
    write_list(out, "sources", &compiled.sources)?;
    write_list(out, "servers", summary::servers(compiled))?;
    write_list(out, "variables", summary::variables(compiled))?;
    write_list(
        out,
        "tools",
        tools(compiled).inspect(|tool| oversized.extend(Oversized::of(tool))),
    )?;
    write_list(out, "resources", offers::resources(compiled))?;
    write_list(out, "prompts", offers::prompts(compiled))?;
    write_list(out, "skipped", &compiled.skipped)?;
    write_list(out, "warnings", warnings(compiled, &oversized)?)?;
    writeln!(out, "}}")
}

fn warnings(compiled: &Compiled, oversized: &[Oversized]) -> serde_json::Result<Vec<Value>> {
    let of_files = compiled.warnings.iter().map(serde_json::to_value);
    let of_tools = oversized.iter().map(serde_json::to_value);
    of_files.chain(of_tools).collect()
}

fn write_list(
    out: &mut dyn Write,
    key: &str,
    items: impl IntoIterator<Item: Serialize>,
) -> io::Result<()> {
    write!(out, ",\n\"{key}\":[")?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    write!(out, "\n]")
}

fn tools(compiled: &Compiled) -> impl Iterator<Item = ToolReport<'_>> {
    compiled
        .each_tool()
        .map(|(api, tool)| ToolReport::new(api, tool, Reply::new(api, tool)))
}

/// The warning for a tool whose schema does not fit even when folded.
#[derive(Serialize)]
struct Oversized {
    tool: String,
    severity: &'static str,
    message: String,
    help: &'static str,
}

impl Oversized {
    fn of(tool: &ToolReport<'_>) -> Option<Self> {
        let (name, bytes) = (tool.name, tool.size.input_schema);
        if bytes <= SCHEMA_BUDGET {
            return None;
        }
        let message = format!(
            "the arguments of `{name}` take {bytes} bytes, and some hosts cut a schema at {SCHEMA_BUDGET}"
        );
        Some(Self {
            tool: name.to_owned(),
            severity: "warning",
            message,
            help: "name the tool under `tools` in the curation, and hide the arguments that it does not need",
        })
    }
}

/// Such as `1 tool` or `3 tools`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
