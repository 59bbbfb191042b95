//! A spec with the files it refers to, and [`Document::resolve`], which follows a reference.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::links::Links;
use super::tree::{Json, SMALL_OBJECT};
use crate::diagnostic::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    Swagger2,
    OpenApi30,
    /// 3.1 and later, whose schemas are JSON Schema 2020-12.
    OpenApi31,
}

pub(crate) struct Document {
    pub version: Version,
    pub max_bytes: u64,
    pub max_depth: usize,
    /// The spec itself comes first.
    pub(super) files: Vec<File>,
    /// The place in `files` of each file that is referred to, or why it was not read.
    pub(super) by_url: HashMap<Url, Result<usize, String>>,
    /// The members of large objects in the order of their keys, built on first use.
    pub(super) indexes: RefCell<HashMap<usize, Vec<usize>>>,
}

pub(super) struct File {
    pub name: Arc<str>,
    pub url: Url,
    pub root: Json,
    pub links: Links,
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        self.files[0].root()
    }

    /// What diagnostics call the spec.
    pub fn name(&self) -> Arc<str> {
        self.files[0].name.clone()
    }

    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.files.iter().map(File::root)
    }

    /// Where the spec was fetched from, if it was.
    pub fn url(&self) -> Option<&Url> {
        Some(&self.files[0].url).filter(|url| url.scheme() != "file")
    }

    /// The node that `reference`, written in the object `from`, stands for, or why there is none.
    pub fn resolve<'d>(&'d self, from: Node<'d>, reference: &str) -> Result<Node<'d>, String> {
        let (address, fragment) = reference
            .trim()
            .split_once('#')
            .unwrap_or((reference.trim(), ""));
        let scope = from.file.links.scopes.get(&from.identity());
        let found = if address.is_empty() {
            let in_file = || self.find(from.file.root(), fragment);
            let in_scope = || self.find(from.at(&scope?.schema), fragment);
            // Without an `$id` the file is the base, but pasted schemas still mean their own `$defs`.
            match scope {
                Some(scope) if scope.id.is_some() => in_scope().or_else(in_file),
                _ => in_file().or_else(in_scope),
            }
        } else {
            let base = scope
                .and_then(|scope| scope.id.as_ref())
                .unwrap_or(&from.file.url);
            let resource = match self.identified(base, address) {
                Some(resource) => resource,
                None => self
                    .file(from.file, address)
                    .map_err(|why| format!("cannot follow the reference `{reference}`: {why}"))?,
            };
            self.find(resource, fragment)
        };
        found.ok_or_else(|| format!("the reference `{reference}` points at nothing"))
    }

    /// The origins of some nodes by their identity, found in one walk.
    pub fn origins(&self, mut wanted: HashSet<usize>) -> HashMap<usize, Origin> {
        let mut found = HashMap::new();
        for file in &self.files {
            walk(&file.root, &mut Vec::new(), &mut |json, path| {
                if wanted.remove(&json.identity()) {
                    let origin = path.iter().fold(
                        Origin::root(file.name.clone()),
                        |origin, step| match step {
                            Step::Key(key) => origin.child(key),
                            Step::Index(index) => origin.child(index),
                        },
                    );
                    found.insert(json.identity(), origin);
                }
                !wanted.is_empty()
            });
        }
        found
    }

    fn identified(&self, base: &Url, address: &str) -> Option<Node<'_>> {
        let url = base.join(address).ok()?;
        self.files
            .iter()
            .find_map(|file| Some(file.root().at(file.links.ids.get(&url)?)))
    }

    fn file(&self, from: &File, address: &str) -> Result<Node<'_>, String> {
        let url = from.url.join(address).map_err(|error| error.to_string())?;
        if url.scheme() == "file" && from.url.scheme() != "file" {
            return Err("a remote document may not read a local file".into());
        }
        match self.by_url.get(&url) {
            Some(Ok(index)) => Ok(self.files[*index].root()),
            Some(Err(why)) => Err(why.clone()),
            None => Err("references inside examples are not read".into()),
        }
    }

    fn find<'d>(&'d self, resource: Node<'d>, fragment: &str) -> Option<Node<'d>> {
        if let Some(anchored) = resource.file.links.anchor(resource.json, fragment) {
            return Some(resource.at(anchored));
        }
        let follow = |pointer: &str| {
            // The empty pointer has no token, and `/` has an empty one.
            let mut tokens = pointer
                .split('/')
                .skip(usize::from(pointer.is_empty() || pointer.starts_with('/')));
            tokens.try_fold(resource.json, |json, token| match json {
                Json::Array(items) => items.get(token.parse::<usize>().ok()?),
                _ if token.contains('~') => {
                    self.member(json, &token.replace("~1", "/").replace("~0", "~"))
                }
                _ => self.member(json, token),
            })
        };
        // A name with a percent sign is often written unescaped, and a last slash by mistake.
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let found = [&*decoded, fragment]
            .into_iter()
            .find_map(|pointer| follow(pointer).or_else(|| follow(pointer.strip_suffix('/')?)));
        found.map(|json| resource.at(json))
    }

    fn member<'d>(&self, object: &'d Json, key: &str) -> Option<&'d Json> {
        let members = object.members();
        if members.len() <= SMALL_OBJECT {
            return object.get(key);
        }
        let mut indexes = self.indexes.borrow_mut();
        let order = indexes.entry(object.identity()).or_insert_with(|| {
            let mut order: Vec<usize> = (0..members.len()).collect();
            order.sort_by_key(|&index| &members[index].0);
            order
        });
        let rank = order
            .binary_search_by_key(&key, |&index| &members[index].0)
            .ok()?;
        Some(&members[order[rank]].1)
    }
}

impl File {
    fn root(&self) -> Node<'_> {
        Node {
            json: &self.root,
            file: self,
        }
    }
}

enum Step<'d> {
    Key(&'d str),
    Index(usize),
}

/// Visits each node with its path. `visit` says whether to look inside it.
fn walk<'d>(
    json: &'d Json,
    path: &mut Vec<Step<'d>>,
    visit: &mut impl FnMut(&Json, &[Step]) -> bool,
) {
    if !visit(json, path) {
        return;
    }
    let members = json
        .members()
        .iter()
        .map(|(key, value)| (Step::Key(key), value));
    let items = json
        .items()
        .iter()
        .enumerate()
        .map(|(index, item)| (Step::Index(index), item));
    for (step, child) in members.chain(items) {
        path.push(step);
        walk(child, path, visit);
        path.pop();
    }
}

/// A value and the file it is in. A value of the wrong type reads as absent or empty.
#[derive(Clone, Copy)]
pub(crate) struct Node<'d> {
    pub json: &'d Json,
    file: &'d File,
}

impl<'d> Node<'d> {
    /// The member `key`, unless it is null.
    pub fn get(self, key: &str) -> Option<Self> {
        self.json
            .get(key)
            .filter(|json| !matches!(json, Json::Null))
            .map(|json| self.at(json))
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn members(self) -> impl Iterator<Item = (&'d str, Self)> {
        self.json
            .members()
            .iter()
            .map(move |(key, json)| (&**key, self.at(json)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.json.items().iter().map(move |json| self.at(json))
    }

    /// The members of the object at `key`.
    pub fn map(self, key: &str) -> impl Iterator<Item = (&'d str, Self)> + use<'d> {
        self.get(key).into_iter().flat_map(Self::members)
    }

    /// The items of the list at `key`.
    pub fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'d> {
        self.get(key).into_iter().flat_map(Self::items)
    }

    /// The scalar at `key` as text.
    pub fn text(self, key: &str) -> Option<&'d str> {
        self.get(key)?.as_text()
    }

    pub fn flag(self, key: &str) -> Option<bool> {
        self.get(key)?.as_flag()
    }

    /// A scalar as text, since YAML makes a number of an unquoted `1.10`.
    pub fn as_text(self) -> Option<&'d str> {
        match self.json {
            Json::String(text) | Json::Number(text) => Some(text),
            Json::Bool(flag) => Some(if *flag { "true" } else { "false" }),
            _ => None,
        }
    }

    /// A boolean, quoted or written as YAML 1.1 allowed.
    pub fn as_flag(self) -> Option<bool> {
        match self.as_text()? {
            "true" | "True" | "yes" | "Yes" => Some(true),
            "false" | "False" | "no" | "No" => Some(false),
            _ => None,
        }
    }

    /// A list of scalars, or one scalar where a list belongs.
    pub fn as_texts(self) -> impl Iterator<Item = &'d str> {
        self.items()
            .filter_map(Self::as_text)
            .chain(self.json.as_str())
    }

    pub fn reference(self) -> Option<&'d str> {
        self.json.get("$ref")?.as_str()
    }

    pub fn is_object(self) -> bool {
        matches!(self.json, Json::Object(_))
    }

    pub fn identity(self) -> usize {
        self.json.identity()
    }

    pub fn to_value(self) -> Value {
        self.json.to_value()
    }

    /// The file that the node is in.
    pub fn file(self) -> Origin {
        Origin::root(self.file.name.clone())
    }

    fn at(self, json: &'d Json) -> Self {
        Self {
            json,
            file: self.file,
        }
    }
}
