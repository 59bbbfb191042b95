//! A parent with a discriminator stands for the union of its subtypes: [`Reader::union`].

use std::collections::HashMap;

use indexmap::IndexMap;
use openapi2mcp_contract::Schema;

use super::shared::{State, components};
use crate::spec::load::{self, Document, Node};
use crate::spec::model::reader::{Reader, chase};

/// The named schemas that extend each schema through `allOf`, by its identity.
pub(super) type Subtypes<'d> = HashMap<usize, Vec<(&'d str, Node<'d>)>>;

impl<'d> Reader<'d> {
    /// The union that the entry stands for, if it is a parent.
    pub(super) fn union(&mut self, index: usize, parent: Node<'d>) -> Option<Schema> {
        if self.own_entry(index) == index {
            return None;
        }
        let property = property(parent)?;
        let mut members = self.mapped(parent);
        self.add_descendants(parent, &mut members);
        // Without a mapping the parent's own name is a value like any other.
        if mapping(parent).next().is_none() || declared_value(parent).is_some() {
            members.entry(index).or_default();
        }
        let mut union = Schema {
            description: parent.text("description").map(str::to_owned),
            ..Schema::default()
        };
        let annotations = self.annotations(parent);
        (union.nullable, union.xml, union.notes) =
            (annotations.nullable, annotations.xml, annotations.notes);
        self.spend(super::SCHEMA_BYTES * members.len());
        for (member, value) in members {
            let node = self.schemas.entries[member].node;
            let value = value
                .or_else(|| node.and_then(declared_value))
                .unwrap_or(self.schemas.name(member));
            let description = Some(label(property, value, node));
            let when = Some(Box::new((property.to_owned(), value.to_owned())));
            let own = self.own_entry(member);
            union.any_of.push(Schema {
                description,
                when,
                ..self.schemas.reference(own)
            });
        }
        Some(union)
    }

    /// The entry with a schema's own rules, which is another one only for a parent.
    pub(super) fn own_entry(&mut self, index: usize) -> usize {
        let entry = &self.schemas.entries[index];
        if let Some(own) = entry.own {
            return own;
        }
        let mut own = index;
        if let Some(node) = entry.node.filter(|node| self.is_parent(*node)) {
            let name = self.schemas.name(index).to_owned();
            own = self
                .schemas
                .add(&format!("{name}Base"), Some(node), State::Parent(name));
            self.schemas.entries[own].own = Some(own);
        }
        self.schemas.entries[index].own = Some(own);
        own
    }

    /// Says on each branch of a `oneOf` which value of the discriminator selects it.
    pub(super) fn label_branches(&mut self, node: Node<'d>, branches: &mut [Schema]) {
        if branches.len() < 2 {
            return;
        }
        let Some(property) = property(node) else {
            return;
        };
        let mapped = self.mapped(node);
        for branch in branches {
            let Some(index) = self.schemas.target(branch) else {
                continue;
            };
            let stated = mapped.get(&index).copied().flatten();
            if let Some(value) = stated
                && branch.description.is_none()
            {
                branch.description = Some(label(property, value, self.schemas.entries[index].node));
            }
            let value = stated.unwrap_or(self.schemas.name(index));
            branch.when = Some(Box::new((property.to_owned(), value.to_owned())));
        }
    }

    fn is_parent(&mut self, node: Node<'d>) -> bool {
        if property(node).is_none() || node.has("oneOf") || node.has("anyOf") {
            return false;
        }
        let is_other = |target: &str| {
            target_of(self.document, node, target)
                .is_some_and(|target| target.identity() != node.identity())
        };
        mapping(node).any(|(_, target)| target.as_text().is_some_and(is_other))
            || !self.children(node).is_empty()
    }

    /// The entries that a discriminator's mapping names, each with its first value.
    fn mapped(&mut self, parent: Node<'d>) -> IndexMap<usize, Option<&'d str>> {
        let mut members = IndexMap::new();
        for (value, written) in mapping(parent) {
            let target = written.as_text().unwrap_or_default();
            match target_of(self.document, parent, target) {
                Some(node) => {
                    _ = members
                        .entry(self.schemas.entry(node, target))
                        .or_insert(Some(value))
                }
                None => self.slip(
                    written,
                    format!("the mapping to `{target}` points at nothing, and is ignored"),
                    "name a schema that exists",
                ),
            }
        }
        members
    }

    fn add_descendants(
        &mut self,
        parent: Node<'d>,
        members: &mut IndexMap<usize, Option<&'d str>>,
    ) {
        let mut found = IndexMap::from([(parent.identity(), parent)]);
        let mut next = 0;
        while let Some((_, &node)) = found.get_index(next) {
            next += 1;
            for (name, child) in self.children(node).to_vec() {
                if found.insert(child.identity(), child).is_none() {
                    members
                        .entry(self.schemas.entry(child, &format!("#/{name}")))
                        .or_default();
                }
            }
        }
    }

    fn children(&mut self, parent: Node<'d>) -> &[(&'d str, Node<'d>)] {
        let subtypes = self
            .schemas
            .subtypes
            .get_or_insert_with(|| subtypes(self.document));
        subtypes.get(&parent.identity()).map_or(&[], Vec::as_slice)
    }
}

fn subtypes(document: &Document) -> Subtypes<'_> {
    let mut subtypes = Subtypes::new();
    // Another file may be a plain map of schemas.
    let named = document.roots().flat_map(|root| components(document, root));
    for (name, written) in named.chain(document.roots().skip(1).flat_map(Node::members)) {
        let Ok(child) = chase(document, written) else {
            continue;
        };
        for base in child
            .node
            .list("allOf")
            .filter_map(|base| chase(document, base).ok())
        {
            if base.through.is_some() {
                subtypes
                    .entry(base.node.identity())
                    .or_default()
                    .push((name, child.node));
            }
        }
    }
    subtypes
}

/// The discriminator's property. Swagger 2.0 gives only its name.
fn property(schema: Node<'_>) -> Option<&str> {
    let discriminator = schema.get("discriminator")?;
    discriminator
        .json
        .as_str()
        .or_else(|| discriminator.text("propertyName"))
}

fn mapping(schema: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    schema
        .get("discriminator")
        .into_iter()
        .flat_map(|discriminator| discriminator.map("mapping"))
}

fn declared_value(schema: Node<'_>) -> Option<&str> {
    schema
        .text("x-ms-discriminator-value")
        .or_else(|| schema.text("x-discriminator-value"))
}

fn target_of<'d>(document: &'d Document, from: Node<'d>, target: &str) -> Option<Node<'d>> {
    let node = if load::is_address(target) {
        document.resolve(from, target).ok()
    } else {
        let named = |place| {
            document
                .resolve(document.root(), &format!("#/{place}/{target}"))
                .ok()
        };
        named("components/schemas").or_else(|| named("definitions"))
    };
    Some(chase(document, node?).ok()?.node)
}

fn label(property: &str, value: &str, subtype: Option<Node>) -> String {
    match subtype.and_then(|subtype| subtype.text("description")) {
        Some(description) => format!("When {property} is \"{value}\". {description}"),
        None => format!("When {property} is \"{value}\"."),
    }
}
