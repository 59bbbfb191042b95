//! The tree that a JSON or YAML file is parsed into, and the [`Builder`] that both parsers share.
//!
//! A `serde_json::Value` has a hash table for each object. This tree takes a fraction of that time
//! and memory, and lets YAML aliases share their target.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use serde_json::Value;

use super::fault::Limit;

/// Objects up to this size are searched faster than they are indexed.
pub(super) const SMALL_OBJECT: usize = 24;

pub(crate) type Member = (Rc<str>, Json);

#[derive(Clone, Debug)]
pub(crate) enum Json {
    Null,
    Bool(bool),
    /// In JSON's syntax, with every digit.
    Number(Rc<str>),
    String(Rc<str>),
    Array(Rc<[Json]>),
    /// No key occurs twice.
    Object(Rc<[Member]>),
}

impl Json {
    pub fn get(&self, key: &str) -> Option<&Json> {
        let member = self.members().iter().find(|(name, _)| **name == *key);
        member.map(|(_, value)| value)
    }

    pub fn members(&self) -> &[Member] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Json] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// Tells nodes apart. An object has the same identity through every alias.
    pub fn identity(&self) -> usize {
        match self {
            Self::Object(members) => Rc::as_ptr(members).addr(),
            _ => std::ptr::from_ref(self).addr(),
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(digits) => digits.parse().map_or(Value::Null, Value::Number),
            Self::String(text) => Value::from(&**text),
            Self::Array(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(members) => members
                .iter()
                .map(|(key, value)| (&**key, value.to_value()))
                .collect(),
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number(number) => Self::Number(number.to_string().into()),
            Value::String(text) => Self::String(text.into()),
            Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Value::Object(members) => Self::Object(
                members
                    .into_iter()
                    .map(|(key, value)| (key.into(), value.into()))
                    .collect(),
            ),
        }
    }
}

/// What may still be read.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub bytes: u64,
    /// A value can be two bytes of text and dozens in memory, so values are counted too.
    pub values: u64,
    pub depth: usize,
}

impl Allowance {
    pub fn spend(&mut self, bytes: u64) -> Result<(), Limit> {
        self.bytes = self.bytes.checked_sub(bytes).ok_or(Limit::Size)?;
        Ok(())
    }
}

/// Assembles collections on shared stacks, so that each is allocated once, at its exact size.
pub(super) struct Builder {
    pub allowance: Allowance,
    /// The path of each key that was written twice, innermost step first.
    pub duplicates: Vec<Vec<String>>,
    /// For each open collection, where it starts on its stack and how many duplicates came before
    /// its current value.
    open: Vec<(usize, usize)>,
    items: Vec<Json>,
    members: Vec<Member>,
    /// Short strings that were seen lately, by their hash.
    recent: Vec<Option<Rc<str>>>,
}

impl Builder {
    /// More than anyone mends in one go.
    const MAX_DUPLICATES: usize = 100;

    pub fn new(allowance: Allowance) -> Self {
        Self {
            allowance,
            duplicates: Vec::new(),
            open: Vec::new(),
            items: Vec::new(),
            members: Vec::new(),
            recent: vec![None; 4096],
        }
    }

    /// Shares the short strings that a spec repeats, which saves most of its allocations.
    pub fn text(&mut self, text: &str) -> Rc<str> {
        if text.len() > 64 {
            return text.into();
        }
        let hash = text.bytes().fold(0_usize, |hash, byte| {
            hash.wrapping_mul(31).wrapping_add(byte.into())
        });
        let slot = hash % self.recent.len();
        match &mut self.recent[slot] {
            Some(known) if **known == *text => known.clone(),
            slot => slot.insert(text.into()).clone(),
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn open_array(&mut self) -> Result<(), Limit> {
        self.open(self.items.len())
    }

    pub fn open_object(&mut self) -> Result<(), Limit> {
        self.open(self.members.len())
    }

    pub fn item(&mut self, value: Json) -> Result<(), Limit> {
        let start = self.open.last().map_or(0, |(start, _)| *start);
        self.count(&(self.items.len() - start))?;
        self.items.push(value);
        Ok(())
    }

    pub fn member(&mut self, key: Rc<str>, value: Json) -> Result<(), Limit> {
        self.count(&key)?;
        self.members.push((key, value));
        Ok(())
    }

    pub fn close_array(&mut self) -> Json {
        let (start, _) = self.open.pop().unwrap_or_default();
        Json::Array(self.items.drain(start..).collect())
    }

    /// Ends an object. Its own members win over those of `merged`, and earlier sources over later.
    pub fn close_object(&mut self, merged: &[Json]) -> Json {
        let (start, _) = self.open.pop().unwrap_or_default();
        if merged.is_empty() && !has_duplicates(&self.members[start..]) {
            return Json::Object(self.members.drain(start..).collect());
        }
        let mut own = IndexMap::new();
        for (key, value) in self.members.drain(start..) {
            match own.entry(key) {
                Entry::Vacant(entry) => drop(entry.insert(value)),
                Entry::Occupied(mut entry) => {
                    if self.duplicates.len() < Self::MAX_DUPLICATES {
                        self.duplicates.push(vec![entry.key().to_string()]);
                    }
                    let is_path = entry.key().starts_with('/');
                    entry.insert(if is_path {
                        join_path_items(entry.get(), value)
                    } else {
                        value
                    });
                }
            }
        }
        let mut all = IndexMap::new();
        for (key, value) in merged.iter().flat_map(Json::members) {
            all.entry(key.clone()).or_insert_with(|| value.clone());
        }
        all.extend(own);
        Json::Object(all.into_iter().collect())
    }

    fn open(&mut self, start: usize) -> Result<(), Limit> {
        if self.open.len() >= self.allowance.depth {
            return Err(Limit::Depth);
        }
        self.open.push((start, self.duplicates.len()));
        Ok(())
    }

    /// Counts a finished value, and adds its step to the paths of the duplicates inside it.
    fn count(&mut self, step: &impl ToString) -> Result<(), Limit> {
        if let Some((_, seen)) = self.open.last_mut() {
            for path in &mut self.duplicates[*seen..] {
                path.push(step.to_string());
            }
            *seen = self.duplicates.len();
        }
        self.allowance.values = self.allowance.values.checked_sub(1).ok_or(Limit::Values)?;
        Ok(())
    }
}

fn has_duplicates(members: &[Member]) -> bool {
    if members.len() <= SMALL_OBJECT {
        return (1..members.len())
            .any(|end| members[..end].iter().any(|(key, _)| *key == members[end].0));
    }
    let mut seen = HashSet::with_capacity(members.len());
    !members.iter().all(|(key, _)| seen.insert(key))
}

/// A path written twice, each time with other methods, means all of them.
fn join_path_items(earlier: &Json, later: Json) -> Json {
    match (earlier, &later) {
        (Json::Object(first), Json::Object(second)) if first.len() <= SMALL_OBJECT => {
            let kept = first.iter().filter(|(key, _)| later.get(key).is_none());
            Json::Object(kept.chain(second.iter()).cloned().collect())
        }
        _ => later,
    }
}
