//! What a request that overwrites a resource needs, to be paired with its read.

use std::collections::{BTreeSet, HashSet};

use openapi2mcp_contract::template::{self, Part};
use openapi2mcp_contract::{Definitions, Method, Operation, Place, Schema};

use super::inline;
use crate::spec::model::{self, Api};

/// How many schemas of a body are searched for read-only properties.
const MAX_NODES: usize = 500;

pub(in crate::compile) fn overwrites(operation: &Operation) -> bool {
    matches!(operation.method, Method::Put | Method::Patch) && operation.body.is_some()
}

/// The same for two paths that differ only in the names of their variables.
pub(in crate::compile) fn resource_of(path: &str) -> String {
    let parts = template::parts(path).map(|part| match part {
        Part::Variable(_) => "{}",
        Part::Text(text) => text,
        Part::Unclosed => "{",
    });
    parts.collect()
}

/// The GET of the same path.
pub(super) fn read_of<'a>(api: &'a Api, write: &model::Operation) -> Option<&'a model::Operation> {
    let resource = resource_of(&write.path);
    let mut operations = api.operations.iter();
    operations.find(|read| read.method == Method::Get && resource_of(&read.path) == resource)
}

/// The names of the properties in a body that the API does not take.
pub(super) fn read_only_names(api: &Api, body: &Schema) -> Vec<String> {
    let (mut names, mut seen) = (BTreeSet::new(), HashSet::new());
    let mut pending = vec![body];
    while seen.len() < MAX_NODES
        && let Some(schema) = pending.pop()
    {
        let (schema, _) = api.resolve(schema);
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        for (name, property) in &schema.properties {
            if api.is_read_only(property) {
                names.insert(name.clone());
            } else if property.reference.is_some() || property.children().next().is_some() {
                pending.push(property);
            }
        }
        let unnamed = [&schema.items, &schema.additional_properties];
        pending.extend(
            unnamed
                .into_iter()
                .flatten()
                .map(|child| &**child)
                .chain(&schema.any_of),
        );
    }
    names.into_iter().collect()
}

/// Under `keep: all`, the stored value stands for whatever the model leaves out.
pub(super) fn make_members_optional(operation: &mut Operation, definitions: &Definitions) {
    for input in &mut operation.inputs {
        let is_constant = definitions.resolve(input.schema.get()).choices.len() == 1;
        match input.place {
            Place::Member if !is_constant => (input.required, input.default) = (false, None),
            Place::Body => {
                let mut schema = input.schema.get().clone();
                inline(&mut schema, definitions);
                schema.required.clear();
                input.schema = schema.into();
            }
            _ => {}
        }
    }
}
