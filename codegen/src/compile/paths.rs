//! Checks the dotted paths that a curation reads from replies: each must be declared, as far as
//! the spec declares the reply, and one that is shown must not be withheld.

use std::collections::HashMap;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Contracts, Field, Policy, Tool, Verdict};

use super::choices;
use super::suggest::suggest;
use crate::compiled::{ReplyObjects, fields_of};
use crate::diagnostic::{Diagnostics, Origin};

/// A dotted path into a reply, as the curation wrote it.
pub(super) struct ReplyPath {
    /// The objects that the reply may be.
    pub roots: Vec<String>,
    pub path: String,
    pub exposure: Exposure,
    /// A text that it is compared with. Only that is checked then.
    pub compared: Option<String>,
    pub origin: Origin,
}

/// Where a value goes once it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exposure {
    /// To the model or the person.
    Shown,
    /// Only into a condition or another request.
    Internal,
    /// Into a request to another API than the one that gave it.
    Sent,
}

/// Why a path cannot be read.
pub(super) struct BadPath {
    pub message: String,
    pub help: String,
}

/// `reads` holds the paths by the name of their tool.
pub(super) fn check_reads(
    reads: &HashMap<&str, Vec<ReplyPath>>,
    contracts: &Contracts,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) {
    for (&name, reads) in reads {
        let Some(tool) = contracts.tools.iter().find(|tool| tool.name == name) else {
            continue;
        };
        let policy = contracts.policy(tool);
        for read in reads {
            if let Some(text) = &read.compared {
                choices::check_reply(read, text, replies, diagnostics);
                continue;
            }
            let policy = match read.exposure {
                Exposure::Shown | Exposure::Sent => Some(&policy),
                Exposure::Internal => None,
            };
            let Err(mut bad) = check(&read.path, &read.roots, tool, replies, policy) else {
                continue;
            };
            if read.exposure == Exposure::Sent
                && check(&read.path, &read.roots, tool, replies, None).is_ok()
            {
                bad.message += ", so it does not pass to another API";
            }
            diagnostics.error(&read.origin, bad.message, bad.help);
        }
    }
}

/// Follows a path from the objects `roots`. With a `policy`, no step of it may be withheld.
pub(super) fn check(
    path: &str,
    roots: &[String],
    tool: &Tool,
    replies: &ReplyObjects,
    policy: Option<&Policy<'_>>,
) -> Result<(), BadPath> {
    let mut objects: Vec<&str> = roots.iter().map(String::as_str).collect();
    let mut parents = Vec::new();
    let mut rest = path;
    while !rest.is_empty() {
        let fields = fields_of(replies, &objects);
        let name = first_step(rest, fields.keys().copied());
        rest = rest[name.len()..].trim_start_matches('.');
        let declared = fields.keys().find(|own| glob_matches(name, own));
        let (kind, holds) = match fields.get(declared.unwrap_or(&"*")) {
            Some((field, holds)) => (field.kind, holds.clone()),
            None if !fields.is_empty() => {
                return Err(undeclared(
                    name,
                    path,
                    &parents,
                    tool,
                    fields.keys().copied(),
                ));
            }
            None if rest.is_empty() => (Kind::Text, Vec::new()),
            None => (Kind::Object, Vec::new()),
        };
        if let Some(policy) = policy {
            let holders = policy.shapes(objects.iter().copied());
            let field = Field {
                name,
                kind,
                parents: &parents,
                holders: &holders,
            };
            if let Verdict::Withhold(reason) = policy.decide(&field) {
                return Err(BadPath {
                    message: format!("`{path}` is withheld: {reason}"),
                    help: format!(
                        "leave it out, or add `{name}` to `allow` if the model may see it"
                    ),
                });
            }
        }
        if name.contains('*') {
            break;
        }
        objects = holds;
        parents.push(name);
    }
    Ok(())
}

/// A field's name may hold dots itself, so the longest declared one that fits comes first.
fn first_step<'a>(path: &'a str, declared: impl Iterator<Item = &'a str>) -> &'a str {
    let fitting = declared.filter(|name| *name == path || below(path, name).is_some());
    fitting
        .max_by_key(|name| name.len())
        .unwrap_or(first_key(path))
}

fn undeclared<'a>(
    name: &str,
    path: &str,
    parents: &[&str],
    tool: &Tool,
    declared: impl Iterator<Item = &'a str>,
) -> BadPath {
    let place = match tool.items_path() {
        Some(items) if parents == [items] => format!(" in an item of `{items}`"),
        _ => String::new(),
    };
    let need = if path == name {
        String::new()
    } else {
        format!(", which `{path}` needs")
    };
    BadPath {
        message: format!("the spec declares no field `{name}`{place}{need}"),
        help: format!(
            "{} (an overlay can add what the spec leaves out)",
            suggest(name, declared)
        ),
    }
}

pub(super) fn first_key(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

/// What follows `parent` in a path that goes through it.
pub(super) fn below<'p>(path: &'p str, parent: &str) -> Option<&'p str> {
    path.strip_prefix(parent)?.strip_prefix('.')
}

/// A paged tool's paths start at an item. This gives one from the root of the reply.
pub(super) fn from_root(path: &str, tool: &Tool) -> String {
    let of_step = tool.steps().last().and_then(|last| last.paging.as_ref());
    let of_result = match (of_step, tool.output()) {
        (Some(paging), None) => paging.items.as_deref(),
        _ => tool.items_path(),
    };
    match of_result {
        Some(items) => format!("{items}.{path}"),
        None => path.to_owned(),
    }
}
