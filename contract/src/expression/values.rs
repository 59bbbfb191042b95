//! Operands as minijinja's values and back, with every digit.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use serde_json::Number;

use super::operand::{Members, Operand};

/// How one evaluation sees its operands.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    /// A number that no machine type holds exactly is rounded, and not kept as its digits.
    pub rounds: bool,
    /// The expression asks for `_status` or `_headers`, which minijinja's strings cannot have.
    pub reads_head: bool,
}

/// A list, a record, a reply, or a number that no machine type holds exactly.
struct View {
    operand: Operand,
    manner: Manner,
}

impl View {
    /// The body of a reply that is no list or record.
    fn scalar_body(&self) -> Option<Value> {
        match (&self.operand, self.operand.body()) {
            (_, Operand::List(_) | Operand::Record(_)) => None,
            (Operand::Reply { .. }, body) => Some(view(body.clone(), self.manner)),
            _ => None,
        }
    }
}

impl Object for View {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        match (&self.operand, self.operand.body()) {
            (Operand::Number(_), _) => ObjectRepr::Plain,
            (_, Operand::List(_)) => ObjectRepr::Seq,
            _ => ObjectRepr::Map,
        }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match (self.operand.body(), key.as_str()) {
            (Operand::List(list), None) => Some(view(list.item(key.as_usize()?)?, self.manner)),
            (Operand::Text(text), None) => Value::from(Arc::clone(text)).get_item(key).ok(),
            (_, name) => self.get_value_by_str(name?),
        }
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        Some(view(self.operand.member(name)?, self.manner))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let manner = self.manner;
        match self.operand.body() {
            Operand::List(list) => Enumerator::Seq(list.length()),
            Operand::Record(record) => {
                let members = record.members().into_iter();
                let pairs = members.map(move |(name, member)| (name.into(), view(member, manner)));
                Enumerator::RevKeyValueIter(Box::new(pairs))
            }
            _ => Enumerator::NonEnumerable,
        }
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        match self.operand.body() {
            Operand::List(list) => Some(list.length()),
            Operand::Record(record) => Some(record.members().len()),
            Operand::Text(text) => Some(text.chars().count()),
            _ => None,
        }
    }

    fn is_true(self: &Arc<Self>) -> bool {
        match self.scalar_body() {
            Some(body) => body.is_true(),
            None => self.enumerator_len() != Some(0),
        }
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(plain) = self.operand.as_plain() {
            return formatter.write_str(plain);
        }
        match self.enumerate() {
            Enumerator::RevKeyValueIter(pairs) => formatter.debug_map().entries(pairs).finish(),
            Enumerator::Seq(length) => {
                let items = (0..length).filter_map(|index| self.get_value(&index.into()));
                formatter.debug_list().entries(items).finish()
            }
            _ => formatter.write_str(&self.operand.to_json_text()),
        }
    }
}

impl fmt::Debug for View {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.operand.to_json_text())
    }
}

pub(super) fn view(operand: Operand, manner: Manner) -> Value {
    match operand.body() {
        Operand::List(_) | Operand::Record(_) => {}
        _ if manner.reads_head && matches!(operand, Operand::Reply { .. }) => {}
        Operand::Null => return ().into(),
        Operand::Bool(flag) => return (*flag).into(),
        Operand::Text(text) => return Arc::clone(text).into(),
        Operand::Number(number) => return from_number(number, manner),
        Operand::Reply { .. } => {}
    }
    Value::from_object(View { operand, manner })
}

/// A reply that is a scalar as that scalar, and any other value as it is.
pub(super) fn body(value: &Value) -> Value {
    let body = value.downcast_object_ref().and_then(View::scalar_body);
    body.unwrap_or_else(|| value.clone())
}

/// As [`body`], for the items of a list too.
pub(super) fn without_heads(value: &Value) -> Value {
    if let Some(View { operand, manner }) = value.downcast_object_ref() {
        let manner = Manner {
            reads_head: false,
            ..*manner
        };
        return view(operand.body().clone(), manner);
    }
    let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
    if is_list && items(value).any(|item| item.downcast_object_ref::<View>().is_some()) {
        return items(value).map(|item| without_heads(&item)).collect();
    }
    value.clone()
}

fn from_number(number: &Number, manner: Manner) -> Value {
    if let Some(integer) = number.as_i64() {
        return integer.into();
    }
    if let Some(integer) = number.as_i128() {
        return integer.into();
    }
    if let Some(float) = number.as_f64()
        && let Some(rounded) = Number::from_f64(float)
        && (manner.rounds || crate::decimal::compare(&rounded, number).is_eq())
    {
        return float.into();
    }
    let operand = Operand::Number(number.clone());
    Value::from_object(View { operand, manner })
}

/// A lazy sequence costs no fuel to make, so its length is bounded here.
fn items(value: &Value) -> impl Iterator<Item = Value> {
    const MAX_ITEMS: usize = 1_000_000;
    value.try_iter().into_iter().flatten().take(MAX_ITEMS)
}

pub(super) fn operand(value: &Value) -> Operand {
    if let Some(View { operand, .. }) = value.downcast_object_ref() {
        return operand.clone();
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Operand::Null,
        ValueKind::Bool => Operand::Bool(value.is_true()),
        ValueKind::Number => match value.to_string().parse() {
            Ok(number) => Operand::Number(number),
            Err(_) => Operand::Null,
        },
        ValueKind::Seq | ValueKind::Iterable => {
            Vec::from_iter(items(value).map(|item| operand(&item))).into()
        }
        ValueKind::Map => {
            let members = items(value).map(|key| {
                let member = value.get_item(&key).unwrap_or_default();
                (key.to_string(), operand(&member))
            });
            Members::from_iter(members).into()
        }
        _ => Operand::Text(value.to_str().unwrap_or_else(|| value.to_string().into())),
    }
}
