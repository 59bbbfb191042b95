//! Reads the examples that are short enough for a listing.

use indexmap::IndexMap;
use openapi2mcp_contract::Schema;

use crate::spec::load::Node;

const LONGEST: usize = 60;
/// Operations may share a body, and each keeps a copy of its examples.
const MOST_MEMBERS: usize = 100;

/// The first example under `key`, if that is a key for examples and the example is short.
pub(super) fn short(key: &str, value: Node) -> Option<Box<str>> {
    as_short_text(first(key, value)?)
}

/// Gives each property that has no example the one in its object's. `node` is the object's schema.
pub(super) fn hand_down(schema: &mut Schema, node: Node) {
    if !schema.properties.is_empty()
        && let Some(example) = of(node)
    {
        give_members(schema, example);
    }
}

/// The members of the first example among the media types of a request body.
pub(in crate::spec::model) fn of_members(body: Node) -> IndexMap<String, Box<str>> {
    let Some(example) = body.map("content").find_map(|(_, media)| of(media)) else {
        return IndexMap::new();
    };
    let members = example.members().take(MOST_MEMBERS);
    members
        .filter_map(|(name, value)| Some((name.to_owned(), as_short_text(value)?)))
        .collect()
}

fn give_members(schema: &mut Schema, example: Node) {
    for (name, value) in example.members() {
        if let Some(property) = schema.properties.get_mut(name) {
            give_members(property, value);
            if property.notes.example.is_none() {
                property.notes.example = as_short_text(value);
            }
        }
    }
}

fn of(holder: Node<'_>) -> Option<Node<'_>> {
    holder.members().find_map(|(key, value)| first(key, value))
}

fn first<'d>(key: &str, value: Node<'d>) -> Option<Node<'d>> {
    match key {
        "example" | "x-example" => Some(value),
        "examples" => match value.members().next() {
            Some((_, named)) => named.get("value"),
            None => value.items().next(),
        },
        _ => None,
    }
}

/// A scalar, or the first item of a list.
fn as_short_text(example: Node) -> Option<Box<str>> {
    let text = example.items().next().unwrap_or(example).as_text()?.trim();
    if text.is_empty() || text.len() > LONGEST || text.contains(char::is_control) {
        return None;
    }
    Some(text.into())
}
