//! What comes back from one tool, as far as the spec declares it. See [`Reply::new`].

use std::collections::HashSet;

use indexmap::IndexMap;
use openapi2mcp_contract::{Tool, Verdict};
use serde::Serialize;
use serde_json::Value;

use crate::compiled::{Compiled, ReplyNode};

#[derive(Default, Serialize)]
pub(crate) struct Reply<'a> {
    pub returns: Returns<'a>,
    /// Each name once for each reason, at its shallowest path.
    pub withheld: Vec<Withheld<'a>>,
}

#[derive(Default, Serialize)]
pub(crate) struct Returns<'a> {
    /// The type of each declared field by its path, shallow ones first, withheld ones included.
    pub fields: IndexMap<String, String>,
    /// The reply declares more fields than are shown.
    pub abridged: bool,
    /// The reply declares more fields than were searched for withheld ones.
    pub partly_searched: bool,
    /// Fields that `select` or paging leaves out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Fields that the curation lets through unfiltered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub select: Vec<&'a str>,
    /// The headers that come back, beside those that say where a new resource or a job is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<&'a Value>,
}

#[derive(Serialize)]
pub(crate) struct Withheld<'a> {
    pub path: String,
    pub name: &'a str,
    pub reason: &'a str,
    pub masked: bool,
    /// The other paths at which it is withheld, among the fields shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
}

impl<'a> Reply<'a> {
    /// All but the declared fields, and what becomes of them.
    pub fn without_fields(compiled: &'a Compiled, tool: &'a Tool) -> Self {
        let (_, tool) = compiled.answering(tool);
        let mut reply = Self::default();
        reply.returns.select = tool.select.iter().map(|path| &**path).collect();
        for name in tool.declared_headers().iter().chain(&tool.headers) {
            if !reply.returns.headers.contains(&&**name) {
                reply.returns.headers.push(name);
            }
        }
        reply.returns.output = tool.output();
        reply
    }

    pub fn new(compiled: &'a Compiled, tool: &'a Tool) -> Self {
        let mut reply = Self::without_fields(compiled, tool);
        let (compiled, tool) = compiled.answering(tool);
        let shown = share(compiled, 400_000).clamp(20, 400);
        let (nodes, cut) = searched_fields(compiled, tool);
        reply.returns.partly_searched = cut;
        reply.returns.abridged = cut || nodes.len() > shown;
        let mut seen = HashSet::new();
        for (index, node) in nodes.iter().enumerate() {
            let is_new = withheld(node).is_some_and(|key| seen.insert(key));
            if index < shown || is_new || node.verdict == Verdict::Allow {
                reply.add(node);
            }
        }
        reply
    }

    /// Whether a declared field reaches the model, if only masked.
    pub fn comes_back(&self, path: &str) -> bool {
        let is_left_out = self.returns.left_out.iter().any(|other| other == path);
        let is_withheld = self
            .withheld
            .iter()
            .any(|field| !field.masked && field.path == path);
        !is_left_out && !is_withheld
    }

    fn add(&mut self, node: &ReplyNode<'a>) {
        let path = node.path.join(".");
        self.returns.fields.insert(path.clone(), type_word(node));
        if !node.is_selected {
            self.returns.left_out.push(path);
        } else if node.verdict == Verdict::Allow {
            self.returns.allowed.push(path);
        } else if let Some(key @ (name, reason, masked)) = withheld(node) {
            match self
                .withheld
                .iter_mut()
                .find(|field| (field.name, field.reason, field.masked) == key)
            {
                Some(field) => field.also.push(path),
                None => self.withheld.push(Withheld {
                    path,
                    name,
                    reason,
                    masked,
                    also: Vec::new(),
                }),
            }
        }
    }
}

/// The name and the reason of each field that is withheld or masked anywhere, with the number of
/// tools that it would have come back from. The most common is first.
pub(crate) fn withheld_everywhere(compiled: &Compiled) -> IndexMap<&str, (&str, usize)> {
    let mut found = IndexMap::new();
    for (api, tool) in compiled.each_tool() {
        let (api, tool) = api.answering(tool);
        let (nodes, _) = searched_fields(api, tool);
        let mut seen = HashSet::new();
        for (name, reason, _) in nodes
            .iter()
            .filter_map(withheld)
            .filter(|field| seen.insert(field.0))
        {
            found.entry(name).or_insert((reason, 0)).1 += 1;
        }
    }
    found.sort_by(|_, (_, one), _, (_, other)| other.cmp(one));
    found
}

/// Linked schemas give a reply millions of paths, so the work is bounded for the whole report.
fn searched_fields<'a>(compiled: &'a Compiled, tool: &'a Tool) -> (Vec<ReplyNode<'a>>, bool) {
    if tool.output().is_some() {
        return (Vec::new(), false);
    }
    compiled.reply_fields(tool, share(compiled, 2_000_000).clamp(100, 5000))
}

fn share(compiled: &Compiled, total: usize) -> usize {
    total / compiled.contracts.tools.len().max(1)
}

/// The field's name, the reason, and whether it is only masked.
fn withheld<'a>(node: &ReplyNode<'a>) -> Option<(&'a str, &'a str, bool)> {
    if !node.is_selected {
        return None;
    }
    let name = node.path.last()?;
    match node.verdict {
        Verdict::Withhold(reason) => Some((name, reason, false)),
        Verdict::Mask(reason) => Some((name, reason, true)),
        Verdict::Keep | Verdict::Allow => None,
    }
}

pub(super) fn type_word(node: &ReplyNode<'_>) -> String {
    [node.kind.word(), if node.is_list { "[]" } else { "" }].concat()
}
