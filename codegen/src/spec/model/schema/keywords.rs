//! Reads the keywords that a schema has of its own: [`Reader::keywords`].

use std::mem::take;

use indexmap::IndexSet;
use openapi2mcp_contract::{Schema, Type, Xml};
use serde_json::Number;

use super::{Role, values, weight};
use crate::spec::load::{Json, Node};
use crate::spec::model::reader::Reader;

impl<'d> Reader<'d> {
    /// Everything but `$ref`, `allOf`, `anyOf` and `oneOf`.
    pub(super) fn keywords(&mut self, node: Node<'d>) -> Schema {
        let mut schema = Schema::default();
        for (key, value) in node.members() {
            if !annotate(&mut schema, key, value) && !bound(&mut schema, key, value) {
                self.rule(&mut schema, key, value, node);
            }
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
        values::take_null(&mut schema);
        self.spend(schema.description.as_ref().map_or(0, String::len) + 48 * schema.choices.len());
        schema
    }

    /// Only what may stand beside a reference, and a format that marks a secret.
    pub(super) fn annotations(&mut self, node: Node<'d>) -> Schema {
        let mut schema = Schema::default();
        for (key, value) in node.members() {
            annotate(&mut schema, key, value);
        }
        schema.format = node
            .text("format")
            .filter(|format| *format == "password")
            .map(str::to_owned);
        schema
    }

    fn rule(&mut self, schema: &mut Schema, key: &str, value: Node<'d>, node: Node<'d>) {
        match key {
            "type" => self.types(schema, value),
            "format" => schema.format = value.as_text().map(str::to_owned),
            "enum" if node.json.get("const").is_none() => {
                schema.choices = value.items().map(Node::to_value).collect()
            }
            "const" => schema.choices = vec![value.to_value()],
            "pattern" => {
                schema.pattern = value
                    .as_text()
                    .and_then(|pattern| self.pattern(pattern, value))
            }
            "items" if matches!(value.json, Json::Array(_)) => self.item_list(schema, value),
            "items" if matches!(value.json, Json::Bool(false)) => {
                schema.max_items = u32::try_from(node.list("prefixItems").count()).ok();
            }
            "items" => schema.items = Some(self.nested(value)),
            "prefixItems" => {
                schema.prefix_items = value
                    .items()
                    .map(|item| self.lower(item, Role::Nested))
                    .collect()
            }
            "contains" if node.text("minContains") != Some("0") => {
                schema.contains = Some(self.nested(value))
            }
            "properties" => self.properties(schema, value),
            "required" if value.as_flag().is_none() => {
                schema.required.extend(value.as_texts().map(str::to_owned))
            }
            "unevaluatedProperties" if node.has("additionalProperties") => {}
            "additionalProperties" | "unevaluatedProperties" => match value.as_flag() {
                Some(false) => schema.closed = true,
                Some(true) => schema.additional_properties = Some(Box::default()),
                None => schema.additional_properties = Some(self.nested(value)),
            },
            "patternProperties" => {
                for (pattern, member) in value.members() {
                    let rule = self
                        .pattern(pattern, member)
                        .map(|pattern| (pattern, self.lower(member, Role::Nested)));
                    schema.pattern_properties.extend(rule);
                }
            }
            "propertyNames" => schema.property_names = Some(self.nested(value)),
            "dependentRequired" | "dependentSchemas" | "dependencies" => {
                self.dependencies(schema, value)
            }
            "not" if value.is_object() => schema.not = self.condition(value).map(Box::new),
            "if" => self.conditional(schema, value, node),
            _ => {}
        }
    }

    fn nested(&mut self, node: Node<'d>) -> Box<Schema> {
        Box::new(self.lower(node, Role::Nested))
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
        match kinds(value).as_slice() {
            [] if has_null || matches!(value.json, Json::Null) => schema.kind = Some(Type::Null),
            kinds => {
                schema.kind = kinds.first().copied().filter(|_| kinds.len() == 1);
                schema.nullable |= has_null;
            }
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

    fn dependencies(&mut self, schema: &mut Schema, dependencies: Node<'d>) {
        for (name, rule) in dependencies.members() {
            if let Json::Array(_) = rule.json {
                schema.dependent_required.push((
                    name.to_owned(),
                    rule.as_texts().map(str::to_owned).collect(),
                ));
            } else {
                let present = Schema {
                    required: vec![name.to_owned()],
                    ..Schema::default()
                };
                schema
                    .all_of
                    .push(either(negated(present), self.lower(rule, Role::Part)));
            }
        }
    }

    fn conditional(&mut self, schema: &mut Schema, test: Node<'d>, node: Node<'d>) {
        let Some(test) = self.condition(test).filter(|test| self.spend(weight(test))) else {
            return;
        };
        if let Some(then) = node.get("then") {
            schema
                .all_of
                .push(either(negated(test.clone()), self.lower(then, Role::Part)));
        }
        if let Some(otherwise) = node.get("else") {
            schema
                .all_of
                .push(either(test, self.lower(otherwise, Role::Part)));
        }
    }

    /// A schema whose failure counts. Loosened, it would refuse good values, so then there is none.
    fn condition(&mut self, node: Node<'d>) -> Option<Schema> {
        let dropped = self.schemas.dropped_patterns;
        self.schemas.conditions += 1;
        let schema = self.lower(node, Role::Part);
        self.schemas.conditions -= 1;
        let is_hollow = node.members().next().is_some()
            && Schema {
                format: None,
                ..schema.clone()
            } == Schema::default();
        (dropped == self.schemas.dropped_patterns && !is_hollow).then_some(schema)
    }
}

fn either(first: Schema, second: Schema) -> Schema {
    Schema {
        any_of: vec![first, second],
        ..Schema::default()
    }
}

fn negated(schema: Schema) -> Schema {
    Schema {
        not: Some(Box::new(schema)),
        ..Schema::default()
    }
}

/// Reads `key` if it is an annotation, and says whether it was.
fn annotate(schema: &mut Schema, key: &str, value: Node) -> bool {
    let is_set = || value.as_flag() == Some(true);
    let text = || value.as_text().filter(|text| !text.is_empty());
    match key {
        "description" => schema.description = text().map(str::to_owned),
        "title" => schema.notes.title = text().map(Box::from),
        "default" if !matches!(value.json, Json::Null) => {
            schema.default = Some(Box::new(value.to_value()))
        }
        "nullable" | "x-nullable" => schema.nullable |= is_set(),
        "readOnly" => schema.notes.read_only = is_set(),
        "writeOnly" => schema.notes.write_only = is_set(),
        "xml" => schema.xml = Some(Box::new(xml(value))),
        _ if key.starts_with("x-") => {
            schema.notes.marker = schema.notes.marker.or(marker(key, value))
        }
        _ => return false,
    }
    true
}

/// Reads `key` if it is a bound, and says whether it was.
fn bound(schema: &mut Schema, key: &str, value: Node) -> bool {
    let number = || {
        value
            .as_text()?
            .parse::<Number>()
            .ok()
            .filter(|number| number.as_f64().is_some())
    };
    // A count too large for the contract bounds nothing that fits in a message.
    let count = || {
        number()?
            .as_f64()
            .filter(|count| (0.0..=f64::from(u32::MAX)).contains(count))
            .map(|count| count as u32)
    };
    match key {
        "minimum" => schema.minimum = number(),
        "maximum" => schema.maximum = number(),
        "exclusiveMinimum" => schema.exclusive_minimum = number(),
        "exclusiveMaximum" => schema.exclusive_maximum = number(),
        "multipleOf" => schema.multiple_of = number().filter(|step| step.as_f64() > Some(0.0)),
        "minLength" => schema.min_length = count(),
        "maxLength" => schema.max_length = count(),
        "minItems" => schema.min_items = count(),
        "maxItems" => schema.max_items = count(),
        "minProperties" => schema.min_properties = count(),
        "maxProperties" => schema.max_properties = count(),
        "uniqueItems" => schema.unique_items = value.as_flag() == Some(true),
        _ => return false,
    }
    true
}

/// The extension's name, if it marks a value as sensitive.
pub(super) fn marker(key: &str, value: Node) -> Option<&'static str> {
    match key {
        "x-twilio" => value.has("pii").then_some("x-twilio"),
        _ if matches!(value.json, Json::Null) || value.as_flag() == Some(false) => None,
        _ => ["x-sensitive", "x-secret", "x-ms-secret", "x-pii"]
            .into_iter()
            .find(|marker| *marker == key),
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
    let is_text = |media_type: &str| {
        media_type.starts_with("text/")
            || ["json", "xml", "jwt", "yaml"]
                .iter()
                .any(|word| media_type.contains(word))
    };
    let is_file = match (node.text("contentEncoding"), node.text("contentMediaType")) {
        (Some("binary"), _) => true,
        (Some("base64"), _) => {
            schema.format = Some("byte".into());
            return;
        }
        (None, Some(media_type)) => match schema.kind {
            None => schema.properties.is_empty(),
            kind => kind == Some(Type::String) && !is_text(media_type),
        },
        _ => false,
    };
    let is_named = |name: &str| name.eq_ignore_ascii_case("file") || name == "binary";
    if is_file
        || node.text("type").is_some_and(is_named)
        || (schema.format.as_deref().is_some_and(is_named)
            && matches!(schema.kind, None | Some(Type::String | Type::Object))
            && schema.properties.is_empty())
    {
        schema.kind = Some(Type::String);
        schema.format = Some("binary".into());
    }
}

/// A type by its name, or by a name that programming languages give it.
pub(super) fn kind(name: &str) -> Option<Type> {
    Some(match name {
        "null" => Type::Null,
        "boolean" | "bool" => Type::Boolean,
        "integer" | "int" | "int32" | "int64" | "long" => Type::Integer,
        "number" | "float" | "double" | "decimal" => Type::Number,
        "string" | "file" | "binary" | "date" | "datetime" | "date-time" | "uuid" | "text" => {
            Type::String
        }
        "array" | "list" => Type::Array,
        "object" => Type::Object,
        _ if name.bytes().any(|byte| byte.is_ascii_uppercase()) => {
            return kind(&name.to_ascii_lowercase());
        }
        _ => return None,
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

/// Turns a list of types into branches. Arrays and objects take their structure with them.
pub(super) fn split_types(schema: &mut Schema, node: Node) {
    let Some(list) = node
        .get("type")
        .filter(|list| list.items().nth(1).is_some() && schema.kind.is_none())
    else {
        return;
    };
    if list.as_texts().any(|name| kind(name).is_none()) {
        return;
    }
    let kinds = kinds(list).into_iter();
    let mut branches: Vec<_> = kinds
        .map(|kind| Schema {
            kind: Some(kind),
            ..Schema::default()
        })
        .collect();
    if !schema.any_of.is_empty() {
        return schema.all_of.push(Schema {
            any_of: branches,
            ..Schema::default()
        });
    }
    for branch in &mut branches {
        if branch.kind == Some(Type::Array) {
            branch.items = schema.items.take();
            branch.prefix_items = take(&mut schema.prefix_items);
        } else if branch.kind == Some(Type::Object) {
            branch.properties = take(&mut schema.properties);
            branch.required = take(&mut schema.required);
            branch.additional_properties = schema.additional_properties.take();
            branch.pattern_properties = take(&mut schema.pattern_properties);
            branch.closed = take(&mut schema.closed);
        }
    }
    schema.any_of = branches;
}
