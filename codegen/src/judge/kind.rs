//! Gives a schema the [`Kind`] that the rules for sensitive fields go by.

use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Schema, Type};

use crate::spec::model::Api;

/// How many references, lists and unions are followed. They may form loops.
const MAX_STEPS: usize = 12;

/// The kind that the filter will see in a reply, and whether the value is a list of that kind.
///
/// A union has the kind of its first branch. The filter takes an object that has no known
/// members for a map.
pub(crate) fn in_reply<'a>(api: &'a Api, mut schema: &'a Schema) -> (Kind, bool) {
    let mut is_list = false;
    for _ in 0..MAX_STEPS {
        is_list |= schema.kind == Some(Type::Array);
        if let Some(inner) = referenced(api, schema).or(schema.items.as_deref()) {
            schema = inner;
        } else if let (None, [first, ..]) = (schema.kind, &*schema.any_of) {
            schema = first;
        } else {
            break;
        }
    }
    let kind = match of_type(schema) {
        Some(Kind::Object) if !has_structure(schema) => Kind::Map,
        kind => kind.unwrap_or(Kind::Unknown),
    };
    (kind, is_list)
}

/// The kind that one node declares. `None` for a node that only leads to others, or that is null.
///
/// A finding on a map covers all its members, so only an object of declared scalars is one.
pub(super) fn declared(api: &Api, node: &Schema) -> Option<Kind> {
    if !node.properties.is_empty() {
        return Some(Kind::Object);
    }
    match of_type(node)? {
        Kind::Object if node.any_of.is_empty() && holds_scalars(api, node) => Some(Kind::Map),
        kind => Some(kind),
    }
}

/// The kind that a node's `type` alone gives.
pub(super) fn of_type(node: &Schema) -> Option<Kind> {
    match node.kind? {
        Type::String => Some(Kind::Text),
        Type::Integer | Type::Number => Some(Kind::Number),
        Type::Boolean => Some(Kind::Boolean),
        Type::Object => Some(Kind::Object),
        Type::Null | Type::Array => None,
    }
}

pub(super) fn referenced<'a>(api: &'a Api, node: &Schema) -> Option<&'a Schema> {
    api.schemas.get(node.reference.as_ref()?)
}

/// Whether a schema names any member, at any depth.
pub(crate) fn has_structure(schema: &Schema) -> bool {
    schema.reference.is_some()
        || !schema.properties.is_empty()
        || schema.children().any(has_structure)
}

fn holds_scalars(api: &Api, map: &Schema) -> bool {
    let Some(values) = &map.additional_properties else {
        return false;
    };
    let values = referenced(api, values).unwrap_or(values);
    matches!(
        of_type(values),
        Some(Kind::Text | Kind::Number | Kind::Boolean)
    )
}
