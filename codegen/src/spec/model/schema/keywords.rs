//! Reads the keywords that a schema has of its own: [`Reader::keywords`].
//!
//! The contract's [`read`] knows the standard. Here is what specs add to it or get wrong.

use std::mem::take;

use indexmap::IndexSet;
use openapi2mcp_contract::schema::{Marker, read};
use openapi2mcp_contract::{Schema, Type, Xml};
use serde_json::Value;

use super::{Role, examples};
use crate::spec::load::{Json, Node, Version};
use crate::spec::model::reader::Reader;

impl<'d> Reader<'d> {
    /// Everything but `$ref`, `allOf`, `anyOf` and `oneOf`.
    pub(super) fn keywords(&mut self, node: Node<'d>) -> Schema {
        let mut schema = Schema::default();
        for (key, value) in node.members() {
            annotate(&mut schema, key, value);
            self.rule(&mut schema, key, value, node);
        }
        // Before 3.1 these are flags on the plain bounds.
        if node.flag("exclusiveMinimum") == Some(true) {
            schema.exclusive_minimum = schema.minimum.take();
        }
        if node.flag("exclusiveMaximum") == Some(true) {
            schema.exclusive_maximum = schema.maximum.take();
        }
        if schema.pattern_properties.len() < node.map("patternProperties").count() {
            // Without the pattern, the members that it declares would count as undeclared.
            (schema.closed, schema.additional_properties) = (false, None);
        }
        if schema.required.len() > 1 {
            schema.required = take(&mut schema.required)
                .into_iter()
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect();
        }
        mark_file(&mut schema, node);
        read::take_null_choice(&mut schema);
        self.spend(schema.description.as_ref().map_or(0, String::len) + 48 * schema.choices.len());
        schema
    }

    /// Only what may stand beside a reference, and a format that marks a secret.
    pub(super) fn annotations(&mut self, node: Node<'d>) -> Schema {
        let mut schema = Schema::default();
        for (key, value) in node.members() {
            read::annotation(&mut schema, key, value);
            annotate(&mut schema, key, value);
        }
        if node.text("format") == Some("password") {
            schema.format = Some("password".to_owned());
        }
        schema
    }

    fn rule(&mut self, schema: &mut Schema, key: &str, value: Node<'d>, node: Node<'d>) {
        match key {
            "type" => self.types(schema, value),
            "items" if matches!(value.json, Json::Array(_)) => self.item_list(schema, value),
            "items" if matches!(value.json, Json::Bool(false)) => {
                schema.max_items = u32::try_from(node.list("prefixItems").count()).ok();
            }
            "properties" => self.properties(schema, value),
            "required"
                if value.as_flag().is_none()
                    && let Some(name) = value.json.as_str() =>
            {
                schema.required.push(name.to_owned());
            }
            "unevaluatedProperties" if !node.has("additionalProperties") => {
                read::keyword(self, schema, "additionalProperties", value, node);
            }
            "dependentRequired" | "dependentSchemas" | "dependencies" => {
                self.dependencies(schema, value, node)
            }
            "not" if value.is_object() || matches!(value.json, Json::Bool(true)) => {
                schema.not = self.condition(value).map(Box::new);
            }
            // Before 3.1 an `enum` must have a value, so an empty one says nothing.
            "enum"
                if matches!(value.json, Json::Array(items) if items.is_empty())
                    && self.document.version >= Version::OpenApi31 =>
            {
                let message = "this `enum` is empty, so no value is allowed";
                self.slip(value, message, "list the values, or remove it");
                schema.all_of.push(Schema::nothing());
            }
            "if" => self.conditional(schema, value, node),
            _ => read::keyword(self, schema, key, value, node),
        }
    }

    /// Sets the type if there is one besides null. [`split_types`] takes care of several.
    fn types(&mut self, schema: &mut Schema, value: Node<'d>) {
        if let Some(name) = value
            .as_texts()
            .find(|name| kind(name).is_none() && *name != "any")
        {
            self.slip(
                value,
                format!("`{name}` is not a type, so any value is allowed"),
                "use one of JSON Schema's types",
            );
            return;
        }
        let has_null = value.as_texts().any(|name| name == "null")
            || value.items().any(|item| matches!(item.json, Json::Null));
        match kinds(value)[..] {
            [] if has_null || matches!(value.json, Json::Null) => schema.kind = Some(Type::Null),
            [only] => {
                schema.kind = Some(only);
                schema.nullable |= has_null;
            }
            _ => schema.nullable |= has_null,
        }
    }

    /// A list in `items` is a tuple in older drafts, but a list of one is meant for every item.
    fn item_list(&mut self, schema: &mut Schema, list: Node<'d>) {
        schema.prefix_items = list
            .items()
            .map(|item| self.lower(item, Role::Nested))
            .collect();
        if schema.prefix_items.len() == 1 {
            schema.items = schema.prefix_items.pop().map(Box::new);
        }
    }

    fn properties(&mut self, schema: &mut Schema, written: Node<'d>) {
        // Specs that are split into files sometimes refer to a whole map of properties.
        let properties = self
            .follow(written)
            .map_or(written, |followed| followed.node);
        if written.reference().is_some() && !self.schemas.enter(properties) {
            return;
        }
        schema
            .properties
            .reserve_exact(properties.json.members().len());
        for (name, property) in properties.members() {
            if name == "$ref" && !property.is_object() {
                continue;
            }
            if property.flag("required") == Some(true) {
                let message = format!("`required: true` on the property `{name}` is read as meant");
                self.slip(
                    property,
                    message,
                    "list the name in its object's `required`",
                );
                schema.required.push(name.to_owned());
            }
            schema
                .properties
                .insert(name.to_owned(), self.lower(property, Role::Nested));
        }
        if written.reference().is_some() {
            self.schemas.leave(properties);
        }
    }
}

impl<'d> read::Reader<'d> for Reader<'d> {
    type Node = Node<'d>;

    fn nested(&mut self, node: Node<'d>) -> Schema {
        self.lower(node, Role::Nested)
    }

    fn pattern(&mut self, written: &'d str, node: Node<'d>) -> Option<String> {
        self.enforced_pattern(written, node)
    }
}

impl<'d> read::Node<'d> for Node<'d> {
    fn get(self, key: &str) -> Option<Self> {
        self.get(key)
    }

    fn members(self) -> impl Iterator<Item = (&'d str, Self)> {
        self.members()
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.items()
    }

    fn as_text(self) -> Option<&'d str> {
        self.as_text()
    }

    fn as_flag(self) -> Option<bool> {
        self.as_flag()
    }

    fn to_value(self) -> Value {
        self.to_value()
    }
}

/// Reads `key` if it is an annotation that only specs have.
fn annotate(schema: &mut Schema, key: &str, value: Node) {
    match key {
        "title" => {
            let title = value.as_text().filter(|title| !title.is_empty());
            schema.notes.title = title.map(Box::from);
        }
        "x-nullable" => read::annotation(schema, "nullable", value),
        "readOnly" => schema.notes.read_only = value.as_flag() == Some(true),
        "writeOnly" => schema.notes.write_only = value.as_flag() == Some(true),
        "xml" => schema.xml = Some(Box::new(xml(value))),
        "example" | "examples" | "x-example" => {
            schema.notes.example = examples::short(key, value).or(schema.notes.example.take());
        }
        _ if key.starts_with("x-") => {
            schema.notes.marker = schema.notes.marker.or(marker(key, value));
        }
        _ => {}
    }
}

/// How an extension marks a value as sensitive, if it does.
pub(super) fn marker(key: &str, value: Node) -> Option<Marker> {
    if matches!(value.json, Json::Null) || value.as_flag() == Some(false) {
        return None;
    }
    match key {
        "x-sensitive" | "x-secret" | "x-ms-secret" => Some(Marker::Secret),
        "x-pii" => Some(Marker::Regulated),
        "x-twilio" if value.has("pii") => Some(Marker::Personal),
        _ => None,
    }
}

fn xml(node: Node) -> Xml {
    let text = |key| node.text(key).map(str::to_owned);
    let node_type = node.text("nodeType");
    Xml {
        name: text("name"),
        namespace: text("namespace"),
        prefix: text("prefix"),
        attribute: node.flag("attribute") == Some(true) || node_type == Some("attribute"),
        text: matches!(node_type, Some("text" | "cdata")) || node.flag("x-ms-text") == Some(true),
        wrapped: node.flag("wrapped") == Some(true) || node_type == Some("element"),
    }
}

/// Gives every spelling of a file the format `binary`, and of base64 text the format `byte`.
fn mark_file(schema: &mut Schema, node: Node) {
    let is_file = match (node.text("contentEncoding"), node.text("contentMediaType")) {
        (Some("binary"), _) => true,
        (Some("base64"), _) => {
            schema.format = Some("byte".into());
            return;
        }
        (None, Some(media_type)) if !is_text_media(media_type) => match schema.kind {
            None => schema.properties.is_empty(),
            kind => kind == Some(Type::String),
        },
        _ => false,
    };
    if is_file
        || node.text("type").is_some_and(names_a_file)
        || (schema.format.as_deref().is_some_and(names_a_file)
            && matches!(schema.kind, None | Some(Type::String | Type::Object))
            && schema.properties.is_empty())
    {
        schema.kind = Some(Type::String);
        schema.format = Some("binary".into());
    }
}

fn is_text_media(media_type: &str) -> bool {
    media_type.starts_with("text/")
        || ["json", "xml", "jwt", "yaml"]
            .iter()
            .any(|word| media_type.contains(word))
}

fn names_a_file(name: &str) -> bool {
    name.eq_ignore_ascii_case("file") || matches!(name, "binary" | "__file" | "MultipartFile")
}

/// A type by its name, or by a name that programming languages give it.
pub(super) fn kind(name: &str) -> Option<Type> {
    Some(match name {
        "bool" => Type::Boolean,
        "int" | "int32" | "int64" | "long" => Type::Integer,
        "float" | "double" | "decimal" => Type::Number,
        "__file" | "multipartfile" => Type::String,
        "file" | "binary" | "date" | "datetime" | "date-time" | "uuid" | "text" => Type::String,
        "list" => Type::Array,
        _ if name.bytes().any(|byte| byte.is_ascii_uppercase()) => {
            return kind(&name.to_ascii_lowercase());
        }
        _ => return Type::named(name),
    })
}

/// The distinct types that `type` names, null aside.
fn kinds(value: Node) -> Vec<Type> {
    let mut kinds = Vec::new();
    for kind in value.as_texts().filter_map(kind) {
        if kind != Type::Null && !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    if kinds.contains(&Type::Number) {
        kinds.retain(|kind| *kind != Type::Integer);
    }
    kinds
}

/// Turns a list of types into branches, unless one of them is unknown.
pub(super) fn split_types(schema: &mut Schema, node: Node) {
    if let Some(list) = node.get("type")
        && list.items().nth(1).is_some()
        && schema.kind.is_none()
        && list.as_texts().all(|name| kind(name).is_some())
    {
        read::split_types(schema, &kinds(list));
    }
}
