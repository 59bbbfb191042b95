//! A hand-written tool's inputs, from the JSON Schema that `schemars` derives for its arguments.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use openapi2mcp_contract::{Definitions, Input, Place, Schema};

/// Shared schemas are added to `definitions` under the tool's name.
pub(super) fn inputs<A: JsonSchema>(tool: &str, definitions: &mut Definitions) -> Vec<Input> {
    let mut derived = SchemaSettings::draft2020_12()
        .into_generator()
        .into_root_schema_for::<A>()
        .to_value();
    let shared = derived
        .as_object_mut()
        .and_then(|root| root.shift_remove("$defs"));
    // What does not convert admits anything here, and serde still checks it.
    let convert = |mut schema: Value| -> Schema {
        translate(&mut schema, tool);
        serde_json::from_value(schema).unwrap_or_default()
    };
    for (name, schema) in shared.iter().filter_map(Value::as_object).flatten() {
        definitions.insert(format!("{tool}#/$defs/{name}"), convert(schema.clone()));
    }
    let root = convert(derived);
    definitions.insert(format!("{tool}#"), root.clone());
    let input = |(name, schema): (String, Schema)| Input {
        required: root.required.contains(&name),
        ..Input::new(Place::Local, name, schema)
    };
    root.properties.clone().into_iter().map(input).collect()
}

/// From the keywords that `schemars` writes to those of [`Schema`].
fn translate(schema: &mut Value, tool: &str) {
    let Value::Object(node) = schema else {
        *schema = if *schema == false {
            json!({"not": {}})
        } else {
            json!({})
        };
        return;
    };
    if let Some(Value::String(reference)) = node.get_mut("$ref") {
        reference.insert_str(0, tool);
    }
    if let Some(Value::Array(kinds)) = node.get("type").cloned() {
        node.shift_remove("type");
        node.entry("anyOf").or_insert(
            kinds
                .into_iter()
                .map(|kind| json!({"type": kind}))
                .collect(),
        );
    }
    rename(node, "const", "enum", |only| json!([only]));
    rename(node, "oneOf", "anyOf", |branches| branches);
    if node.get("additionalProperties") == Some(&false.into()) {
        rename(node, "additionalProperties", "closed", |_| true.into());
    }
    node.shift_remove("patternProperties");
    lift_null(node);
    for (key, child) in node {
        match (&**key, child) {
            ("properties", Value::Object(children)) => children
                .values_mut()
                .for_each(|child| translate(child, tool)),
            ("anyOf" | "allOf" | "prefixItems", Value::Array(children)) => {
                children.iter_mut().for_each(|child| translate(child, tool))
            }
            ("items" | "additionalProperties" | "not" | "contains" | "propertyNames", child) => {
                translate(child, tool)
            }
            _ => {}
        }
    }
}

fn rename(
    node: &mut Map<String, Value>,
    from: &str,
    to: &str,
    change: impl FnOnce(Value) -> Value,
) {
    let moved = node
        .shift_remove(from)
        .map(|value| (to.to_owned(), change(value)));
    node.extend(moved);
}

/// An `Option<T>` becomes a nullable `T`.
fn lift_null(node: &mut Map<String, Value>) {
    let Some(Value::Array(branches)) = node.get_mut("anyOf") else {
        return;
    };
    let Some(null) = branches.iter().position(|branch| branch["type"] == "null") else {
        return;
    };
    branches.remove(null);
    if let [only] = &branches[..]
        && let Some(kind) = only
            .get("type")
            .filter(|_| only.as_object().is_some_and(|only| only.len() == 1))
            .cloned()
    {
        node.shift_remove("anyOf");
        node.insert("type".into(), kind);
    }
    node.insert("nullable".into(), true.into());
}
