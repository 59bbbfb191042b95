//! The shape of a tool's result in few bytes, such as `{id:number,title,tags:string[]}`: [`shape`].
//!
//! The filter's own policy judges each field, so the shape has only what can come back.

use std::collections::{HashSet, VecDeque};

use indexmap::IndexMap;
use openapi2mcp_contract::naming::{glob_matches, is_argument_name};
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Contracts, Envelope, Field, Policy, Shape, Tool, Verdict};
use serde_json::json;

/// Shallow fields come first, and `…` stands for those that do not fit.
const BUDGET: usize = 1500;
/// Bounds the work on a reply of which little is shown.
const MAX_OBJECTS: usize = 200;

/// An object of the reply.
#[derive(Clone)]
struct Place<'a> {
    outlines: Vec<String>,
    /// The keys from the reply's root.
    path: Vec<String>,
    holders: Vec<&'a Shape>,
    is_list: bool,
}

/// A field, as it is shown.
#[derive(Default)]
struct Node {
    name: String,
    kind: String,
    /// Positions of other nodes.
    members: Vec<usize>,
    is_cut: bool,
}

struct Reader<'a> {
    contracts: &'a Contracts,
    policy: Policy<'a>,
}

pub(super) fn shape(tool: &Tool, contracts: &Contracts) -> Option<String> {
    let mut policy = contracts.policy(tool);
    let last = tool.operations().last()?;
    let (envelope, shapes) = match tool.output() {
        Some(_) => (None, &[][..]),
        None => (last.envelope.as_deref(), &last.shapes[..]),
    };
    if let Some(path) = envelope {
        policy = policy.enveloped(Envelope::Opened(path));
    }
    let holders = policy.shapes_of_reply(shapes.iter().map(|name| &**name));
    let reader = Reader { contracts, policy };
    let mut root = Place {
        outlines: tool.gives.iter().map(|name| name.to_string()).collect(),
        path: Vec::new(),
        holders,
        is_list: tool.gives_list,
    };
    // The spec may declare the envelope too.
    if let Some(inside) = envelope.and_then(|path| reader.at(&root, path)) {
        (root.outlines, root.is_list) = (inside.outlines, inside.is_list);
    }
    if let Some(path) = tool.items_path() {
        root = reader.at(&root, path)?;
    }
    let is_list = root.is_list;
    let nodes = reader.nodes(root, tool);
    if nodes[0].members.is_empty() {
        return None;
    }
    let object = write(&nodes, 0);
    Some(match (&tool.paging, is_list) {
        (Some(_), _) => format!("{{items:{object}[]}}"),
        (None, true) => format!("{{result:{object}[]}}"),
        (None, false) => object,
    })
}

impl<'a> Reader<'a> {
    /// The first is the root.
    fn nodes(&self, root: Place<'a>, tool: &Tool) -> Vec<Node> {
        let start = root.path.len();
        let (mut nodes, mut bytes) = (vec![Node::default()], 0);
        let mut pending = VecDeque::from([(0, root, Vec::new())]);
        for _ in 0..MAX_OBJECTS {
            let Some((position, place, mut above)) = pending.pop_front() else {
                break;
            };
            above.extend(place.outlines.iter().cloned());
            for (name, (kind, mut inner)) in self.fields(&place) {
                if !is_selected(tool, &inner.path[start..]) {
                    continue;
                }
                bytes += name.len() + if kind == "string" { 1 } else { kind.len() + 2 };
                if bytes > BUDGET {
                    nodes[position].is_cut = true;
                    return nodes;
                }
                let next = nodes.len();
                nodes[position].members.push(next);
                nodes.push(Node {
                    name,
                    kind,
                    ..Node::default()
                });
                inner.outlines.retain(|name| !above.contains(name));
                if !inner.outlines.is_empty() {
                    pending.push_back((next, inner, above.clone()));
                }
            }
        }
        nodes
    }

    fn at(&self, place: &Place<'a>, path: &str) -> Option<Place<'a>> {
        if let Some((_, inner)) = self.fields(place).swap_remove(path) {
            return Some(inner);
        }
        path.split('.').try_fold(place.clone(), |place, name| {
            Some(self.fields(&place).swap_remove(name)?.1)
        })
    }

    /// Those that come back, each with its type and what it holds.
    fn fields(&self, place: &Place<'a>) -> IndexMap<String, (String, Place<'a>)> {
        let mut declared = IndexMap::<_, (_, Vec<_>)>::new();
        let (mut pending, mut seen) = (VecDeque::from(place.outlines.clone()), HashSet::new());
        while let Some(name) = pending.pop_front() {
            if seen.len() == MAX_OBJECTS || !seen.insert(name.clone()) {
                continue;
            }
            let outline = self.contracts.outline(&name).unwrap_or_default();
            pending.extend(outline.also);
            for (name, kind, holds) in outline.fields {
                declared
                    .entry(name)
                    .or_insert((kind, Vec::new()))
                    .1
                    .extend(holds);
            }
        }
        let parents = Vec::from_iter(place.path.iter().map(String::as_str));
        let mut fields = IndexMap::new();
        for (name, (mut kind, mut outlines)) in declared {
            let verdict = self.policy.decide(&Field {
                name: &name,
                kind: kind_of(&kind),
                parents: &parents,
                holders: &place.holders,
            });
            match verdict {
                Verdict::Withhold(_) => continue,
                Verdict::Mask(_) => (kind, outlines) = ("masked".to_owned(), Vec::new()),
                Verdict::Keep | Verdict::Allow => {}
            }
            let inner = Place {
                outlines,
                path: [&place.path[..], std::slice::from_ref(&name)].concat(),
                holders: self.policy.shapes_within(&place.holders, &name),
                is_list: kind.ends_with("[]"),
            };
            fields.insert(name, (kind, inner));
        }
        fields
    }
}

fn kind_of(kind: &str) -> Kind {
    let kinds = [
        Kind::Text,
        Kind::Number,
        Kind::Boolean,
        Kind::Object,
        Kind::Map,
    ];
    let found = kinds.into_iter().find(|it| kind.starts_with(it.word()));
    found.unwrap_or(Kind::Unknown)
}

/// Whether a field lies on the way to, or inside, something that `select` keeps.
fn is_selected(tool: &Tool, path: &[String]) -> bool {
    tool.select.is_empty()
        || tool.select.iter().any(|selected| {
            let keys = path.iter().flat_map(|key| key.split('.'));
            let mut pairs = selected.split('.').zip(keys);
            pairs.all(|(step, key)| key == "*" || glob_matches(step, key))
        })
}

fn write(nodes: &[Node], position: usize) -> String {
    let mut parts = Vec::new();
    for &member in &nodes[position].members {
        let Node {
            name,
            kind,
            members,
            ..
        } = &nodes[member];
        let mut part = match is_argument_name(name) || name == "*" {
            true => name.clone(),
            false => json!(name).to_string(),
        };
        if !members.is_empty() {
            let list = if kind.ends_with("[]") { "[]" } else { "" };
            part += &format!(":{}{list}", write(nodes, member));
        } else if kind != "string" {
            part += &format!(":{kind}");
        }
        parts.push(part);
    }
    if nodes[position].is_cut {
        parts.push("…".to_owned());
    }
    format!("{{{}}}", parts.join(","))
}
