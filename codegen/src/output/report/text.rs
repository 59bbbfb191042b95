//! The report for a terminal. It ends with the summary, which is what stays on the screen.

use std::io::{self, Write};

use indexmap::IndexSet;
use openapi2mcp_contract::listing::{MAX_LISTED, shorten};
use serde_json::Value;

use super::offers::{self, Content};
use super::reply::{Reply, Withheld};
use super::summary::kind_word;
use super::tool::{Argument, StepReport, ToolReport};
use super::{Oversized, one_line, tools};
use crate::compiled::Compiled;

const WIDTH: usize = 88;

pub(super) fn write(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let mut oversized = Vec::new();
    let mut bytes = 0;
    for tool in tools(compiled) {
        write_tool(&tool, compiled.contracts.server.as_deref(), out)?;
        oversized.extend(Oversized::of(&tool));
        bytes += tool.size.total;
    }
    write_offers(compiled, out)?;
    write_skipped(compiled, out)?;
    for warning in &compiled.warnings {
        writeln!(out, "{warning}\n")?;
    }
    for Oversized { message, help, .. } in oversized {
        writeln!(out, "warning: {message}\nhelp: {help}\n")?;
    }
    writeln!(out, "{}", one_line(&compiled.title))?;
    write!(out, "{}", compiled.summary())?;
    let searched = if compiled.each_tool().count() > MAX_LISTED {
        "; by default these are searched, not listed"
    } else {
        ""
    };
    writeln!(
        out,
        "Listing   {bytes} bytes of names, descriptions and schemas{searched}"
    )
}

fn write_tool(
    tool: &ToolReport<'_>,
    usual_server: Option<&str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let folded = if tool.size.folded { ", folded" } else { "" };
    writeln!(
        out,
        "{} ({}, {} bytes{folded})",
        tool.name,
        tool.effect.word(),
        tool.size.total
    )?;
    let summary = tool.description.lines().next().unwrap_or_default();
    writeln!(out, "  {}", one_line(&shorten(summary, WIDTH + 10)))?;
    rows(out, "alias", tool.alias)?;
    rows(out, "takes", wrapped(tool.arguments.iter().map(argument)))?;
    let others = tool.other_arguments;
    rows(
        out,
        "also",
        others.map(|place| format!("any other argument, in the {place}")),
    )?;
    rows(
        out,
        "ids",
        wrapped(tool.ids_from.iter().map(|name| name.to_string())),
    )?;
    rows(out, "loose", wrapped(tool.loose.iter().cloned()))?;
    let dropped = tool.dropped.iter();
    rows(
        out,
        "drops",
        dropped.map(|input| format!("{}: {}", input.name, input.reason)),
    )?;
    rows(
        out,
        "scopes",
        wrapped(tool.scopes.iter().map(|scope| scope.to_string())),
    )?;
    rows(out, "asks", tool.confirm)?;
    let audited = tool.audit.iter().map(|name| name.to_string());
    rows(out, "audits", wrapped(audited))?;
    rows(out, "keeps", tool.keeps.as_deref())?;
    let adds = tool.adds.iter();
    rows(
        out,
        "adds",
        adds.map(|added| format!("{}: {}", added.what, added.from)),
    )?;
    if tool.steps.is_empty() {
        rows(out, "calls", tool.operations)?;
    }
    rows(out, "steps", tool.steps.iter().flat_map(step))?;
    let servers = tool.requests.iter().filter_map(|request| request.server);
    let servers: IndexSet<_> = servers.collect();
    if servers.iter().any(|&server| Some(server) != usual_server) {
        rows(out, "at", servers)?;
    }
    rows(out, "pages", tool.paging.as_ref())?;
    if tool.follow_redirects {
        rows(out, "follows", ["redirects to other origins"])?;
    }
    if let Some(reason) = tool.allow_credentials {
        rows(out, "exempt", [format!("handles credentials: {reason}")])?;
    }
    rows(out, "unwraps", tool.envelope)?;
    write_reply(&tool.reply, out)?;
    rows(out, "allows", wrapped(tool.allow.iter().cloned()))?;
    writeln!(out)
}

fn argument(argument: &Argument<'_>) -> String {
    let optional = if argument.required { "" } else { "?" };
    let mut text = format!("{}{optional}: {}", argument.name, argument.kind);
    if let Some(default) = argument.default {
        text += &format!(" = {default}");
    }
    text
}

fn step(step: &StepReport<'_>) -> Vec<String> {
    let arguments = step
        .arguments
        .iter()
        .map(|(name, template)| format!("{name}: {template}"));
    let mut details = wrapped(arguments);
    if let Some(list) = &step.for_each {
        details.push(format!("for each of {list}"));
    }
    if let Some(when) = step.when {
        details.push(format!("only if {when}"));
    }
    if let Some(question) = step.confirm {
        details.push(format!("asks {question}"));
    }
    if let Some(paging) = &step.paging {
        details.push(format!("pages {paging}"));
    }
    if !step.accept.is_empty() {
        details.push(format!("accepts {:?}", step.accept));
    }
    if step.read_only {
        details.push("only reads, as the curation says".to_owned());
    }
    if let Some(poll) = &step.poll {
        details.push(format!("repeats {poll}"));
    }
    if let Some(that) = step.require {
        details.push(format!("requires {that}"));
    }
    let mut lines = vec![format!("{} = {}", step.id, step.operation)];
    lines.extend(details.iter().map(|line| format!("  {line}")));
    lines
}

fn write_reply(reply: &Reply<'_>, out: &mut dyn Write) -> io::Result<()> {
    rows(out, "returns", returned(reply))?;
    let headers = reply.returns.headers.iter().map(|&name| name.to_owned());
    rows(out, "headers", wrapped(headers))?;
    for (label, masked) in [("masks", true), ("withholds", false)] {
        let fields = reply.withheld.iter().filter(|field| field.masked == masked);
        rows(out, label, fields.map(withheld))?;
    }
    if reply.returns.partly_searched {
        let note = "deeper fields are filtered by the same rules, but not shown";
        rows(out, "note", [note])?;
    }
    Ok(())
}

fn withheld(field: &Withheld<'_>) -> String {
    let Withheld { path, reason, .. } = field;
    if field.also.is_empty() {
        format!("{path}: {reason}")
    } else {
        format!("{path} (and elsewhere): {reason}")
    }
}

fn returned(reply: &Reply<'_>) -> Vec<String> {
    const NAMED: usize = 24;
    let returns = &reply.returns;
    let mut lines = match returns.output {
        Some(Value::Object(members)) => wrapped(
            members
                .iter()
                .map(|(name, template)| format!("{name}: {template}")),
        ),
        output => output.map(Value::to_string).into_iter().collect(),
    };
    let lead = std::iter::once("only ").chain(std::iter::repeat(""));
    lines.extend(wrapped(
        lead.zip(&returns.select)
            .map(|(lead, path)| format!("{lead}{path}")),
    ));
    if !lines.is_empty() {
        return lines;
    }
    let mut names: Vec<_> = returns
        .fields
        .keys()
        .filter(|path| !path.contains('.') && reply.comes_back(path))
        .cloned()
        .collect();
    if names.len() > NAMED {
        names.splice(NAMED.., ["and more".to_owned()]);
    }
    if returns.fields.is_empty() {
        names.push("no declared fields".to_owned());
    }
    wrapped(names.into_iter())
}

fn write_offers(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let (curated, about) = (
        compiled.contracts.instructions.as_deref(),
        offers::about(compiled),
    );
    if let Some(instructions) = curated.or(about.as_deref()) {
        writeln!(out, "Instructions")?;
        for line in instructions.lines() {
            writeln!(out, "  {}", one_line(line))?;
        }
        writeln!(out)?;
    }
    for resource in offers::resources(compiled) {
        writeln!(out, "Resource {}", one_line(resource.uri))?;
        match resource.content {
            Content::Tool { tool } => rows(out, "calls", [tool])?,
            Content::File { media_type, text } => {
                let content = format!("{} bytes of {media_type}", text.len());
                rows(out, "holds", [content])?;
            }
        }
        writeln!(out)?;
    }
    for prompt in offers::prompts(compiled) {
        writeln!(out, "Prompt {}", one_line(prompt.name))?;
        let arguments = prompt.arguments.iter().map(|&name| name.to_owned());
        rows(out, "takes", wrapped(arguments))?;
        rows(out, "says", prompt.text.lines())?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_skipped(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let mut skipped = Vec::from_iter(&compiled.skipped);
    skipped.sort_by_key(|skipped| skipped.kind);
    for group in skipped.chunk_by(|one, other| one.kind == other.kind) {
        writeln!(out, "Skipped as {}", kind_word(group[0].kind))?;
        for skipped in group {
            let mut line = format!("{}: {}", skipped.operation, skipped.reason);
            if let Some(rule) = &skipped.rule {
                line += &format!(" ({rule})");
            }
            writeln!(out, "  {}", one_line(&line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Writes lines in a column, with the label beside the first.
fn rows(
    out: &mut dyn Write,
    mut label: &str,
    lines: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<()> {
    for line in lines {
        writeln!(
            out,
            "  {:10}{}",
            std::mem::take(&mut label),
            one_line(line.as_ref())
        )?;
    }
    Ok(())
}

/// The items with commas between them, on as many lines as they need.
fn wrapped(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 3 <= WIDTH => *line += &format!(", {item}"),
            Some(line) => {
                line.push(',');
                lines.push(item);
            }
            None => lines.push(item),
        }
    }
    lines
}
