//! A spec and its curation as contracts, with what reports and the lock need to explain them.

use std::collections::{HashMap, VecDeque};

use indexmap::{IndexMap, IndexSet};
use openapi2mcp_contract::sensitive::Kind;
use openapi2mcp_contract::{Contracts, Field, Policy, Shape, Tool, Verdict};
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::judge::login::FoundLogin;

pub struct Compiled {
    /// Without the other APIs, which [`Compiled::into_contracts`] adds.
    pub(crate) contracts: Contracts,
    /// The server's other APIs. What they skip and warn of is with the server's.
    pub(crate) apis: Vec<Compiled>,
    /// The spec's title.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports and the starter read it")
    )]
    pub(crate) title: String,
    /// The files of all the server's APIs.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports read it")
    )]
    pub(crate) sources: Vec<SourceFile>,
    pub(crate) skipped: Vec<Skipped>,
    /// The curation says `include: []`.
    pub(crate) includes_nothing: bool,
    pub warnings: Vec<Diagnostic>,
    /// Every object that a tool's reply declares, by the names that `Contracts::shapes` uses.
    pub(crate) replies: ReplyObjects,
    /// The spec's operation that signs in, if it has one.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only the starter reads it")
    )]
    pub(crate) login: Option<FoundLogin>,
    /// By tool name.
    pub(crate) details: HashMap<String, ToolDetails>,
}

/// A file or URL that the server was made from.
#[derive(Serialize)]
pub(crate) struct SourceFile {
    pub role: SourceRole,
    pub file: String,
    /// `None` if it could not be read.
    pub sha256: Option<String>,
    /// Its API's key under `apis`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<String>,
    /// A spec's `info.version`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// A curation, as it is written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SourceRole {
    Spec,
    Curation,
    /// An overlay, a resource, or a file that a spec refers to.
    Other,
}

impl SourceFile {
    pub fn new(role: SourceRole, file: &str, sha256: Option<String>) -> Self {
        Self {
            role,
            file: file.to_owned(),
            sha256,
            api: None,
            version: None,
            text: None,
        }
    }
}

/// An operation that is no tool and no step.
#[derive(Serialize)]
pub(crate) struct Skipped {
    /// Such as `POST /login`.
    pub operation: String,
    pub kind: SkipKind,
    pub reason: String,
    /// The part of the curation that leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SkipKind {
    Credential,
    Excluded,
    Deprecated,
    Internal,
    Unsupported,
}

#[derive(Default)]
pub(crate) struct ToolDetails {
    /// The spec's operations behind the tool, as `GET /orders` with the path as written.
    pub operations: Vec<String>,
    /// How a curation file names the first of them: its id, else its route.
    pub operation_id: String,
    /// The objects of a successful reply; for a task, of the last step's.
    pub returns: Vec<String>,
    /// Whether the spec allows a successful reply to be a list.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports and the starter read it")
    )]
    pub may_be_list: bool,
    /// The objects of the replies that come back as errors.
    pub failures: Vec<String>,
    /// The objects of each step's reply, by its id.
    pub step_replies: HashMap<String, Vec<String>>,
    /// Inputs that were left out because they are secrets, each with the reason.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports and the starter read it")
    )]
    pub dropped: Vec<(String, String)>,
    pub allow_credentials: Option<String>,
    /// The curation's keys for the arguments that are `loose`, or `*` for all.
    pub loose: Vec<String>,
}

/// By name.
pub(crate) type ReplyObjects = IndexMap<String, ReplyObject>;

/// One kind of object in a reply. A list is described by its items.
#[derive(Default)]
pub(crate) struct ReplyObject {
    pub fields: IndexMap<String, ReplyField>,
    /// The object that undeclared fields hold, in a map.
    pub others: Option<String>,
    /// Each field that XML writes under another name, with that name.
    pub aliases: Vec<(String, String)>,
    /// The branches of a union.
    pub also: Vec<String>,
    /// The shared schemas that were merged into this one.
    pub inherits: Vec<String>,
}

pub(crate) struct ReplyField {
    pub kind: Kind,
    pub is_list: bool,
    pub holds: Option<String>,
    /// The texts of its `enum`.
    pub choices: Vec<String>,
}

/// A declared field of one tool's reply, and what becomes of it.
pub(crate) struct ReplyNode<'a> {
    /// From the reply's root; `*` is any key of a map.
    pub path: Vec<&'a str>,
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports read it")
    )]
    pub kind: Kind,
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only reports read it")
    )]
    pub is_list: bool,
    /// The spec names none of its members, or does not even give its type.
    #[cfg_attr(
        not(feature = "scaffold"),
        expect(dead_code, reason = "only the starter reads it")
    )]
    pub is_free_form: bool,
    pub verdict: Verdict<'a>,
    /// False where `select` leaves it out.
    pub is_selected: bool,
}

impl Compiled {
    /// What a server runs.
    pub fn into_contracts(mut self) -> Contracts {
        self.contracts.apis = self.apis.into_iter().map(Self::into_contracts).collect();
        self.contracts
    }

    /// The main API, and then the others.
    pub(crate) fn each_api(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.apis)
    }

    /// Every tool of the server, with its API.
    pub(crate) fn each_tool(&self) -> impl Iterator<Item = (&Self, &Tool)> {
        self.each_api()
            .flat_map(|api| api.contracts.tools.iter().map(move |tool| (api, tool)))
    }

    /// The other APIs that a task calls, each with its part of the task.
    pub(crate) fn parts_of<'a>(
        &'a self,
        task: &'a Tool,
    ) -> impl Iterator<Item = (&'a Self, &'a Tool)> {
        self.apis.iter().filter_map(|api| {
            let mut guests = api.contracts.guests.iter();
            Some((api, guests.find(|guest| guest.name == task.name)?))
        })
    }

    /// The API that gives a tool's last reply, and the tool as that API knows it.
    pub(crate) fn answering<'a>(&'a self, tool: &'a Tool) -> (&'a Self, &'a Tool) {
        let last = tool.steps().last().and_then(|step| step.api.as_ref());
        self.parts_of(tool)
            .find(|(api, _)| api.contracts.label.as_ref() == last)
            .unwrap_or((self, tool))
    }

    /// The declared fields of a tool's reply, shallow ones first, and whether there are more than
    /// `limit`. Recursion ends at the first repeat. A task's `output` is not applied.
    pub(crate) fn reply_fields<'a>(
        &'a self,
        tool: &'a Tool,
        limit: usize,
    ) -> (Vec<ReplyNode<'a>>, bool) {
        let policy = self.contracts.policy(tool);
        let roots: Vec<&str> = match self.details.get(&*tool.name) {
            Some(details) => details.returns.iter().map(String::as_str).collect(),
            None => Vec::new(),
        };
        let mut pending = VecDeque::from([(Vec::new(), roots, Vec::new())]);
        let mut nodes = Vec::new();
        while let Some((parents, names, mut above)) = pending.pop_front() {
            let holders = policy.shapes(names.iter().copied());
            let fields = fields_of(&self.replies, &names);
            above.extend(names);
            for (name, (field, mut holds)) in fields {
                if nodes.len() == limit {
                    return (nodes, true);
                }
                let node = node(tool, &policy, &holders, &parents, name, field);
                holds.retain(|object| !above.contains(object));
                if !holds.is_empty()
                    && node.is_selected
                    && matches!(node.verdict, Verdict::Keep | Verdict::Allow)
                {
                    pending.push_back((node.path.clone(), holds, above.clone()));
                }
                nodes.push(node);
            }
        }
        (nodes, false)
    }
}

pub(crate) fn node<'a>(
    tool: &Tool,
    policy: &Policy<'a>,
    holders: &[&'a Shape],
    parents: &[&'a str],
    name: &'a str,
    field: &ReplyField,
) -> ReplyNode<'a> {
    let path = [parents, &[name]].concat();
    let is_selected = is_selected(tool, &path.join("."));
    let verdict = policy.decide(&Field {
        name,
        kind: field.kind,
        parents,
        holders,
    });
    ReplyNode {
        path,
        kind: field.kind,
        is_list: field.is_list,
        is_free_form: matches!(field.kind, Kind::Map | Kind::Unknown) && field.holds.is_none(),
        verdict,
        is_selected,
    }
}

/// Whether a field lies on the way to, or inside, something that the tool returns.
fn is_selected(tool: &Tool, field: &str) -> bool {
    let items = tool.items_path();
    if tool.select.is_empty() {
        return items.is_none() || overlaps(items, "*", field);
    }
    tool.select
        .iter()
        .any(|selected| overlaps(items, selected, field))
}

/// A paged tool's `select` starts at an item of the list at `items`.
fn overlaps(items: Option<&str>, selected: &str, field: &str) -> bool {
    let steps = items
        .into_iter()
        .chain([selected])
        .flat_map(|path| path.split('.'));
    steps
        .zip(field.split('.'))
        .all(|(step, key)| step == key || step == "*" || key == "*")
}

/// The fields of an object that may be any of `names`, each with the objects that it may hold.
pub(crate) fn fields_of<'a>(
    replies: &'a ReplyObjects,
    names: &[&str],
) -> IndexMap<&'a str, (&'a ReplyField, Vec<&'a str>)> {
    const ANY_KEY: &ReplyField = &ReplyField {
        kind: Kind::Object,
        is_list: false,
        holds: None,
        choices: Vec::new(),
    };
    let mut fields = IndexMap::<_, (_, Vec<&str>)>::new();
    for object in with_branches(replies, names) {
        let declared = object.fields.iter();
        let declared = declared.map(|(name, field)| (&**name, field, field.holds.as_deref()));
        let others = object
            .others
            .as_deref()
            .map(|held| ("*", ANY_KEY, Some(held)));
        for (name, field, holds) in declared.chain(others) {
            let (_, held) = fields.entry(name).or_insert((field, Vec::new()));
            if let Some(object) = holds
                && !held.contains(&object)
            {
                held.push(object);
            }
        }
    }
    fields
}

/// The objects of these names, and then the branches of their unions, each once.
fn with_branches<'a>(replies: &'a ReplyObjects, names: &[&str]) -> Vec<&'a ReplyObject> {
    let mut found: IndexSet<usize> = names
        .iter()
        .filter_map(|name| replies.get_index_of(*name))
        .collect();
    let mut objects = Vec::new();
    while let Some(&index) = found.get_index(objects.len()) {
        let object = &replies[index];
        found.extend(
            object
                .also
                .iter()
                .filter_map(|name| replies.get_index_of(name)),
        );
        objects.push(object);
    }
    objects
}

/// The field `name` in each of these objects and their branches that declares it.
pub(crate) fn declarations_of<'a>(
    replies: &'a ReplyObjects,
    names: &[&str],
    name: &str,
) -> Vec<&'a ReplyField> {
    let objects = with_branches(replies, names).into_iter();
    objects
        .filter_map(|object| object.fields.get(name))
        .collect()
}
