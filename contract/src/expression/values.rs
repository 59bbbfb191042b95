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
    let inner = |value| from_json(value, digits);
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(inner).collect(),
        Value::Object(members) => {
            minijinja::Value::from_pairs(members.iter().map(|(key, member)| (key, inner(member))))
        }
        Value::Number(number) => {
            let is_exact = |float: &f64| {
                Number::from_f64(*float)
                    .is_some_and(|back| crate::decimal::compare(&back, number).is_eq())
            };
            (number.as_i64().map(Into::into))
                .or_else(|| number.as_i128().map(Into::into))
                .or_else(|| {
                    number
                        .as_f64()
                        .filter(|float| digits == Digits::Rounded || is_exact(float))
                        .map(Into::into)
                })
                .unwrap_or_else(|| minijinja::Value::from_object(Exact(number.clone())))
        }
    }
}

pub(super) fn to_json(value: &minijinja::Value) -> Value {
    /// A lazy sequence costs no fuel to make, so its length is bounded here.
    const MAX_ITEMS: usize = 1_000_000;
    let items = || value.try_iter().into_iter().flatten().take(MAX_ITEMS);
    if let Some(Exact(number)) = value.downcast_object_ref() {
        return number.clone().into();
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => value.to_string().parse().map_or(Value::Null, Value::Number),
        ValueKind::Seq | ValueKind::Iterable => items().map(|item| to_json(&item)).collect(),
        ValueKind::Map => items()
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
