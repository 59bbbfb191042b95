//! Every field that the tools take and return, at any depth: [`Graph`].
//!
//! Linked schemas give a reply millions of paths, but few kinds of object. Each is written once,
//! and a field names the object that it holds, so the page can search and open all of them.

mod arguments;
mod replies;

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use indexmap::IndexSet;
use serde::Serialize;

use crate::compiled::Compiled;

/// For arguments, and again for replies. Unions of unions can multiply the kinds of object.
const MAX_FIELDS: usize = 500_000;
/// Each round merges one more level. What is left unmerged only takes room.
const MERGE_ROUNDS: usize = 16;

pub(super) struct Graph<'a> {
    pub objects: Vec<Object<'a>>,
    /// The object of each tool, in the order of [`Compiled::each_tool`].
    pub roots: Vec<usize>,
}

/// `None` is an object that lies past [`MAX_FIELDS`].
pub(super) type Object<'a> = Option<Vec<Field<'a>>>;

#[derive(Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Field<'a> {
    /// `*` is any key of a map.
    name: &'a str,
    #[serde(rename = "type")]
    kind: String,
    /// A position among the graph's objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    holds: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Mark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// In a task's `output`, the template that gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<String>,
}

/// What becomes of a field that does not simply come back.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Mark {
    Withheld,
    Masked,
    Unfiltered,
    LeftOut,
}

impl<'a> Graph<'a> {
    pub fn of_arguments(compiled: &'a Compiled) -> Self {
        arguments::graph(compiled).merged()
    }

    pub fn of_replies(compiled: &'a Compiled) -> Self {
        replies::graph(compiled).merged()
    }

    /// Makes one object of those that have the same fields.
    fn merged(mut self) -> Self {
        for _ in 0..MERGE_ROUNDS {
            let mut distinct = IndexSet::new();
            let mut moved = Vec::new();
            for object in self.objects {
                moved.push(distinct.insert_full(object).0);
            }
            self.objects = distinct.into_iter().collect();
            if self.objects.len() == moved.len() {
                break;
            }
            let fields = self.objects.iter_mut().flatten().flatten();
            let held = fields.filter_map(|field| field.holds.as_mut());
            for position in held.chain(&mut self.roots) {
                *position = moved[*position];
            }
        }
        self
    }
}

/// Numbers objects as they are met, and reads them in that order, so shallow ones come first.
struct Walk<Key, Place> {
    known: HashMap<Key, usize>,
    pending: VecDeque<Place>,
    met: usize,
}

impl<Key: Eq + Hash, Place> Walk<Key, Place> {
    fn new() -> Self {
        Self {
            known: HashMap::new(),
            pending: VecDeque::new(),
            met: 0,
        }
    }

    /// The position of an object that no other place shares.
    fn add(&mut self, place: Place) -> usize {
        self.pending.push_back(place);
        self.met += 1;
        self.met - 1
    }

    /// The position of the object that all places with this key share.
    fn share(&mut self, key: Key, place: Place) -> usize {
        if let Some(&position) = self.known.get(&key) {
            return position;
        }
        let position = self.add(place);
        self.known.insert(key, position);
        position
    }

    fn finish<'a>(mut self, read: impl Fn(&mut Self, Place) -> Vec<Field<'a>>) -> Vec<Object<'a>> {
        let mut objects = Vec::new();
        let mut total = 0;
        while let Some(place) = self.pending.pop_front() {
            if total >= MAX_FIELDS {
                objects.push(None);
                continue;
            }
            let fields = read(&mut self, place);
            total += fields.len();
            objects.push(Some(fields));
        }
        objects
    }
}
