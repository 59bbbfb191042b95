//! Mends the slips of a model where the schema leaves no doubt about what was meant.

use serde_json::Value;

use super::rules::{Checker, candidates, item_schema, member_schemas};
use crate::decimal;
use crate::{Schema, Type};

impl Checker<'_> {
    pub(super) fn forgive(&self, schema: &Schema, value: &mut Value) {
        self.visit(|| self.forgive_node(self.definitions.resolve(schema), value));
    }

    fn forgive_node(&self, schema: &Schema, value: &mut Value) {
        // No base64 reads as a JSON object.
        let kind = if schema.is_file() {
            Some(Type::Object)
        } else {
            schema.kind
        };
        if let Some(meant) = kind.and_then(|kind| convert(value, kind)) {
            *value = meant;
        }
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(rules) = item_schema(schema, index) {
                        self.in_list(|| self.forgive(rules, item));
                    }
                }
            }
            Value::Object(members) => members.retain(|key, member| {
                let Some(rules) = member_schemas(schema, key).next() else {
                    return true;
                };
                self.forgive(rules, member);
                let is_meant = !member.is_null() || self.merges.get();
                is_meant || schema.required.contains(key) || self.admits(rules, member)
            }),
            _ => {}
        }
        self.forgive_union(candidates(&schema.any_of, value), value);
    }

    fn forgive_union(&self, branches: &[Schema], value: &mut Value) {
        if branches.iter().any(|branch| self.admits(branch, value)) {
            return;
        }
        let mut readings = branches.iter().filter_map(|branch| {
            let mut reading = value.clone();
            self.forgive(branch, &mut reading);
            self.admits(branch, &reading).then_some(reading)
        });
        // Branches of objects may overlap, but two readings of a scalar are a doubt.
        if let Some(first) = readings.next()
            && (first.is_object() || readings.all(|other| other == first))
        {
            *value = first;
        }
    }
}

fn convert(value: &Value, kind: Type) -> Option<Value> {
    match (value, kind) {
        (Value::Number(number), Type::Integer) => decimal::as_integer(number).map(Value::from),
        (Value::Number(number), Type::String) => Some(number.as_str().into()),
        (Value::String(_), Type::String) => None,
        (Value::String(text), _) => match (serde_json::from_str(text).ok()?, kind) {
            (number @ Value::Number(_), Type::Integer) => convert(&number, kind),
            (meant @ Value::Number(_), Type::Number)
            | (meant @ Value::Bool(_), Type::Boolean)
            | (meant @ Value::Array(_), Type::Array)
            | (meant @ Value::Object(_), Type::Object) => Some(meant),
            _ => None,
        },
        _ => None,
    }
}
