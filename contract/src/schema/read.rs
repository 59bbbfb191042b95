//! Reads JSON Schema into the contracts' dialect.
//!
//! [`keyword`] and the functions after it say what the standard means. [`from_json`] needs no
//! more. The generator adds what only specs have: older drafts, slips, and references to merge.

use std::mem::take;

use serde_json::{Number, Value};

use super::{Schema, Type, pattern};

/// A value in a document that holds schemas.
pub trait Node<'d>: Copy {
    /// The member `key`, unless it is null.
    fn get(self, key: &str) -> Option<Self>;
    fn members(self) -> impl Iterator<Item = (&'d str, Self)>;
    fn items(self) -> impl Iterator<Item = Self>;
    /// A string, or the digits of a number.
    fn as_text(self) -> Option<&'d str>;
    fn as_flag(self) -> Option<bool>;
    fn to_value(self) -> Value;
}

/// What [`keyword`] leaves to its caller.
pub trait Reader<'d> {
    type Node: Node<'d>;

    /// The schema of a property or an item.
    fn nested(&mut self, node: Self::Node) -> Schema;
    /// The pattern to enforce, if any.
    fn pattern(&mut self, written: &'d str, node: Self::Node) -> Option<String>;
}

/// Reads a schema that a program wrote. Each reference becomes `prefix` and the text of its `$ref`.
pub fn from_json(schema: &Value, prefix: &str) -> Schema {
    JsonReader { prefix }.nested(schema)
}

/// Reads the member `key` of `node`, if it is a keyword whose meaning needs no other schema of the
/// same value.
pub fn keyword<'d, R: Reader<'d>>(
    reader: &mut R,
    schema: &mut Schema,
    key: &str,
    value: R::Node,
    node: R::Node,
) {
    match key {
        "format" => schema.format = value.as_text().map(str::to_owned),
        "enum" if node.members().all(|(other, _)| other != "const") => {
            schema.choices = value.items().map(Node::to_value).collect();
        }
        "const" => schema.choices = vec![value.to_value()],

        "minimum" => schema.minimum = number(value),
        "maximum" => schema.maximum = number(value),
        "exclusiveMinimum" => schema.exclusive_minimum = number(value),
        "exclusiveMaximum" => schema.exclusive_maximum = number(value),
        "multipleOf" => schema.multiple_of = number(value).filter(|step| step.as_f64() > Some(0.0)),

        "minLength" => schema.min_length = count(value),
        "maxLength" => schema.max_length = count(value),
        "pattern" => {
            if let Some(written) = value.as_text() {
                schema.pattern = reader.pattern(written, value);
            }
        }

        "minItems" => schema.min_items = count(value),
        "maxItems" => schema.max_items = count(value),
        "uniqueItems" => schema.unique_items = value.as_flag() == Some(true),
        "items" => schema.items = Some(Box::new(reader.nested(value))),
        "prefixItems" => {
            schema.prefix_items = value.items().map(|item| reader.nested(item)).collect();
        }
        "contains" if node.get("minContains").and_then(Node::as_text) != Some("0") => {
            schema.contains = Some(Box::new(reader.nested(value)));
        }

        "minProperties" => schema.min_properties = count(value),
        "maxProperties" => schema.max_properties = count(value),
        "required" => {
            let names = value.items().filter_map(Node::as_text);
            schema.required.extend(names.map(str::to_owned));
        }
        "additionalProperties" => match value.as_flag() {
            Some(false) => schema.closed = true,
            Some(true) => schema.additional_properties = Some(Box::default()),
            None => schema.additional_properties = Some(Box::new(reader.nested(value))),
        },
        "patternProperties" => {
            for (written, member) in value.members() {
                if let Some(pattern) = reader.pattern(written, member) {
                    let rules = reader.nested(member);
                    schema.pattern_properties.push((pattern, rules));
                }
            }
        }
        "propertyNames" => schema.property_names = Some(Box::new(reader.nested(value))),
        _ => annotation(schema, key, value),
    }
}

/// Reads `key` if it is a keyword that may stand beside a reference.
pub fn annotation<'d>(schema: &mut Schema, key: &str, value: impl Node<'d>) {
    match key {
        "description" => {
            let text = value.as_text().filter(|text| !text.is_empty());
            schema.description = text.map(str::to_owned);
        }
        "default" => {
            let default = value.to_value();
            if !default.is_null() {
                schema.default = Some(Box::new(default));
            }
        }
        "nullable" => schema.nullable |= value.as_flag() == Some(true),
        _ => {}
    }
}

/// Reads the distinct types that `type` names, after the other keywords.
fn types(schema: &mut Schema, kinds: &[Type]) {
    let has_null = kinds.contains(&Type::Null);
    let others = kinds.iter().copied().filter(|&kind| kind != Type::Null);
    match others.collect::<Vec<_>>()[..] {
        [] if has_null => schema.kind = Some(Type::Null),
        [] => {}
        [only] => {
            schema.kind = Some(only);
            schema.nullable |= has_null;
        }
        ref several => {
            schema.nullable |= has_null;
            split_types(schema, several);
        }
    }
}

/// Gives each type a branch. Arrays and objects take their structure with them.
pub fn split_types(schema: &mut Schema, kinds: &[Type]) {
    let mut branches: Vec<Schema> = kinds.iter().copied().map(Schema::of).collect();
    if !schema.any_of.is_empty() {
        return schema.all_of.push(Schema::union(branches));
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

/// Moves a null among the branches of `anyOf` or `oneOf` to `nullable`.
pub fn take_null_branch(schema: &mut Schema, branches: &mut Vec<Schema>) {
    let written = branches.len();
    branches.retain(|branch| branch.kind != Some(Type::Null));
    if branches.len() == written {
        return;
    }
    schema.nullable = true;
    if branches.is_empty() {
        schema.kind.get_or_insert(Type::Null);
    }
}

/// Requires one of the branches, as well as one of any that the schema has.
pub fn add_union(schema: &mut Schema, branches: Vec<Schema>) {
    if schema.any_of.is_empty() {
        schema.any_of = branches;
    } else if !branches.is_empty() {
        schema.all_of.push(Schema::union(branches));
    }
}

/// Moves a null among the choices to `nullable`.
pub fn take_null_choice(schema: &mut Schema) {
    if !schema.choices.contains(&Value::Null) {
        return;
    }
    schema.choices.retain(|choice| !choice.is_null());
    if schema.choices.is_empty() {
        schema.kind = Some(Type::Null);
    } else {
        schema.nullable = true;
    }
}

fn number<'d>(value: impl Node<'d>) -> Option<Number> {
    let number: Number = value.as_text()?.parse().ok()?;
    number.as_f64()?;
    Some(number)
}

/// A count too large for the contract bounds nothing that fits in a message.
fn count<'d>(value: impl Node<'d>) -> Option<u32> {
    let count = number(value)?.as_f64()?;
    if !(0.0..=f64::from(u32::MAX)).contains(&count) {
        return None;
    }
    Some(count as u32)
}

struct JsonReader<'p> {
    prefix: &'p str,
}

impl<'d> Reader<'d> for JsonReader<'_> {
    type Node = &'d Value;

    fn nested(&mut self, node: &'d Value) -> Schema {
        if *node == false {
            return Schema::nothing();
        }
        let mut schema = Schema::default();
        for (key, value) in node.members() {
            match key {
                "$ref" => {
                    schema.reference = value.as_str().map(|to| format!("{}{to}", self.prefix));
                }
                "properties" => {
                    for (name, property) in value.members() {
                        let rules = self.nested(property);
                        schema.properties.insert(name.to_owned(), rules);
                    }
                }
                "anyOf" | "oneOf" => {
                    let mut branches = value.items().map(|item| self.nested(item)).collect();
                    take_null_branch(&mut schema, &mut branches);
                    add_union(&mut schema, branches);
                }
                "allOf" => {
                    let parts = value.items().map(|item| self.nested(item));
                    schema.all_of.extend(parts);
                }
                "not" => schema.not = Some(Box::new(self.nested(value))),
                _ => keyword(self, &mut schema, key, value, node),
            }
        }
        let names = node["type"].items().chain([&node["type"]]);
        let kinds: Vec<Type> = names
            .filter_map(|name| Type::named(name.as_str()?))
            .collect();
        types(&mut schema, &kinds);
        take_null_choice(&mut schema);
        schema
    }

    /// No API checks the value afterwards, so a pattern that cannot be enforced stays, and refuses.
    fn pattern(&mut self, written: &'d str, _: &'d Value) -> Option<String> {
        Some(pattern::read(written).unwrap_or_else(|_| written.to_owned()))
    }
}

impl<'d> Node<'d> for &'d Value {
    fn get(self, key: &str) -> Option<Self> {
        Value::get(self, key).filter(|value| !value.is_null())
    }

    fn members(self) -> impl Iterator<Item = (&'d str, Self)> {
        let members = self.as_object().into_iter().flatten();
        members.map(|(key, value)| (key.as_str(), value))
    }

    fn items(self) -> impl Iterator<Item = Self> {
        self.as_array().into_iter().flatten()
    }

    fn as_text(self) -> Option<&'d str> {
        match self {
            Value::Number(number) => Some(number.as_str()),
            other => other.as_str(),
        }
    }

    fn as_flag(self) -> Option<bool> {
        self.as_bool()
    }

    fn to_value(self) -> Value {
        self.clone()
    }
}
