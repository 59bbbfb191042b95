//! The last pass over the lowered schemas, for what must wait until every merge is done: [`finish`].

use std::mem::take;

use indexmap::IndexMap;
use openapi2mcp_contract::{Schema, Type};

use super::values;
use crate::spec::model::Operation;

type Shared = IndexMap<String, Schema>;

/// `broken` has the place and the fault of each schema that stands for a broken reference.
pub(super) fn finish(
    schemas: &mut Shared,
    broken: &[(usize, String)],
    operations: &mut [Operation],
) {
    if !broken.is_empty() {
        mark_unsupported(schemas, broken, operations);
    }
    cut_loops(schemas);
    let inline = operations.iter_mut().flat_map(|operation| {
        let bodies = operation
            .body
            .iter_mut()
            .flat_map(|body| &mut body.contents);
        let replies = operation
            .replies
            .iter_mut()
            .flat_map(|reply| &mut reply.contents);
        let parameters = operation
            .parameters
            .iter_mut()
            .map(|parameter| &mut parameter.schema);
        bodies
            .chain(replies)
            .map(|content| &mut content.schema)
            .chain(parameters)
    });
    for schema in schemas.values_mut().chain(inline) {
        mend(schema, None);
    }
}

/// Marks each operation whose request reaches a broken reference.
fn mark_unsupported(schemas: &Shared, broken: &[(usize, String)], operations: &mut [Operation]) {
    let mut users = vec![Vec::new(); schemas.len()];
    for (user, schema) in schemas.values().enumerate() {
        for target in needed(schema, schemas) {
            users[target].push(user);
        }
    }
    let mut faults = vec![None; schemas.len()];
    let mut pending: Vec<_> = broken.iter().map(|(index, why)| (*index, why)).collect();
    while let Some((index, why)) = pending.pop() {
        if faults[index].is_none() {
            faults[index] = Some(why);
            pending.extend(users[index].iter().map(|user| (*user, why)));
        }
    }
    let fault = |schema: &Schema| {
        needed(schema, schemas)
            .into_iter()
            .find_map(|target| faults[target])
    };
    for operation in operations
        .iter_mut()
        .filter(|operation| operation.unsupported.is_none())
    {
        let mut why = operation
            .parameters
            .iter()
            .find_map(|parameter| fault(&parameter.schema));
        if let Some(body) = &mut operation.body {
            // One media type that works is enough.
            if body
                .contents
                .iter()
                .any(|content| fault(&content.schema).is_none())
            {
                body.contents
                    .retain(|content| fault(&content.schema).is_none());
            }
            why = why.or_else(|| {
                body.contents
                    .iter()
                    .find_map(|content| fault(&content.schema))
            });
        }
        operation.unsupported = why.cloned();
    }
}

/// The shared schemas that a request with this schema refers to directly.
fn needed(schema: &Schema, schemas: &Shared) -> Vec<usize> {
    let (mut targets, mut pending) = (Vec::new(), vec![schema]);
    while let Some(schema) = pending.pop() {
        targets.extend(
            schema
                .reference
                .as_ref()
                .and_then(|name| schemas.get_index_of(name)),
        );
        pending.extend(schema.children().filter(|child| !child.notes.read_only));
    }
    targets
}

/// Removes each reference that leads back to its schema without entering a property or an item.
/// It adds no rule, and checking a value against it would never end.
fn cut_loops(schemas: &mut Shared) {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        New,
        Open,
        Done,
    }
    let mut visits = vec![Visit::New; schemas.len()];
    // Each schema is on the stack twice: to be opened, and after its targets, to be closed.
    let mut stack: Vec<_> = (0..schemas.len())
        .rev()
        .map(|index| (index, Visit::Open))
        .collect();
    while let Some((index, visit)) = stack.pop() {
        if visit == Visit::Open && visits[index] != Visit::New {
            continue;
        }
        visits[index] = visit;
        if visit == Visit::Open {
            stack.push((index, Visit::Done));
            let mut schema = take(&mut schemas[index]);
            retain_references(&mut schema, &mut |name| {
                let Some(target) = schemas.get_index_of(name) else {
                    return false;
                };
                stack.push((target, Visit::Open));
                visits[target] != Visit::Open
            });
            schemas[index] = schema;
        }
    }
}

/// Removes the references for the same value that `keep` refuses, and says if the schema stays.
fn retain_references(schema: &mut Schema, keep: &mut impl FnMut(&str) -> bool) -> bool {
    schema
        .any_of
        .retain_mut(|branch| retain_references(branch, keep));
    schema
        .all_of
        .retain_mut(|part| retain_references(part, keep));
    schema.not.take_if(|not| !retain_references(not, keep));
    schema.reference.take_if(|name| !keep(name)).is_none()
}

/// Mends the slips of a schema and of those inside it. `outer` is the schema it is a branch of.
/// What is under `all_of` and `not` is never listed, and stays exactly as written.
fn mend(schema: &mut Schema, outer: Option<&Schema>) {
    if schema.reference.is_some() {
        return;
    }
    mend_required(schema, outer);
    if schema.kind.is_none() && schema.any_of.is_empty() {
        schema.kind = values::common_kind(&schema.choices);
    }
    if schema.kind.is_none()
        && let Some(kind) = implied_kind(schema)
    {
        schema.kind = Some(kind);
        schema.nullable |= outer.is_none_or(|outer| outer.kind.is_none());
    }
    if schema.kind == Some(Type::Array) && outer.is_none_or(|outer| outer.items.is_none()) {
        schema.items.get_or_insert_default();
    }
    // A closed object is meant to take the properties of its branches too.
    if schema.closed && branches(schema).any(|branch| adds_properties(branch, schema)) {
        schema.closed = false;
    }
    let boxed = [&mut schema.items, &mut schema.additional_properties]
        .into_iter()
        .filter_map(Option::as_deref_mut);
    let patterned = schema
        .pattern_properties
        .iter_mut()
        .map(|(_, schema)| schema);
    for child in boxed
        .chain(schema.properties.values_mut())
        .chain(&mut schema.prefix_items)
        .chain(patterned)
    {
        mend(child, None);
    }
    let mut any_of = take(&mut schema.any_of);
    for branch in &mut any_of {
        mend(branch, Some(schema));
    }
    schema.any_of = any_of;
}

/// Leaves in `required` only properties, unless the schema is there just to require names.
fn mend_required(schema: &mut Schema, outer: Option<&Schema>) {
    if stray_names(schema).next().is_none() || (outer.is_some() && schema.properties.is_empty()) {
        return;
    }
    let (declared, mut stray): (Vec<_>, Vec<_>) = take(&mut schema.required)
        .into_iter()
        .partition(|name| schema.properties.contains_key(name));
    schema.required = declared;
    if !may_declare_elsewhere(schema) {
        stray.retain(|name| outer.is_some_and(|outer| outer.properties.contains_key(name)));
    }
    if !stray.is_empty() {
        schema.all_of.push(Schema {
            required: stray,
            ..Schema::default()
        });
    }
}

/// The required names that are not properties. A schema that holds only `required` has none.
pub(super) fn stray_names(schema: &Schema) -> impl Iterator<Item = &String> {
    let is_object = schema.kind.is_some() || !schema.properties.is_empty();
    schema
        .required
        .iter()
        .filter(move |name| is_object && !schema.properties.contains_key(*name))
}

/// Whether a name that is not in `properties` may still be a member that the schema describes.
pub(super) fn may_declare_elsewhere(schema: &Schema) -> bool {
    let is_map = schema.properties.is_empty()
        && (schema.additional_properties.is_some() || !schema.pattern_properties.is_empty());
    is_map
        || schema
            .any_of
            .iter()
            .any(|branch| adds_properties(branch, schema))
}

fn branches(schema: &Schema) -> impl Iterator<Item = &Schema> {
    schema.any_of.iter().chain(&schema.all_of)
}

fn adds_properties(branch: &Schema, outer: &Schema) -> bool {
    branch.reference.is_some()
        || branch
            .properties
            .keys()
            .any(|name| !outer.properties.contains_key(name))
        || branches(branch).any(|inner| adds_properties(inner, outer))
}

/// The type that a schema's structure implies.
pub(super) fn implied_kind(schema: &Schema) -> Option<Type> {
    let is_object = !schema.properties.is_empty() || schema.additional_properties.is_some();
    let is_array = schema.items.is_some() || !schema.prefix_items.is_empty();
    let kind = match (is_object, is_array) {
        (true, false) => Type::Object,
        (false, true) => Type::Array,
        _ => return None,
    };
    schema
        .any_of
        .iter()
        .all(|branch| branch.kind.is_none_or(|other| other == kind))
        .then_some(kind)
}
