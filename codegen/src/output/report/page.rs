//! The data of the HTML report. `templates/report/data.js` gives its types to the script.
//!
//! It is the JSON report, but for two things: fields are in graphs, which need not be abridged,
//! and files go by short names.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use super::graph::{Graph, Object};
use super::local_paths::ShortNames;
use super::offers::{self, PromptReport, ResourceReport};
use super::reply::Reply;
use super::summary::{self, Variable};
use super::tool::ToolReport;
use super::{GENERATOR, Oversized, warnings};
use crate::compiled::Compiled;

#[derive(Serialize)]
struct Page<'a> {
    name: &'a str,
    title: &'a str,
    generator: &'a str,
    instructions: Option<&'a str>,
    about: Option<String>,
    servers: IndexSet<&'a str>,
    variables: Vec<Variable>,
    tools: Vec<PageTool<'a>>,
    argument_objects: Vec<Object<'a>>,
    reply_objects: Vec<Object<'a>>,
    resources: Vec<ResourceReport<'a>>,
    prompts: Vec<PromptReport<'a>>,
    sources: Value,
    skipped: Value,
    warnings: Value,
}

#[derive(Serialize)]
struct PageTool<'a> {
    #[serde(flatten)]
    report: ToolReport<'a>,
    argument_root: usize,
    reply_root: usize,
}

pub(super) fn write(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let (arguments, replies) = (Graph::of_arguments(compiled), Graph::of_replies(compiled));
    let mut tools = Vec::new();
    let mut oversized = Vec::new();
    for (index, (api, tool)) in compiled.each_tool().enumerate() {
        let report = ToolReport::new(api, tool, Reply::without_fields(api, tool));
        oversized.extend(Oversized::of(&report));
        tools.push(PageTool {
            report,
            argument_root: arguments.roots[index],
            reply_root: replies.roots[index],
        });
    }
    let mut page = Page {
        name: &compiled.contracts.name,
        title: &compiled.title,
        generator: GENERATOR,
        instructions: compiled.contracts.instructions.as_deref(),
        about: offers::about(compiled),
        servers: summary::servers(compiled),
        variables: summary::variables(compiled),
        tools,
        argument_objects: arguments.objects,
        reply_objects: replies.objects,
        resources: offers::resources(compiled),
        prompts: offers::prompts(compiled),
        sources: serde_json::to_value(&compiled.sources)?,
        skipped: serde_json::to_value(&compiled.skipped)?,
        warnings: warnings(compiled, &oversized)?.into(),
    };
    let names = ShortNames::of(compiled.sources.iter().map(|source| &*source.file));
    for part in [&mut page.sources, &mut page.skipped, &mut page.warnings] {
        names.apply(part);
    }
    openapi2mcp_templates::report::write_page(&serde_json::to_vec(&page)?, out)
}
