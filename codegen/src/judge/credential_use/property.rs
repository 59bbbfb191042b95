//! Describes a property to the judge of declared fields. The entry point is [`judge_property`].

use openapi2mcp_contract::Schema;
use openapi2mcp_contract::schema::Marker;
use openapi2mcp_contract::sensitive::{Class, Finding, Kind};

use crate::judge::declared::{Field, judge_declared};
use crate::judge::kind;
use crate::spec::model::Api;

/// How many nodes of one property's references, lists and unions are read. They may form loops.
const MOST_NODES: usize = 32;

/// Judges the property `name` of the schema or the member called `parent`.
pub(crate) fn judge_property(
    api: &Api,
    parent: &str,
    name: &str,
    schema: &Schema,
) -> Option<Finding> {
    let mut field = Field {
        name,
        parent,
        ..Field::default()
    };
    let mut shape: Option<(Kind, bool)> = None;
    let mut may_be_object = false;
    visit(api, schema, &mut |node| {
        let kind = kind::declared(api, node);
        may_be_object |= kind == Some(Kind::Object);
        // An object's own description is about its members.
        if kind != Some(Kind::Object) || std::ptr::eq(node, schema) {
            add_notes(&mut field, node);
        }
        field.marker = field.marker.or(node.notes.marker);
        if kind == Some(Kind::Map)
            && let Some(values) = &node.additional_properties
        {
            visit(api, values, &mut |values| add_notes(&mut field, values));
        }
        if let Some(kind) = kind {
            let next = (kind, !node.choices.is_empty());
            shape = shape
                .into_iter()
                .chain([next])
                .max_by_key(|&(kind, listed)| (openness(kind), !listed));
        }
    });
    (field.kind, field.enumerated) = shape.unwrap_or_default();
    // Text that may be expanded to a card or an account is its id, not its number.
    judge_declared(&field).filter(|found| !(may_be_object && found.class == Class::Regulated))
}

/// Calls `each` on a schema and on what it stands for: its reference, its items and its branches.
pub(super) fn visit<'a>(api: &'a Api, schema: &'a Schema, each: &mut impl FnMut(&'a Schema)) {
    fn walk<'a>(
        api: &'a Api,
        node: &'a Schema,
        budget: &mut usize,
        each: &mut impl FnMut(&'a Schema),
    ) {
        let Some(left) = budget.checked_sub(1) else {
            return;
        };
        *budget = left;
        each(node);
        let inner = kind::referenced(api, node)
            .into_iter()
            .chain(node.items.as_deref())
            .chain(&node.all_of)
            .chain(&node.any_of);
        for child in inner.take(left) {
            walk(api, child, budget, each);
        }
    }
    walk(api, schema, &mut { MOST_NODES }, each);
}

/// The outermost node that says something wins.
pub(super) fn add_notes<'a>(field: &mut Field<'a>, node: &'a Schema) {
    if field.description.is_empty() {
        field.description = node
            .description
            .as_deref()
            .or(node.notes.title.as_deref())
            .unwrap_or_default();
    }
    if field.format.is_empty() {
        field.format = node.format.as_deref().unwrap_or_default();
    }
    if field.marker.is_none_or(|marker| marker == Marker::Hint) {
        field.marker = node
            .notes
            .marker
            .or(field.marker)
            .or(node.notes.write_only.then_some(Marker::Hint));
    }
}

/// A union is judged by the branch that could most easily hold a secret.
fn openness(kind: Kind) -> u8 {
    match kind {
        Kind::Boolean => 0,
        Kind::Object => 1,
        Kind::Number => 2,
        Kind::Map => 3,
        Kind::Text | Kind::Unknown => 4,
    }
}
