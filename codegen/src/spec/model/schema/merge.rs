//! Merges the schemas that must all hold into one: [`Reader::combine`].

use std::cmp::Ordering;
use std::collections::HashSet;
use std::hash::Hash;
use std::mem::take;

use indexmap::IndexSet;
use openapi2mcp_contract::decimal;
use openapi2mcp_contract::{Schema, Type};
use serde_json::Number;

use super::shared::State;
use super::{Role, keywords, values, weight};
use crate::spec::load::Node;
use crate::spec::model::reader::{Reader, chase};

/// How many references deep two schemas of one property are merged. Recursive ones have no end.
const MAX_EXPANSIONS: usize = 3;

impl<'d> Reader<'d> {
    /// One schema for all the parts of `node`, of which the last is its own rules.
    pub(super) fn combine(&mut self, mut parts: Vec<Schema>, node: Node<'d>, role: Role) -> Schema {
        if self.is_one_reference(&parts, node, role) {
            let mut schema = Schema::default();
            for mut part in parts {
                schema.reference = schema.reference.or(part.reference.take());
                annotate(&mut schema, &mut part);
            }
            return schema;
        }
        // Inside a shared schema the base may be that very schema, and copies could nest without
        // end. So the merge gets an entry of its own, and waits.
        if role != Role::Top
            && let Some(&outer) = self.schemas.active.last()
            && let Some(base) = parts.iter().find_map(|part| part.reference.as_ref())
        {
            let outer = self.schemas.name(outer);
            let name = format!("{}_{base}", &outer[..outer.floor_char_boundary(64)]);
            let description = parts.iter().rev().find_map(|part| part.description.clone());
            parts.shrink_to_fit();
            let index = self.schemas.add(&name, None, State::Parts(parts));
            return Schema {
                description,
                ..self.schemas.reference(index)
            };
        }
        self.merge_all(parts)
    }

    /// Whether the parts are a reference, and nothing that its target does not already demand.
    fn is_one_reference(&self, parts: &[Schema], node: Node<'d>, role: Role) -> bool {
        let mut references = parts.iter().filter_map(|part| self.schemas.target(part));
        let (Some(index), None) = (references.next(), references.next()) else {
            return false;
        };
        let target = self.schemas.entries[index]
            .node
            .and_then(|target| chase(self.document, target).ok())
            .map(|target| target.node);
        // A subtype that adds nothing still is not the union of its siblings.
        let is_shared = role == Role::Top && !self.schemas.active.is_empty();
        if is_shared
            && node.has("allOf")
            && target.is_some_and(|target| target.has("discriminator"))
        {
            return false;
        }
        let kind = target
            .and_then(|target| target.text("type"))
            .and_then(keywords::kind);
        parts.iter().all(|part| {
            part.reference.is_some()
                || (has_only_a_type(part) && (part.kind.is_none() || part.kind == kind))
        })
    }

    pub(super) fn merge_all(&mut self, parts: Vec<Schema>) -> Schema {
        let mut merged = Schema::default();
        for part in parts {
            match self.expanded(part) {
                Ok(part) => self.merge(&mut merged, part, 0),
                Err(reference) => merged.all_of.push(*reference),
            }
        }
        values::conform(&mut merged);
        merged
    }

    /// A copy of what a reference stands for, or the reference if its target is broken, under way
    /// or too far down.
    fn expanded(&mut self, mut schema: Schema) -> Result<Schema, Box<Schema>> {
        let mut visited = Vec::new();
        while let Some(named) = self.schemas.target(&schema) {
            let index = self.own_entry(named);
            if visited.contains(&index)
                || self.schemas.active.len().max(visited.len()) >= self.document.max_depth
                || !self.spend(0)
            {
                return Err(Box::new(schema));
            }
            visited.push(index);
            self.lower_entry(index);
            let State::Lowered(target) = &self.schemas.entries[index].state else {
                return Err(Box::new(schema));
            };
            let mut target = Schema::clone(target);
            self.spend(weight(&target));
            // A parent may list its subtypes as branches, and a subtype is one of them already.
            let current = self
                .schemas
                .active
                .last()
                .map(|current| self.schemas.name(*current));
            let is_parent = self.schemas.entries[index]
                .node
                .is_some_and(|node| node.has("discriminator"));
            let is_current = |branch: &Schema| {
                let own = self
                    .schemas
                    .target(branch)
                    .and_then(|branch| self.schemas.entries[branch].own);
                current.is_some()
                    && (branch.reference.as_deref() == current
                        || (is_parent && own.as_ref() == self.schemas.active.last()))
            };
            if target.any_of.iter().any(is_current) {
                target.any_of.clear();
            }
            extend(
                &mut target.notes.inherits,
                vec![self.schemas.name(named).to_owned()],
            );
            annotate(&mut target, &mut schema);
            schema = target;
        }
        Ok(schema)
    }

    /// Adds the rules of `later` to `schema`; neither is a reference. Where the two contradict each
    /// other the later wins, since an override is what its author meant.
    fn merge(&mut self, schema: &mut Schema, mut later: Schema, expansions: usize) {
        annotate(schema, &mut later);
        merge_bounds(schema, &mut later);
        schema.kind = match (schema.kind, later.kind) {
            (Some(Type::Integer), Some(Type::Number)) | (_, None) => schema.kind,
            _ => later.kind,
        };
        // A marker of a secret must outlive any merge.
        if schema.format.as_deref() != Some("password") {
            schema.format = later.format.or(schema.format.take());
        }
        if !later.choices.is_empty() {
            let allowed: HashSet<_> = schema.choices.iter().collect();
            if later.choices.iter().any(|choice| allowed.contains(choice)) {
                later.choices.retain(|choice| allowed.contains(choice));
            }
            schema.choices = later.choices;
        }
        if schema.properties.is_empty() {
            schema.properties = take(&mut later.properties);
        }
        schema.properties.reserve_exact(later.properties.len());
        for (name, property) in later.properties {
            match schema.properties.get_mut(&name) {
                Some(earlier) => self.merge_member(earlier, property, expansions),
                None => drop(schema.properties.insert(name, property)),
            }
        }
        let members = [
            (&mut schema.items, later.items),
            (
                &mut schema.additional_properties,
                later.additional_properties,
            ),
            (&mut schema.property_names, later.property_names),
        ];
        for (earlier, later) in members {
            match (earlier, later) {
                (Some(earlier), Some(later)) => self.merge_member(earlier, *later, expansions),
                (earlier, later) => *earlier = earlier.take().or(later),
            }
        }
        schema.closed = (schema.closed || later.closed) && schema.additional_properties.is_none();
        extend(&mut schema.required, later.required);
        schema.pattern_properties.extend(later.pattern_properties);
        schema.dependent_required.extend(later.dependent_required);
        // Two bases with an ancestor in common both bring its rules.
        let known = schema.all_of.len();
        for rule in later.all_of {
            if !schema.all_of[..known].contains(&rule) {
                schema.all_of.push(rule);
            }
        }
        let rest = Schema {
            pattern: adopt(&mut schema.pattern, later.pattern),
            multiple_of: adopt(&mut schema.multiple_of, later.multiple_of),
            prefix_items: adopt(&mut schema.prefix_items, later.prefix_items),
            contains: adopt(&mut schema.contains, later.contains),
            any_of: adopt(&mut schema.any_of, later.any_of),
            not: adopt(&mut schema.not, later.not),
            ..Schema::default()
        };
        if !is_annotation(&rest) && !schema.all_of.contains(&rest) {
            schema.all_of.push(rest);
        }
    }

    /// Merges two schemas of one property or item, either of which may be a reference.
    fn merge_member(&mut self, earlier: &mut Schema, mut later: Schema, expansions: usize) {
        if is_annotation(&later)
            || (later.reference.is_some() && later.reference == earlier.reference)
            || *earlier == later
        {
            return annotate(earlier, &mut later);
        }
        if is_annotation(earlier) {
            annotate(earlier, &mut later);
            let mut annotations = take(earlier);
            annotate(&mut later, &mut annotations);
            *earlier = later;
            return;
        }
        let expansions =
            expansions + usize::from(earlier.reference.is_some() || later.reference.is_some());
        let expanded = if expansions <= MAX_EXPANSIONS {
            (
                self.expanded(earlier.clone()).ok(),
                self.expanded(later.clone()).ok(),
            )
        } else {
            (None, None)
        };
        match expanded {
            (Some(_), Some(subtype))
                if later.reference.is_some()
                    && earlier
                        .reference
                        .as_ref()
                        .is_some_and(|base| subtype.notes.inherits.contains(base)) =>
            {
                let mut annotations = std::mem::replace(
                    earlier,
                    Schema {
                        reference: later.reference.take(),
                        ..Schema::default()
                    },
                );
                annotate(earlier, &mut annotations);
                annotate(earlier, &mut later);
            }
            (Some(mut first), Some(second)) => {
                self.merge(&mut first, second, expansions);
                values::conform(&mut first);
                *earlier = first;
            }
            // Both are enforced, and the later is the one that is listed.
            _ => {
                let mut both = Schema::default();
                annotate(&mut both, &mut earlier.clone());
                annotate(&mut both, &mut later.clone());
                *earlier = Schema {
                    all_of: vec![take(earlier)],
                    any_of: vec![later],
                    ..both
                };
            }
        }
    }
}

/// Moves the annotations of `later` onto `schema`.
fn annotate(schema: &mut Schema, later: &mut Schema) {
    schema.nullable |= later.nullable;
    schema.description = later.description.take().or(schema.description.take());
    schema.default = later.default.take().or(schema.default.take());
    schema.xml = later.xml.take().or(schema.xml.take());
    let (notes, later) = (&mut schema.notes, take(&mut later.notes));
    notes.read_only |= later.read_only;
    notes.write_only |= later.write_only;
    notes.marker = notes.marker.or(later.marker);
    notes.title = later.title.or(notes.title.take());
    notes.example = later.example.or(notes.example.take());
    extend(&mut notes.inherits, later.inherits);
}

fn merge_bounds(schema: &mut Schema, later: &mut Schema) {
    tighten(&mut schema.minimum, &mut later.minimum, Ordering::Greater);
    tighten(
        &mut schema.exclusive_minimum,
        &mut later.exclusive_minimum,
        Ordering::Greater,
    );
    tighten(&mut schema.maximum, &mut later.maximum, Ordering::Less);
    tighten(
        &mut schema.exclusive_maximum,
        &mut later.exclusive_maximum,
        Ordering::Less,
    );
    schema.min_length = schema.min_length.max(later.min_length);
    schema.max_length = lowest(schema.max_length, later.max_length);
    schema.min_items = schema.min_items.max(later.min_items);
    schema.max_items = lowest(schema.max_items, later.max_items);
    schema.min_properties = schema.min_properties.max(later.min_properties);
    schema.max_properties = lowest(schema.max_properties, later.max_properties);
    schema.unique_items |= later.unique_items;
}

fn tighten(bound: &mut Option<Number>, later: &mut Option<Number>, tighter: Ordering) {
    if let Some(later) = later.take()
        && bound
            .as_ref()
            .is_none_or(|bound| decimal::compare(&later, bound) == tighter)
    {
        *bound = Some(later);
    }
}

fn lowest(first: Option<u32>, second: Option<u32>) -> Option<u32> {
    first.into_iter().chain(second).min()
}

/// Takes a rule that a schema has room for once, and gives it back if that room is taken.
fn adopt<T: Default + PartialEq>(rule: &mut T, later: T) -> T {
    if *rule == T::default() || *rule == later {
        *rule = later;
        return T::default();
    }
    later
}

fn extend<T: Eq + Hash>(list: &mut Vec<T>, more: Vec<T>) {
    if list.is_empty() {
        *list = more;
    } else if more.len() <= 8 {
        for item in more {
            if !list.contains(&item) {
                list.push(item);
            }
        }
    } else {
        *list = take(list)
            .into_iter()
            .chain(more)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect();
    }
}

/// Whether a schema admits any value, and only describes it.
pub(crate) fn is_annotation(schema: &Schema) -> bool {
    schema.kind.is_none() && has_only_a_type(schema)
}

fn has_only_a_type(schema: &Schema) -> bool {
    schema.properties.is_empty()
        && *schema
            == Schema {
                kind: schema.kind,
                nullable: schema.nullable,
                description: schema.description.clone(),
                default: schema.default.clone(),
                xml: schema.xml.clone(),
                notes: schema.notes.clone(),
                ..Schema::default()
            }
}
