//! The report for a terminal. It ends with the summary, which is what stays on the screen.

use std::io::{self, Write};

use openapi2mcp_contract::listing::{MAX_LISTED, shorten};
use serde_json::Value;

use super::reply::Reply;
use super::summary::kind_word;
use super::tool::{Argument, StepEntry, ToolEntry};
use super::{Oversized, entries, one_line};
use crate::compiled::Compiled;

const WIDTH: usize = 88;

pub(super) fn write(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let mut oversized = Vec::new();
    let mut bytes = 0;
    for entry in entries(compiled) {
        write_tool(&entry, out)?;
        oversized.extend(Oversized::of(&entry));
        bytes += entry.size.total;
    }
    write_skipped(compiled, out)?;
    for warning in &compiled.warnings {
        writeln!(out, "{warning}\n")?;
    }
    for Oversized { message, help, .. } in oversized {
        writeln!(out, "warning: {message}\nhelp: {help}\n")?;
    }
    writeln!(out, "{}", one_line(&compiled.title))?;
    write!(out, "{}", compiled.summary())?;
    let searched = if compiled.contracts.tools.len() > MAX_LISTED {
        "; by default these are searched, not listed"
    } else {
        ""
    };
    writeln!(
        out,
        "Listing   {bytes} bytes of names, descriptions and schemas{searched}"
    )
}

fn write_tool(entry: &ToolEntry<'_>, out: &mut dyn Write) -> io::Result<()> {
    let folded = if entry.size.folded { ", folded" } else { "" };
    writeln!(
        out,
        "{} ({}, {} bytes{folded})",
        entry.name, entry.effect, entry.size.total
    )?;
    let summary = entry.description.lines().next().unwrap_or_default();
    writeln!(out, "  {}", one_line(&shorten(summary, WIDTH + 10)))?;
    rows(out, "takes", wrapped(entry.arguments.iter().map(argument)))?;
    rows(
        out,
        "drops",
        entry
            .dropped
            .iter()
            .map(|input| format!("{}: {}", input.name, input.reason)),
    )?;
    rows(
        out,
        "scopes",
        wrapped(entry.scopes.iter().map(|scope| scope.to_string())),
    )?;
    rows(out, "asks", entry.confirm)?;
    rows(
        out,
        "adds",
        entry
            .adds
            .iter()
            .map(|added| format!("{}: {}", added.what, added.from)),
    )?;
    if entry.steps.is_empty() {
        rows(out, "calls", entry.operations)?;
    }
    rows(out, "steps", entry.steps.iter().flat_map(step))?;
    rows(out, "pages", entry.paging.as_ref())?;
    rows(
        out,
        "follows",
        entry
            .follow_redirects
            .then_some("redirects to other origins"),
    )?;
    rows(
        out,
        "exempt",
        entry
            .allow_credentials
            .map(|reason| format!("handles credentials: {reason}")),
    )?;
    write_reply(&entry.reply, out)?;
    rows(out, "allows", wrapped(entry.allow.iter().cloned()))?;
    writeln!(out)
}

fn argument(argument: &Argument<'_>) -> String {
    let optional = if argument.required { "" } else { "?" };
    let default = argument
        .default
        .map_or(String::new(), |value| format!(" = {value}"));
    format!("{}{optional}: {}{default}", argument.name, argument.kind)
}

fn step(step: &StepEntry<'_>) -> Vec<String> {
    let arguments = step
        .arguments
        .iter()
        .map(|(name, template)| format!("{name}: {template}"));
    let poll = step.poll.iter().map(|poll| format!("repeats {poll}"));
    let require = step.require.map(|that| format!("requires {that}"));
    let details = wrapped(arguments)
        .into_iter()
        .chain(poll)
        .chain(require)
        .map(|line| format!("  {line}"));
    [format!("{} = {}", step.id, step.operation)]
        .into_iter()
        .chain(details)
        .collect()
}

fn write_reply(reply: &Reply<'_>, out: &mut dyn Write) -> io::Result<()> {
    rows(out, "returns", returned(reply))?;
    for (label, masked) in [("masks", true), ("withholds", false)] {
        let fields = reply.withheld.iter().filter(|field| field.masked == masked);
        rows(
            out,
            label,
            fields.map(|field| {
                let elsewhere = if field.also.is_empty() {
                    ""
                } else {
                    " (and elsewhere)"
                };
                format!("{}{elsewhere}: {}", field.path, field.reason)
            }),
        )?;
    }
    let note = "deeper fields are filtered by the same rules, but not shown";
    rows(out, "note", reply.returns.partly_searched.then_some(note))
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
    let is_gone = |path: &String| {
        returns.left_out.contains(path)
            || reply
                .withheld
                .iter()
                .any(|field| !field.masked && field.path == *path)
    };
    let mut names: Vec<_> = returns
        .fields
        .keys()
        .filter(|path| !path.contains('.') && !is_gone(path))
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

fn write_skipped(compiled: &Compiled, out: &mut dyn Write) -> io::Result<()> {
    let mut skipped = Vec::from_iter(&compiled.skipped);
    skipped.sort_by_key(|skipped| skipped.kind);
    for group in skipped.chunk_by(|one, other| one.kind == other.kind) {
        writeln!(out, "Skipped as {}", kind_word(group[0].kind))?;
        for skipped in group {
            writeln!(
                out,
                "  {}: {}",
                one_line(&skipped.operation),
                one_line(&skipped.reason)
            )?;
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
