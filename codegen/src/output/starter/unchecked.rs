//! The tools whose replies the spec says too little about for the generator to judge them.

use openapi2mcp_contract::Verdict;

use crate::compiled::Compiled;

/// How many fields of a reply are looked at.
const MAX_FIELDS: usize = 500;
const WIDTH: usize = 110;

/// Lines that name each tool which reads and has such a reply. Only the filter's guesses stand
/// between these replies and the model.
pub(super) fn lines(compiled: &Compiled) -> Vec<String> {
    let (mut undeclared, mut free_form) = (Vec::new(), Vec::new());
    for tool in compiled
        .contracts
        .tools
        .iter()
        .filter(|tool| tool.read_only)
    {
        let (fields, _) = compiled.reply_fields(tool, MAX_FIELDS);
        let mut shown = fields
            .iter()
            .filter(|field| matches!(field.verdict, Verdict::Keep | Verdict::Allow));
        if fields.is_empty() {
            undeclared.push(&*tool.name);
        } else if shown.any(|field| field.is_free_form) {
            free_form.push(&*tool.name);
        }
    }
    let mut lines = wrapped("Undeclared:", &undeclared);
    lines.extend(wrapped("Partly free-form:", &free_form));
    lines
}

fn wrapped(label: &str, names: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    if names.is_empty() {
        return lines;
    }
    let mut line = format!("* {label}");
    for (number, name) in (1..).zip(names) {
        if line.len() + name.len() > WIDTH {
            lines.push(std::mem::replace(&mut line, "*  ".to_owned()));
        }
        let comma = if number < names.len() { "," } else { "" };
        line += &format!(" {name}{comma}");
    }
    lines.push(line);
    lines
}
