//! The one dialect of JSON Schema that contracts use.
//!
//! [`read`] brings schemas to this form: one type for each node, `oneOf` read as `anyOf` and
//! `const` as `enum`. The generator also merges `allOf`, where that is possible.

#[cfg(feature = "notes")]
mod notes;
pub mod pattern;
pub mod read;
mod removal;
#[cfg(test)]
mod tests;
mod unicode;

use std::borrow::Cow;
use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use super::{Named, Text};
#[cfg(feature = "notes")]
pub use notes::{Marker, Notes};

/// The rules for one value. The default admits anything, null included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schema {
    /// The name of a shared schema. Only `description`, `nullable`, `default`, `xml`, `wire_name`,
    /// `when` and `notes` may stand beside it.
    #[serde(rename = "$ref", skip_serializing_if = "is_default")]
    pub reference: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: Option<Type>,
    /// Admits null, whatever the other rules say.
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    /// A hint, never enforced, except for [`Schema::FILE`].
    #[serde(skip_serializing_if = "is_default")]
    pub format: Option<String>,
    /// The allowed values; empty allows any.
    #[serde(rename = "enum", skip_serializing_if = "is_default")]
    pub choices: Vec<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Box<Value>>,

    #[serde(skip_serializing_if = "is_default")]
    pub minimum: Option<Number>,
    #[serde(skip_serializing_if = "is_default")]
    pub maximum: Option<Number>,
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive_minimum: Option<Number>,
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive_maximum: Option<Number>,
    #[serde(skip_serializing_if = "is_default")]
    pub multiple_of: Option<Number>,

    #[serde(skip_serializing_if = "is_default")]
    pub min_length: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_length: Option<u32>,
    /// In the syntax of [`pattern::compile`].
    #[serde(skip_serializing_if = "is_default")]
    pub pattern: Option<String>,

    #[serde(skip_serializing_if = "is_default")]
    pub items: Option<Box<Schema>>,
    #[serde(skip_serializing_if = "is_default")]
    pub prefix_items: Vec<Schema>,
    #[serde(skip_serializing_if = "is_default")]
    pub contains: Option<Box<Schema>>,
    #[serde(skip_serializing_if = "is_default")]
    pub min_items: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_items: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub unique_items: bool,

    #[serde(skip_serializing_if = "is_default")]
    pub properties: IndexMap<String, Schema>,
    #[serde(skip_serializing_if = "is_default")]
    pub required: Vec<String>,
    /// The schema of members that are not declared. `None` admits any, unless `closed`.
    #[serde(skip_serializing_if = "is_default")]
    pub additional_properties: Option<Box<Schema>>,
    /// Refuses members that are not declared.
    #[serde(skip_serializing_if = "is_default")]
    pub closed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pattern_properties: Vec<(String, Schema)>,
    #[serde(skip_serializing_if = "is_default")]
    pub property_names: Option<Box<Schema>>,
    #[serde(skip_serializing_if = "is_default")]
    pub min_properties: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_properties: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub dependent_required: Vec<(String, Vec<String>)>,
    /// Members that are pinned, hidden or secret: refused even in an open object, never listed.
    #[serde(skip_serializing_if = "is_default")]
    pub forbidden: Vec<String>,

    /// At least one must hold, as well as the rules beside it.
    #[serde(skip_serializing_if = "is_default")]
    pub any_of: Vec<Schema>,
    /// A property and its value that select this branch of a union, whatever the others admit.
    #[serde(skip_serializing_if = "is_default")]
    pub when: Option<Box<(String, String)>>,
    /// Rules that could not be merged into this node: enforced, never listed.
    #[serde(skip_serializing_if = "is_default")]
    pub all_of: Vec<Schema>,
    #[serde(skip_serializing_if = "is_default")]
    pub not: Option<Box<Schema>>,

    /// The API's name for a property that the curation renamed.
    #[serde(skip_serializing_if = "is_default")]
    pub wire_name: Option<Box<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub xml: Option<Box<Xml>>,
    #[cfg(feature = "notes")]
    #[serde(skip)]
    pub notes: Notes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// How a value is written in an XML body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Xml {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub prefix: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub attribute: bool,
    /// The value is its parent element's text.
    #[serde(skip_serializing_if = "is_default")]
    pub text: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub wrapped: bool,
}

impl Schema {
    /// The format of an upload: base64, or an object with `content`, `filename` and `media_type`.
    pub const FILE: &str = "x-file";
    /// The format of a part that takes any value, and is a file only if it is given as one.
    pub const FILE_OR_VALUE: &str = "x-file-or-value";
    /// Kubernetes' format for a value that is a whole number or a text.
    pub const INT_OR_STRING: &str = "int-or-string";

    pub fn of(kind: Type) -> Self {
        Self {
            kind: Some(kind),
            ..Self::default()
        }
    }

    /// Admits what one of the branches does.
    pub fn union(branches: Vec<Schema>) -> Self {
        Self {
            any_of: branches,
            ..Self::default()
        }
    }

    /// Whether it is [`Schema::nothing`], whatever it is described as.
    pub fn is_nothing(&self) -> bool {
        !self.nullable && self.not.as_deref() == Some(&Self::default())
    }

    pub fn is_file(&self) -> bool {
        self.format.as_deref() == Some(Self::FILE)
    }

    pub fn may_be_file(&self) -> bool {
        self.format.as_deref() == Some(Self::FILE_OR_VALUE)
    }

    /// The schemas directly inside this one.
    pub fn children(&self) -> impl Iterator<Item = &Schema> {
        let single = [
            &self.items,
            &self.contains,
            &self.additional_properties,
            &self.property_names,
            &self.not,
        ];
        (single.into_iter().flatten().map(|child| &**child))
            .chain(self.properties.values())
            .chain(self.pattern_properties.iter().map(|(_, child)| child))
            .chain(
                [&self.prefix_items, &self.any_of, &self.all_of]
                    .into_iter()
                    .flatten(),
            )
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Schema> {
        let single = [
            &mut self.items,
            &mut self.contains,
            &mut self.additional_properties,
            &mut self.property_names,
            &mut self.not,
        ];
        (single.into_iter().flatten().map(|child| &mut **child))
            .chain(self.properties.values_mut())
            .chain(self.pattern_properties.iter_mut().map(|(_, child)| child))
            .chain(
                [&mut self.prefix_items, &mut self.any_of, &mut self.all_of]
                    .into_iter()
                    .flatten(),
            )
    }

    /// Admits no value.
    pub fn nothing() -> Self {
        Self {
            not: Some(Box::default()),
            ..Self::default()
        }
    }
}

impl Type {
    /// The type that JSON Schema gives this name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "string" => Self::String,
            "array" => Self::Array,
            "object" => Self::Object,
            _ => return None,
        })
    }

    /// A whole number counts as [`Type::Number`] too.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

/// A schema that generated code gives as JSON text, parsed when a call first needs it.
#[derive(Clone, Debug)]
pub struct LazySchema {
    text: &'static str,
    parsed: OnceLock<Box<Schema>>,
}

impl LazySchema {
    pub fn get(&self) -> &Schema {
        self.parsed.get_or_init(|| Box::new(self.parse()))
    }

    pub fn get_mut(&mut self) -> &mut Schema {
        self.get();
        self.parsed
            .get_mut()
            .expect("the schema has just been parsed")
    }

    /// Reads the schema without keeping it, since most listed tools are never called.
    pub fn peek(&self) -> Cow<'_, Schema> {
        match self.parsed.get() {
            Some(schema) => Cow::Borrowed(schema),
            None => Cow::Owned(self.parse()),
        }
    }

    fn parse(&self) -> Schema {
        let mut reader = serde_json::Deserializer::from_str(self.text);
        // The generator has bounded the depth already.
        reader.disable_recursion_limit();
        Schema::deserialize(&mut reader).unwrap_or_else(|_| Schema::nothing())
    }
}

impl From<&'static str> for LazySchema {
    fn from(text: &'static str) -> Self {
        Self {
            text,
            parsed: OnceLock::new(),
        }
    }
}

impl From<Schema> for LazySchema {
    fn from(schema: Schema) -> Self {
        Self {
            text: "",
            parsed: OnceLock::from(Box::new(schema)),
        }
    }
}

/// The shared schemas that references name.
#[derive(Debug, Default)]
pub struct Definitions(Named<LazySchema>);

impl Definitions {
    pub fn insert(&mut self, name: impl Into<Text>, schema: impl Into<LazySchema>) {
        self.0.insert(name.into(), schema.into());
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| keep(name));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Schema)> {
        self.0.iter().map(|(name, schema)| (&**name, schema.get()))
    }

    /// What a reference names. One that leads nowhere admits nothing.
    pub fn get(&self, name: &str) -> &Schema {
        static NOTHING: OnceLock<Schema> = OnceLock::new();
        match self.0.get(name) {
            Some(schema) => schema.get(),
            None => NOTHING.get_or_init(Schema::nothing),
        }
    }

    /// The schema at the end of a chain of references.
    pub fn resolve<'a>(&'a self, mut schema: &'a Schema) -> &'a Schema {
        while let Some(name) = &schema.reference {
            schema = self.get(name);
        }
        schema
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
