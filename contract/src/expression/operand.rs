//! The values that expressions read. A list or a record may be a view of text, read when asked.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

/// JSON that is cheap to clone, with each number spelled as it came.
#[derive(Clone, Default)]
pub enum Operand {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    List(Arc<dyn List>),
    Record(Arc<dyn Record>),
    /// A body, and a record of `_status` and `_headers`. Those can be named, but are no members.
    Reply {
        body: Arc<Operand>,
        head: Arc<Operand>,
    },
}

pub trait List: Send + Sync {
    fn length(&self) -> usize;
    fn item(&self, index: usize) -> Option<Operand>;
}

pub trait Record: Send + Sync {
    fn member(&self, name: &str) -> Option<Operand>;
    fn members(&self) -> Members;
}

pub type Members = IndexMap<String, Operand>;

impl Operand {
    #[must_use]
    pub fn with_head(self, head: Self) -> Self {
        Self::Reply {
            body: Arc::new(self),
            head: Arc::new(head),
        }
    }

    pub fn body(&self) -> &Self {
        match self {
            Self::Reply { body, .. } => body,
            other => other,
        }
    }

    /// An API's own `_status` keeps its name.
    pub fn member(&self, name: &str) -> Option<Self> {
        match self {
            Self::Record(record) => record.member(name),
            Self::Reply { body, head } => body.member(name).or_else(|| head.member(name)),
            _ => None,
        }
    }

    /// A text, or a number's digits.
    pub fn as_plain(&self) -> Option<&str> {
        match self.body() {
            Self::Text(text) => Some(text),
            Self::Number(number) => Some(number.as_str()),
            _ => None,
        }
    }

    /// A `Value` takes some twenty times its text, so this is for small ones.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) => number.clone().into(),
            Self::Text(text) => (**text).into(),
            Self::List(list) => items(&**list).map(|item| item.to_json()).collect(),
            Self::Record(record) => {
                let members = record.members().into_iter();
                members
                    .map(|(name, member)| (name, member.to_json()))
                    .collect()
            }
            Self::Reply { body, .. } => body.to_json(),
        }
    }

    pub fn to_json_text(&self) -> String {
        serde_json::to_string(self).expect("every key is text")
    }
}

fn items(list: &dyn List) -> impl Iterator<Item = Operand> {
    (0..list.length()).filter_map(|index| list.item(index))
}

impl Serialize for Operand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(list) => serializer.collect_seq(items(&**list)),
            Self::Record(record) => serializer.collect_map(record.members()),
            Self::Reply { body, .. } => (**body).serialize(serializer),
        }
    }
}

impl From<&Value> for Operand {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => Self::Number(number.clone()),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => Vec::from_iter(items.iter().map(Self::from)).into(),
            Value::Object(members) => {
                let members = members.iter();
                Members::from_iter(members.map(|(name, member)| (name.clone(), member.into())))
                    .into()
            }
        }
    }
}

impl From<&str> for Operand {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Vec<Self>> for Operand {
    fn from(items: Vec<Self>) -> Self {
        Self::List(Arc::new(items))
    }
}

impl From<Members> for Operand {
    fn from(members: Members) -> Self {
        Self::Record(Arc::new(members))
    }
}

impl List for Vec<Operand> {
    fn length(&self) -> usize {
        self.len()
    }

    fn item(&self, index: usize) -> Option<Operand> {
        self.get(index).cloned()
    }
}

impl Record for Members {
    fn member(&self, name: &str) -> Option<Operand> {
        self.get(name).cloned()
    }

    fn members(&self) -> Members {
        self.clone()
    }
}
