//! A tool's `outputSchema`. Hosts make types from it, and clients refuse a result that fails it.
//!
//! An API may break its spec and the filter may mask a number, so each member of a result is a union
//! of what is declared and of anything, and none is required.

use serde_json::{Map, Value, json};

use crate::naming::{API_SUFFIX, NEXT, OWN_KEYS};
use crate::{Schema, Tool, Type};

/// `None` unless the curation fixes the names that a result holds.
pub fn output_schema(tool: &Tool) -> Option<Map<String, Value>> {
    let declared = tool.result_schema.as_ref()?.peek();
    let mut properties = Map::new();
    for form in forms(&declared) {
        if form.kind == Some(Type::Array) {
            let key = if tool.paging.is_some() {
                "items"
            } else {
                "result"
            };
            properties.insert(key.to_owned(), or_anything(form));
        }
        for (name, member) in &form.properties {
            let suffix = if OWN_KEYS.contains(&&**name) {
                API_SUFFIX
            } else {
                ""
            };
            properties.insert(format!("{name}{suffix}"), or_anything(member));
        }
    }
    if tool.paging.is_some() {
        properties.insert(NEXT.to_owned(), json!({"type": "string"}));
    }
    Some(Map::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), properties.into()),
        ("additionalProperties".to_owned(), true.into()),
    ]))
}

/// The branches of a union, or the one schema.
fn forms(schema: &Schema) -> &[Schema] {
    if schema.any_of.is_empty() {
        return std::slice::from_ref(schema);
    }
    &schema.any_of
}

fn or_anything(schema: &Schema) -> Value {
    let mut branches: Vec<Value> = forms(schema).iter().filter_map(typed).collect();
    if branches.is_empty() {
        return json!({});
    }
    branches.push(json!({}));
    json!({"anyOf": branches})
}

fn typed(form: &Schema) -> Option<Value> {
    let mut node = json!({"type": form.kind?});
    if form.kind == Some(Type::Array) {
        node["items"] = form.items.as_deref().map_or(json!({}), exactly);
    }
    if !form.properties.is_empty() {
        let members = form.properties.iter();
        node["properties"] = members
            .map(|(name, member)| (name, exactly(member)))
            .collect();
    }
    if let Some(values) = &form.additional_properties {
        node["additionalProperties"] = exactly(values);
    }
    Some(node)
}

/// What is inside a branch of [`or_anything`] cannot fail a result.
fn exactly(schema: &Schema) -> Value {
    let mut branches: Vec<Value> = forms(schema).iter().filter_map(typed).collect();
    match branches.len() {
        0 => json!({}),
        1 => branches.remove(0),
        _ => json!({"anyOf": branches}),
    }
}
