//! Which of the spec's defaults a request sends. It sends none for what is optional.

use openapi2mcp_contract::computed::is_expression;
use openapi2mcp_contract::{Input, Method, Operation, Schema, Type};
use serde_json::Value;

/// What a required parameter sends when the model gives nothing.
pub(super) fn of_parameter(
    request: &Operation,
    schema: &Schema,
    resolved: &Schema,
) -> Option<Box<Value>> {
    // A query language may well take `now()`, and a read stores nothing.
    let takes_expression =
        request.is_read() && resolved.kind.is_none_or(|kind| kind == Type::String);
    if !takes_expression && computed_default(schema, resolved).is_some() {
        return None;
    }
    declared(schema, resolved).cloned().map(Box::new)
}

/// Gives a required member of a body its default, or makes it optional where that must not be sent.
pub(super) fn settle_member(
    input: &mut Input,
    method: &Method,
    schema: &Schema,
    resolved: &Schema,
) {
    if !input.required {
        return;
    }
    if let [only] = &resolved.choices[..] {
        if is_sendable(only) {
            input.default = Some(Box::new(only.clone()));
        }
        return;
    }
    let Some(default) = declared(schema, resolved) else {
        return;
    };
    // In a PATCH it would overwrite what the model never named.
    if *method == Method::Patch || computed_default(schema, resolved).is_some() {
        input.required = false;
    } else {
        input.default = Some(Box::new(default.clone()));
    }
}

/// The default, if it only says how the API computes a value that is left out.
pub(super) fn computed_default(schema: &Schema, resolved: &Schema) -> Option<Box<Value>> {
    let default = declared(schema, resolved)?;
    let is_computed = resolved.choices.is_empty() && is_expression(default);
    is_computed.then(|| Box::new(default.clone()))
}

fn declared<'a>(schema: &'a Schema, resolved: &'a Schema) -> Option<&'a Value> {
    let default = schema.default.as_deref().or(resolved.default.as_deref());
    default.filter(|default| is_sendable(default))
}

/// Specs write a null or empty default to say that there is none.
fn is_sendable(default: &Value) -> bool {
    !default.is_null() && *default != ""
}
