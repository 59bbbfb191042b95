//! Brings the values of `enum` and `default` to their schema's type: [`conform`].

use std::collections::HashSet;
use std::mem::take;

use openapi2mcp_contract::computed::is_expression;
use openapi2mcp_contract::{Schema, Type};
use serde_json::{Number, Value};

/// Converts or drops the values that do not fit, and says whether there were any.
pub(super) fn conform(schema: &mut Schema) -> bool {
    let mut slipped = false;
    if schema.kind == Some(Type::Array)
        && !schema.choices.is_empty()
        && !schema.choices.iter().any(Value::is_array)
    {
        // Choices on a list are meant for its items.
        let choices = take(&mut schema.choices);
        let items = schema.items.get_or_insert_default();
        if items.reference.is_none() && items.choices.is_empty() {
            items.choices = choices;
            conform(items);
        }
        slipped = true;
    }
    if let Some(kind) = schema.kind {
        let mut fit = |value: Value| {
            if fits(&value, kind) {
                return Some(value);
            }
            slipped = true;
            converted(&value, kind)
        };
        schema.choices = take(&mut schema.choices)
            .into_iter()
            .filter_map(&mut fit)
            .collect();
        // An expression is text, whatever the type of what it computes.
        if let Some(default) = schema.default.take_if(|default| !is_expression(default)) {
            schema.default = fit(*default).map(Box::new);
        }
    }
    if schema.choices.len() > 1 {
        let mut seen = HashSet::new();
        let is_first: Vec<bool> = schema
            .choices
            .iter()
            .map(|choice| seen.insert(choice))
            .collect();
        let mut is_first = is_first.into_iter();
        schema.choices.retain(|_| is_first.next() == Some(true));
    }
    // A default may be sent, so it must be one that is allowed.
    schema
        .default
        .take_if(|default| !schema.choices.is_empty() && !schema.choices.contains(default));
    slipped
}

pub(super) fn fits(value: &Value, kind: Type) -> bool {
    match (value, kind) {
        (Value::Number(number), Type::Integer) => {
            number.as_f64().is_some_and(|number| number.fract() == 0.0)
        }
        _ => Type::of(value) == kind,
    }
}

/// The narrowest type that all the values have.
pub(super) fn common_kind(values: &[Value]) -> Option<Type> {
    let candidates = [Type::Integer, Type::of(values.first()?)];
    candidates
        .into_iter()
        .find(|kind| values.iter().all(|value| fits(value, *kind)))
}

fn converted(value: &Value, kind: Type) -> Option<Value> {
    let converted = match (value, kind) {
        (Value::Number(_) | Value::Bool(_), Type::String) => Value::String(value.to_string()),
        (Value::String(text), Type::Boolean) => {
            Value::Bool(text.to_ascii_lowercase().parse().ok()?)
        }
        (Value::String(text), Type::Integer | Type::Number) => Value::Number(
            text.parse::<Number>()
                .ok()
                .or_else(|| Some(text.parse::<i64>().ok()?.into()))?,
        ),
        _ => return None,
    };
    fits(&converted, kind).then_some(converted)
}
