//! An argument's schema as facts: one line of rules for each value in it, and one of wording.

use openapi2mcp_contract::Schema;
use serde_json::{Map, Value, json};

use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, Word};

/// `rules` holds what is known of the value from outside, such as whether it is required.
pub(super) fn record(
    facts: &mut Facts,
    kind: Fact,
    path: &str,
    schema: &Schema,
    rules: Map<String, Value>,
) {
    node(facts, kind, path, json!(schema), rules);
}

fn node(facts: &mut Facts, kind: Fact, path: &str, schema: Value, mut rules: Map<String, Value>) {
    let Value::Object(mut keywords) = schema else {
        return;
    };
    // The format says all that the branches do.
    let is_either = keywords
        .get("format")
        .is_some_and(|format| format == Schema::INT_OR_STRING);
    if is_either && keywords.get("anyOf") == Some(&json!([{"type": "integer"}, {"type": "string"}]))
    {
        keywords.shift_remove("anyOf");
        rules.insert("type".to_owned(), json!("string"));
    }
    let mut required = match keywords.shift_remove("required") {
        Some(Value::Array(names)) => names,
        _ => Vec::new(),
    };
    for (keyword, mut value) in keywords {
        match (&*keyword, &mut value) {
            ("description", Value::String(text)) => {
                // Nobody reads that of a value which a step gives.
                if kind == Fact::Argument {
                    facts.set(Fact::About.of(path), text);
                }
            }
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    let mut rules = Map::new();
                    if let Some(index) = required.iter().position(|each| each == name) {
                        required.remove(index);
                        rules.insert("required".to_owned(), json!(true));
                    }
                    node(
                        facts,
                        kind,
                        &format!("{path}.{name}"),
                        property.take(),
                        rules,
                    );
                }
            }
            ("anyOf", Value::Array(branches)) => {
                for (number, branch) in (1..).zip(branches) {
                    node(
                        facts,
                        kind,
                        &format!("{path}|{number}"),
                        branch.take(),
                        Map::new(),
                    );
                }
                rules.insert("union".to_owned(), json!(true));
            }
            ("items", _) => node(facts, kind, &format!("{path}[]"), value, Map::new()),
            ("additionalProperties", _) => {
                node(facts, kind, &format!("{path}.*"), value, Map::new())
            }
            (keyword, _) => {
                // The order in which a spec lists things is no change.
                if let ("enum" | "forbidden", Value::Array(items)) = (keyword, &mut value) {
                    items.sort_by_cached_key(Value::to_string);
                }
                value.sort_all_objects();
                rules.insert(keyword.to_owned(), value);
            }
        }
    }
    if !required.is_empty() {
        required.sort_by_cached_key(Value::to_string);
        rules.insert("requires".to_owned(), required.into());
    }
    facts.set(kind.of(path), Value::Object(rules));
}
