//! The table of shared schemas: naming them, and lowering each once, when it is first needed.

use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};

use indexmap::IndexMap;
use openapi2mcp_contract::Schema;
use openapi2mcp_contract::schema::pattern;
use percent_encoding::percent_decode_str;

use super::discriminator::Subtypes;
use super::{Role, finish};
use crate::spec::load::{Document, Node};
use crate::spec::model::Operation;
use crate::spec::model::reader::{Reader, chase};

/// Steps of a pointer that say nothing of what the schema at its end is.
const STRUCTURE: [&str; 12] = [
    "schema",
    "items",
    "properties",
    "additionalProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "content",
    "responses",
    "requestBody",
    "parameters",
    "itemSchema",
];

#[derive(Default)]
pub(in crate::spec::model) struct Schemas<'d> {
    pub(super) entries: IndexMap<String, SharedSchema<'d>>,
    /// The entry of each node, by its identity.
    by_node: HashMap<usize, usize>,
    /// How often each name was wanted.
    homonyms: HashMap<String, usize>,
    /// Entries that are referred to, and may not be lowered yet.
    queue: Vec<usize>,
    /// The entries being lowered, each waiting for the next.
    pub(super) active: Vec<usize>,
    /// The maps of properties that are being read through a reference.
    open_maps: HashSet<usize>,
    pub(super) subtypes: Option<Subtypes<'d>>,
    pub(super) patterns: HashMap<&'d str, Result<String, pattern::Fault>>,
    /// How many `not` and `if` keywords enclose the schema being lowered.
    pub(super) conditions: usize,
}

pub(super) struct SharedSchema<'d> {
    pub node: Option<Node<'d>>,
    pub state: State,
    /// For a parent that stands for its subtypes, the entry with its own rules.
    pub own: Option<usize>,
    is_wanted: bool,
}

pub(super) enum State {
    /// To be lowered from the node.
    Written,
    /// To be lowered from the node, subtypes aside. It has the parent's name.
    Parent(String),
    /// To be merged from these.
    Parts(Vec<Schema>),
    Active,
    Lowered(Box<Schema>),
    /// It stands for a broken reference.
    Broken(String),
}

impl<'d> Schemas<'d> {
    /// Reserves the components' names. A component that only names another file lends it its name.
    pub fn new(document: &'d Document) -> Self {
        let mut schemas = Self::default();
        for (name, node) in components(document, document.root()) {
            let is_link = node.json.members().len() == 1
                && node
                    .reference()
                    .is_some_and(|reference| !reference.starts_with('#'));
            let target = if is_link
                && let Ok(linked) = chase(document, node)
                && !schemas.by_node.contains_key(&linked.node.identity())
            {
                linked.node
            } else {
                node
            };
            let index = schemas.add(name, Some(target), State::Written);
            schemas.by_node.entry(node.identity()).or_insert(index);
            schemas.by_node.entry(target.identity()).or_insert(index);
        }
        schemas
    }

    pub(super) fn add(&mut self, wanted: &str, node: Option<Node<'d>>, state: State) -> usize {
        let mut name = wanted.to_owned();
        while self.entries.contains_key(&name) {
            let count = self.homonyms.entry(wanted.to_owned()).or_insert(1);
            *count += 1;
            name = format!("{wanted}_{count}");
        }
        self.entries
            .insert_full(
                name,
                SharedSchema {
                    node,
                    state,
                    own: None,
                    is_wanted: false,
                },
            )
            .0
    }

    /// The entry of a node that `reference` leads to.
    pub(super) fn entry(&mut self, node: Node<'d>, reference: &str) -> usize {
        if let Some(index) = self.by_node.get(&node.identity()) {
            return *index;
        }
        let index = self.add(&name_from(reference), Some(node), State::Written);
        self.by_node.insert(node.identity(), index);
        index
    }

    pub(super) fn name(&self, index: usize) -> &str {
        self.entries.get_index(index).map_or("", |(name, _)| name)
    }

    /// The name of the schema that is being lowered.
    pub fn current(&self) -> Option<&str> {
        Some(self.name(*self.active.last()?))
    }

    pub(super) fn target(&self, schema: &Schema) -> Option<usize> {
        self.entries.get_index_of(schema.reference.as_ref()?)
    }

    /// A reference to the entry, which will now be lowered.
    pub(super) fn reference(&mut self, index: usize) -> Schema {
        if !replace(&mut self.entries[index].is_wanted, true) {
            self.queue.push(index);
        }
        Schema {
            reference: Some(self.name(index).to_owned()),
            ..Schema::default()
        }
    }

    /// Starts on a map of properties, unless that would never end. Says whether it did.
    pub(super) fn enter(&mut self, map: Node) -> bool {
        self.open_maps.len() < 8 && self.open_maps.insert(map.identity())
    }

    pub(super) fn leave(&mut self, map: Node) {
        self.open_maps.remove(&map.identity());
    }
}

impl<'d> Reader<'d> {
    /// Lowers every schema that the operations reach, and marks those with a broken request.
    pub(in crate::spec::model) fn shared_schemas(
        &mut self,
        operations: &mut [Operation],
    ) -> IndexMap<String, Schema> {
        while let Some(index) = self.schemas.queue.pop() {
            self.lower_entry(index);
        }
        let entries = take(&mut self.schemas.entries);
        let mut schemas =
            IndexMap::with_capacity(entries.values().filter(|entry| entry.is_wanted).count());
        let mut broken = Vec::new();
        for (name, entry) in entries.into_iter().filter(|(_, entry)| entry.is_wanted) {
            let schema = match entry.state {
                State::Lowered(schema) => *schema,
                State::Broken(why) => {
                    broken.push((schemas.len(), why));
                    Schema::default()
                }
                _ => Schema::default(),
            };
            schemas.insert(name, schema);
        }
        finish::finish(&mut schemas, &broken, operations);
        schemas
    }

    /// The reference that the object `node` holds.
    pub(super) fn refer(&mut self, node: Node<'d>, reference: &'d str) -> Schema {
        // The first step is the target, but it is of use only if the whole chain has an end.
        let target = match self.document.resolve(node, reference) {
            Ok(target) if target.reference().is_none() => Ok(target),
            resolved => self.chase(node).and(resolved),
        };
        let index = match target {
            Ok(target) => self.schemas.entry(target, reference),
            Err(why) => self
                .schemas
                .add(&name_from(reference), None, State::Broken(why)),
        };
        self.schemas.reference(index)
    }

    pub(super) fn share(&mut self, node: Node<'d>, reference: &str) -> Schema {
        let index = self.schemas.entry(node, reference);
        self.schemas.reference(index)
    }

    /// Lowers an entry, unless that is done or under way.
    pub(super) fn lower_entry(&mut self, index: usize) {
        let entry = &mut self.schemas.entries[index];
        if !matches!(
            entry.state,
            State::Written | State::Parent(_) | State::Parts(_)
        ) {
            return;
        }
        let (state, node) = (replace(&mut entry.state, State::Active), entry.node);
        self.schemas.active.push(index);
        let conditions = take(&mut self.schemas.conditions);
        let schema = match (state, node) {
            (State::Parts(parts), _) => self.merge_all(parts),
            (State::Parent(name), Some(node)) => {
                let mut schema = self.lower(node, Role::Top);
                schema.notes.inherits.push(name);
                schema
            }
            (_, Some(node)) => self
                .union(index, node)
                .unwrap_or_else(|| self.lower(node, Role::Top)),
            (_, None) => Schema::default(),
        };
        self.schemas.conditions = conditions;
        self.schemas.active.pop();
        self.schemas.entries[index].state = State::Lowered(Box::new(schema));
    }
}

/// The named schemas of a file.
pub(super) fn components<'d>(
    document: &'d Document,
    root: Node<'d>,
) -> impl Iterator<Item = (&'d str, Node<'d>)> {
    let follow = move |node: Option<Node<'d>>| Some(chase(document, node?).ok()?.node);
    let schemas = follow(root.get("components")).and_then(|components| components.get("schemas"));
    [schemas, root.get("definitions"), root.get("$defs")]
        .into_iter()
        .filter_map(follow)
        .flat_map(Node::members)
}

fn is_telling(step: &str) -> bool {
    !STRUCTURE.contains(&step)
        && !step.contains("~1")
        && !step.bytes().all(|byte| byte.is_ascii_digit())
}

/// The last telling step of a reference's pointer, or else the name of its file.
pub(super) fn name_from(reference: &str) -> String {
    let (address, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let file = address
        .split('?')
        .next()
        .and_then(|path| path.rsplit('/').next())
        .unwrap_or_default();
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let name = pointer
        .rsplit('/')
        .find(|step| is_telling(step))
        .unwrap_or(if stem.is_empty() { "Schema" } else { stem });
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}
