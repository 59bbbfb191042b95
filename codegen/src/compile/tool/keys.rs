//! The mistakes that an entry of `tools` shows by itself. A new rule is one function.

use std::ops::RangeInclusive;

use openapi2mcp_contract::listing::MAX_DESCRIPTION;
use openapi2mcp_contract::naming;
use openapi2mcp_contract::size::MAX_RESULT_BYTES;
use openapi2mcp_contract::words::snake_case;

use crate::curation::ToolRule;
use crate::diagnostic::{Diagnostics, Origin};

/// Leaves room for the server's remarks, and stays within what hosts accept.
const MAX_BYTES: RangeInclusive<usize> = 200..=MAX_RESULT_BYTES;

pub(super) fn check(name: &str, rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    check_name(name, origin, diagnostics);
    check_work(rule, origin, diagnostics);
    check_task_keys(rule, origin, diagnostics);
    check_operation_keys(rule, origin, diagnostics);
    check_loose(rule, origin, diagnostics);
    check_description(rule, origin, diagnostics);
    check_effect(rule, origin, diagnostics);
    check_credentials_reason(rule, origin, diagnostics);
    check_select(rule, origin, diagnostics);
    check_max_bytes(rule, origin, diagnostics);
    check_headers(rule, origin, diagnostics);
}

/// Every host must accept the name, and the server's own tools keep theirs.
fn check_name(name: &str, origin: &Origin, diagnostics: &mut Diagnostics) {
    if !naming::is_tool_name(name) || naming::OWN_TOOLS.contains(&name) {
        let help = format!(
            "use up to 48 of a-z, 0-9 and `_`, such as `{}`, and none of the server's own names",
            snake_case(name)
        );
        diagnostics.error(origin, format!("`{name}` cannot name a tool"), help);
    }
}

/// A tool is one operation or a task.
fn check_work(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if rule.operation.is_some() == rule.is_task() {
        diagnostics.error(
            &origin.child("operation"),
            "a tool needs either `operation` or `steps`",
            "give it exactly one of them",
        );
    }
}

/// Only a task declares its own input and output.
fn check_task_keys(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if rule.is_task() {
        return;
    }
    if !rule.input.is_empty() {
        diagnostics.error(
            &origin.child("input"),
            "`input` belongs to a tool with `steps`",
            "use `arguments` to change an operation's own",
        );
    }
    if rule.output.is_some() {
        diagnostics.error(
            &origin.child("output"),
            "`output` belongs to a tool with `steps`",
            "use `result.select`, or make the operation a step",
        );
    }
}

/// In a task, these keys would not say which request they mean.
fn check_operation_keys(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if !rule.is_task() {
        return;
    }
    if rule.paginate.is_some() {
        diagnostics.error(
            &origin.child("paginate"),
            "`paginate` belongs to a tool with one `operation`",
            "move it to the step that reads the list",
        );
    }
    if rule.keep.is_some() {
        diagnostics.error(
            &origin.child("keep"),
            "`keep` belongs to a tool with one `operation`",
            "remove it: steps see replies whole, so pass on what is to be kept",
        );
    }
    if rule.media_type.is_some() {
        diagnostics.error(
            &origin.child("media_type"),
            "`media_type` belongs to a tool with one `operation`",
            "remove it",
        );
    }
}

/// A task's own input has no rules but the curation's.
fn check_loose(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    for (key, argument) in &rule.arguments {
        if argument.loose && rule.is_task() {
            diagnostics.error(
                &origin.child("arguments").child(key).child("loose"),
                "the spec has no rules for a task's own input",
                "put `loose: true` on the tool, where it holds for every step",
            );
        }
    }
}

/// The model needs a description, and the spec has none for a task.
fn check_description(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    let text = match &rule.description {
        Some(text) => text.trim(),
        None if rule.is_task() => "",
        None => return,
    };
    let origin = origin.child("description");
    if text.is_empty() {
        diagnostics.error(
            &origin,
            "this tool has no description",
            "tell the model what it does",
        );
    } else if text.len() > MAX_DESCRIPTION {
        diagnostics.error(
            &origin,
            "hosts cut a description this long",
            "keep it to 960 bytes",
        );
    }
}

/// A tool has one effect.
fn check_effect(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if rule.read_only == Some(true) && rule.destructive == Some(true) {
        diagnostics.error(
            &origin.child("destructive"),
            "a read-only tool is not destructive",
            "keep one of the two",
        );
    }
}

/// Whoever reviews the curation must learn why a guard is lifted.
fn check_credentials_reason(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Some(reason) = &rule.allow_credentials
        && reason.trim().is_empty()
    {
        diagnostics.error(
            &origin.child("allow_credentials"),
            "`allow_credentials` needs a reason",
            "say why this is safe",
        );
    }
}

/// To the runtime an empty `select` keeps everything, which its author cannot have meant.
fn check_select(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    let Some(paths) = &rule.result.select else {
        return;
    };
    if paths.is_empty() || paths.iter().any(|path| path.split('.').any(str::is_empty)) {
        diagnostics.error(
            &origin.child("result"),
            "`select` needs dotted paths",
            "list them, as in `[id, items.sku]`",
        );
    }
}

/// A cookie is a credential, and the headers of a task with an `output` have no reply to go with.
fn check_headers(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    for (index, name) in rule.result.headers.iter().enumerate() {
        let origin = origin.child("result").child("headers").child(index);
        let is_token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        if name.is_empty() || !name.chars().all(is_token) {
            let message = format!("`{name}` is no header's name");
            diagnostics.error(
                &origin,
                message,
                "give whole names, as in `[X-Total-Count]`",
            );
        } else if name.eq_ignore_ascii_case("set-cookie") {
            diagnostics.error(
                &origin,
                "a cookie never comes back",
                "remove it from `headers`",
            );
        } else if rule.output.is_some() {
            let message = "`headers` are those of the last reply, which `output` replaces";
            diagnostics.error(&origin, message, "remove one of the two");
        }
    }
}

/// A result must have room for something, and must fit a host.
fn check_max_bytes(rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Some(bytes) = rule.result.max_bytes
        && !MAX_BYTES.contains(&bytes)
    {
        diagnostics.error(
            &origin.child("result"),
            "`max_bytes` is out of range",
            "give a number from 200 to 40000",
        );
    }
}
