//! Marks the warnings that are only about operations which the server does not expose.

use std::collections::HashSet;

use openapi2mcp_contract::Schema;

use crate::diagnostic::{Concern, Diagnostics};
use crate::spec::model::{Api, Operation};

/// `wanted` has the positions of the operations that are used, or would be if they could.
pub(super) fn mark(api: &Api, wanted: &HashSet<usize>, diagnostics: &mut Diagnostics) {
    if diagnostics.findings.is_empty() || wanted.len() == api.operations.len() {
        return;
    }
    let reached = reached_schemas(api, wanted.iter().map(|&index| &api.operations[index]));
    let is_wanted = |concern: &Concern| match concern {
        Concern::Operation(index) => wanted.contains(index),
        Concern::Schema(name) => reached.contains(&**name),
    };
    for finding in &mut diagnostics.findings {
        // The loader knows no operations, so its warnings have only a place.
        if finding.concerns.is_empty() && !finding.diagnostic.is_error() {
            let mut operations = api.operations.iter();
            let holder = operations.position(|each| finding.diagnostic.is_inside(&each.origin));
            finding.concerns.extend(holder.map(Concern::Operation));
        }
        if !finding.concerns.is_empty() && !finding.concerns.iter().any(is_wanted) {
            finding.diagnostic.set_aside();
        }
    }
}

/// The names of the shared schemas that these operations refer to or are merged from.
fn reached_schemas<'a>(
    api: &'a Api,
    operations: impl Iterator<Item = &'a Operation>,
) -> HashSet<&'a str> {
    let mut pending: Vec<&Schema> = Vec::new();
    for operation in operations {
        let replies = operation.replies.iter().flat_map(|reply| &reply.contents);
        let contents = operation.body_contents().chain(replies);
        pending.extend(contents.map(|content| &content.schema));
        pending.extend(operation.parameters.iter().map(|each| &each.schema));
    }
    let mut reached = HashSet::new();
    while let Some(schema) = pending.pop() {
        pending.extend(schema.children());
        for name in schema.reference.iter().chain(&schema.notes.inherits) {
            if reached.insert(&**name) {
                pending.extend(api.schemas.get(name));
            }
        }
    }
    reached
}
