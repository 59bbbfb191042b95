//! JSON as minijinja's values and back, with every digit.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, ValueKind};
use serde_json::{Number, Value};

/// A number that no machine type holds exactly, kept as its digits.
#[derive(Debug)]
struct Exact(Number);

impl Object for Exact {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str())
    }
}

/// What becomes of a number that no machine type holds exactly.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Digits {
    Kept,
    Rounded,
}

pub(super) fn from_json(value: &Value, digits: Digits) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(|item| from_json(item, digits)).collect(),
        Value::Object(members) => minijinja::Value::from_pairs(
            members
                .iter()
                .map(|(key, member)| (key, from_json(member, digits))),
        ),
        Value::Number(number) => from_number(number, digits),
    }
}

fn from_number(number: &Number, digits: Digits) -> minijinja::Value {
    if let Some(integer) = number.as_i64() {
        return integer.into();
    }
    if let Some(integer) = number.as_i128() {
        return integer.into();
    }
    if let Some(float) = number.as_f64()
        && let Some(rounded) = Number::from_f64(float)
        && (digits == Digits::Rounded || crate::decimal::compare(&rounded, number).is_eq())
    {
        return float.into();
    }
    minijinja::Value::from_object(Exact(number.clone()))
}

/// A lazy sequence costs no fuel to make, so its length is bounded here.
fn items(value: &minijinja::Value) -> impl Iterator<Item = minijinja::Value> {
    const MAX_ITEMS: usize = 1_000_000;
    value.try_iter().into_iter().flatten().take(MAX_ITEMS)
}

pub(super) fn to_json(value: &minijinja::Value) -> Value {
    if let Some(Exact(number)) = value.downcast_object_ref() {
        return number.clone().into();
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => value.to_string().parse().map_or(Value::Null, Value::Number),
        ValueKind::Seq | ValueKind::Iterable => items(value).map(|item| to_json(&item)).collect(),
        ValueKind::Map => items(value)
            .map(|key| {
                (
                    key.to_string(),
                    to_json(&value.get_item(&key).unwrap_or_default()),
                )
            })
            .collect(),
        _ => value.to_string().into(),
    }
}
