//! Lowers a spec's schemas to the contracts' dialect: [`Reader::schema`].
//!
//! A reference stays a reference, and its target is lowered once, so the work follows the size of
//! the spec and not the number of paths through it.

mod conditions;
mod discriminator;
pub(super) mod examples;
mod finish;
mod keywords;
mod merge;
mod pattern;
mod shared;
mod values;

use openapi2mcp_contract::schema::read;
use openapi2mcp_contract::{Schema, Type};

pub(crate) use self::merge::is_annotation;
pub(super) use self::shared::Schemas;
use super::reader::Reader;
use crate::spec::load::{Json, Node, Version};

/// What one schema counts for against the size limit.
const SCHEMA_BYTES: usize = 400;

/// How a schema stands to the one that holds it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It is a shared schema, a body or a parameter.
    Top,
    /// It describes a property or an item.
    Nested,
    /// It is one of several for the same value, so its siblings may supply what it lacks.
    Part,
}

impl<'d> Reader<'d> {
    /// The schema of a body, a reply or a parameter. One that operations share `through` a
    /// reference to its holder is lowered once.
    pub(super) fn schema(&mut self, node: Node<'d>, through: Option<&str>) -> Schema {
        match through {
            Some(reference) if has_inline_structure(node) => self.share(node, reference),
            _ => self.lower(node, Role::Top),
        }
    }

    pub(super) fn empty_schema(&mut self) -> Schema {
        self.spend(SCHEMA_BYTES);
        Schema::default()
    }

    /// Puts on a parameter's schema what the parameter itself says of its value.
    pub(super) fn annotate_parameter(&mut self, schema: &mut Schema, parameter: Node) {
        if let Some(description) = parameter
            .text("description")
            .filter(|text| !text.is_empty())
        {
            self.spend(description.len());
            schema.description = Some(description.to_owned());
        }
        let mut members = parameter.members();
        if let Some(example) = members.find_map(|(key, value)| examples::short(key, value)) {
            schema.notes.example = Some(example);
        }
        if schema.notes.marker.is_none() {
            let mut members = parameter.members();
            schema.notes.marker = members.find_map(|(key, value)| keywords::marker(key, value));
        }
    }

    fn lower(&mut self, node: Node<'d>, role: Role) -> Schema {
        if !self.spend(SCHEMA_BYTES) {
            return Schema::default();
        }
        if !node.is_object() {
            return self.shorthand(node);
        }
        // Most nodes are a bare reference.
        if let (Some(reference), [_]) = (node.reference(), node.json.members()) {
            return self.refer(node, reference);
        }
        let mut parts = Vec::new();
        let own = self.gather(node, &mut parts);
        let mut schema = if parts.is_empty() {
            own
        } else {
            parts.push(own);
            self.combine(parts, node, role)
        };
        examples::hand_down(&mut schema, node);
        self.review(&mut schema, node, role);
        schema
    }

    /// A boolean schema, or the name of a type where a schema belongs.
    fn shorthand(&mut self, node: Node) -> Schema {
        match node.json {
            Json::Bool(false) => Schema::nothing(),
            Json::Bool(true) | Json::Null => Schema::default(),
            _ => {
                self.slip(
                    node,
                    "this is not a schema",
                    "write an object, such as `{type: string}`",
                );
                Schema {
                    kind: node.as_text().and_then(keywords::kind),
                    ..Schema::default()
                }
            }
        }
    }

    /// Gives the node's own rules, and adds to `parts` the other schemas that must hold.
    fn gather(&mut self, node: Node<'d>, parts: &mut Vec<Schema>) -> Schema {
        let inside = node
            .members()
            .map(|(_, value)| value.json.members().len() + value.json.items().len());
        if !self.affords(inside.sum::<usize>().saturating_mul(SCHEMA_BYTES)) {
            return Schema::default();
        }
        let reference = node
            .reference()
            .or_else(|| node.json.get("$dynamicRef")?.as_str());
        if let Some(reference) = reference {
            parts.push(self.refer(node, reference));
            // Before 3.1 the rules beside a reference do not count.
            if self.document.version < Version::OpenApi31 {
                return self.annotations(node);
            }
        }
        for member in node.list("allOf") {
            self.spend(SCHEMA_BYTES);
            let rules = if member.is_object() {
                self.gather(member, parts)
            } else {
                self.shorthand(member)
            };
            parts.push(rules);
        }
        let mut own = self.keywords(node);
        for key in ["oneOf", "anyOf"] {
            self.alternatives(node, key, &mut own, parts);
        }
        keywords::split_types(&mut own, node);
        own
    }

    /// Reads `oneOf` or `anyOf`. A null branch becomes `nullable`, and a lone branch a part.
    fn alternatives(
        &mut self,
        node: Node<'d>,
        key: &str,
        own: &mut Schema,
        parts: &mut Vec<Schema>,
    ) {
        let mut branches = Vec::with_capacity(node.list(key).count());
        branches.extend(
            node.list(key)
                .map(|written| self.lower(written, Role::Part)),
        );
        if key == "oneOf" && self.schemas.conditions > 0 {
            own.all_of.extend(self.at_most_one(&branches));
        }
        read::take_null_branch(own, &mut branches);
        self.label_branches(node, &mut branches);
        if branches.len() == 1 {
            parts.append(&mut branches);
        } else {
            read::add_union(own, branches);
        }
    }

    /// Warns of the slips in a schema that is whole. `finish` mends them, once no merge can.
    fn review(&mut self, schema: &mut Schema, node: Node<'d>, role: Role) {
        if values::conform(schema) {
            let message = "`enum` or `default` does not fit the schema's type; what cannot be converted is dropped";
            self.slip(node, message, "write the values in the declared type");
        }
        if role == Role::Part || self.schemas.conditions > 0 || schema.reference.is_some() {
            return;
        }
        if schema.kind.is_none()
            && !node.has("type")
            && !node.has("allOf")
            && let Some(kind) = finish::implied_kind(schema)
        {
            let name = if kind == Type::Array {
                "an array"
            } else {
                "an object"
            };
            self.slip(
                node,
                format!("this schema has no `type`, and is read as {name}"),
                "add its `type`",
            );
        }
        if schema.kind == Some(Type::Array)
            && schema.items.is_none()
            && self.document.version < Version::OpenApi31
        {
            self.slip(
                node,
                "this array has no `items`, so it may hold anything",
                "add `items`",
            );
        }
        if let Some(name) = finish::stray_names(schema).next()
            && !finish::may_declare_elsewhere(schema)
        {
            let message = format!("`{name}` is required but is not a property, and is ignored");
            self.slip(
                node.get("required").unwrap_or(node),
                message,
                "declare the property, or remove it from `required`",
            );
        }
    }
}

/// Whether a schema spells out members or branches, for itself or for its items.
fn has_inline_structure(node: Node) -> bool {
    let described = node.get("items").unwrap_or(node);
    node.reference().is_none()
        && ["properties", "allOf", "anyOf", "oneOf"]
            .into_iter()
            .any(|key| described.has(key))
}

/// About how many bytes a copy of the schema takes.
pub(super) fn weight(schema: &Schema) -> usize {
    let names = schema.choices.len() + schema.required.len() + schema.notes.inherits.len();
    SCHEMA_BYTES
        + 48 * names
        + schema.description.as_ref().map_or(0, String::len)
        + schema.children().map(weight).sum::<usize>()
}
