//! The one dialect of JSON Schema that contracts use.
//!
//! The generator brings every spec's schemas to this form: one type for each node, `allOf` merged
//! where that is possible, `oneOf` read as `anyOf` and `const` as `enum`.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// The rules for one value. The default admits anything, null included.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schema {
    /// The name of a shared schema. Only `description`, `nullable`, `default`, `xml`, `wire_name`
    /// and `notes` may stand beside it.
    #[serde(rename = "$ref", skip_serializing_if = "is_default")]
    pub reference: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: Option<Type>,
    /// Admits null, whatever the other rules say.
    #[serde(skip_serializing_if = "is_default")]
    pub nullable: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    /// A hint, never enforced. `binary` marks a file.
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
    /// Compiles with `regex_lite`.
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

/// What the generator needs to know of a schema, and a server does not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    pub read_only: bool,
    pub write_only: bool,
    /// The extension that marks the value as sensitive, such as `x-ms-secret`.
    pub marker: Option<&'static str>,
    pub title: Option<Box<str>>,
    /// Every shared schema that was merged into this one, at any remove.
    pub inherits: Vec<String>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
