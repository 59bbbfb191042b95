//! Reads the keywords under which a value's failure counts: `not`, `if` and `dependentSchemas`.
//!
//! Elsewhere a rule that is read loosely lets a bad value through to the API. Here it would refuse
//! a good one, so a condition is read exactly or not at all.

use std::collections::HashSet;

use openapi2mcp_contract::Schema;

use super::{Role, pattern, weight};
use crate::spec::load::{Json, Node};
use crate::spec::model::reader::Reader;

/// Keywords that are not enforced, or not in full.
const LOOSELY_READ: [&str; 5] = [
    "maxContains",
    "minContains",
    "unevaluatedItems",
    "unevaluatedProperties",
    "$dynamicRef",
];
/// Keywords whose own keys are the author's names.
const NAME_MAPS: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];
/// Keywords that hold one schema or a list of them.
const APPLICATORS: [&str; 12] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "items",
    "prefixItems",
    "contains",
    "additionalProperties",
    "propertyNames",
];
/// A condition that leads to more schemas than this is left to the API.
const MAX_NODES: usize = 2000;

impl<'d> Reader<'d> {
    pub(super) fn dependencies(&mut self, schema: &mut Schema, rules: Node<'d>, node: Node<'d>) {
        for (name, rule) in rules.members() {
            if let Json::Array(_) = rule.json {
                let names = rule.as_texts().map(str::to_owned).collect();
                schema.dependent_required.push((name.to_owned(), names));
                continue;
            }
            let present = Schema {
                required: vec![name.to_owned()],
                ..Schema::default()
            };
            let mut rule = self.lower(rule, Role::Part);
            // As a plain branch, its properties would be taken for those of the closed object.
            if node.flag("additionalProperties") == Some(false) {
                rule = negated(negated(rule));
            }
            schema.all_of.push(either(negated(present), rule));
        }
    }

    pub(super) fn conditional(&mut self, schema: &mut Schema, test: Node<'d>, node: Node<'d>) {
        let Some(test) = self.condition(test) else {
            return;
        };
        if !self.spend(weight(&test)) {
            return;
        }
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

    /// A schema whose failure counts, if it can be read exactly.
    pub(super) fn condition(&mut self, node: Node<'d>) -> Option<Schema> {
        self.schemas.conditions += 1;
        let schema = self.lower(node, Role::Part);
        self.schemas.conditions -= 1;
        let is_hollow = node.members().next().is_some()
            && Schema {
                format: None,
                ..schema.clone()
            } == Schema::default();
        if is_hollow || !self.is_exact(node) {
            return None;
        }
        Some(schema)
    }

    /// The rule that no two of the branches hold, which makes their union a `oneOf`.
    pub(super) fn at_most_one(&mut self, branches: &[Schema]) -> Option<Schema> {
        let bytes: usize = branches.iter().map(weight).sum();
        if branches.len() < 2 || !self.spend(bytes.saturating_mul(branches.len())) {
            return None;
        }
        let overlaps = (1..branches.len()).map(|index| Schema {
            all_of: vec![branches[index].clone()],
            any_of: branches[..index].to_vec(),
            ..Schema::default()
        });
        Some(negated(Schema::union(overlaps.collect())))
    }

    fn is_exact(&self, condition: Node<'d>) -> bool {
        let mut seen = HashSet::new();
        // Each with whether a reference led to it. A shared schema is read once, and loosely.
        let mut pending = vec![(condition, false)];
        while let Some((node, is_shared)) = pending.pop() {
            if !seen.insert((node.identity(), is_shared)) {
                continue;
            }
            if seen.len() > MAX_NODES || is_loosely_read(node) || (is_shared && node.has("oneOf")) {
                return false;
            }
            if let Some(reference) = node.reference() {
                let Ok(target) = self.document.resolve(node, reference) else {
                    return false;
                };
                pending.push((target, true));
            }
            pending.extend(subschemas(node).map(|inner| (inner, is_shared)));
        }
        true
    }
}

fn is_loosely_read(node: Node<'_>) -> bool {
    let mut patterns = node
        .map("patternProperties")
        .map(|(written, _)| written)
        .chain(node.text("pattern"));
    LOOSELY_READ.iter().any(|key| node.has(key))
        || patterns.any(|written| pattern::read(written).is_err())
}

fn subschemas(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let named = NAME_MAPS.iter().flat_map(move |key| node.map(key));
    let applied = APPLICATORS.iter().filter_map(move |key| node.get(key));
    let applied = applied.flat_map(|value| value.items().chain([value]));
    named.map(|(_, inner)| inner).chain(applied)
}

fn either(first: Schema, second: Schema) -> Schema {
    Schema::union(vec![first, second])
}

fn negated(schema: Schema) -> Schema {
    Schema {
        not: Some(Box::new(schema)),
        ..Schema::default()
    }
}
