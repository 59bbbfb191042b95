//! The graph of what comes back, with what the filter and `select` do to each field.

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Target, Tool, Verdict};
use serde_json::Value;

use super::{Field, Graph, Mark};
use crate::compiled::{Compiled, ReplyNode, fields_of, node};
use crate::output::report::reply::type_word;

type Walk<'a> = super::Walk<Key<'a>, Place<'a>>;

enum Place<'a> {
    Reply(Declared<'a>),
    /// A task's `output`, or an object in it.
    Output(&'a Value),
}

/// A place in one tool's reply, and the objects that may be there.
struct Declared<'a> {
    api: &'a Compiled,
    tool: &'a Tool,
    objects: Vec<&'a str>,
    path: Vec<&'a str>,
}

/// All that decides what becomes of the fields at a place and below it.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    api: Option<&'a str>,
    /// Only where the tool's own curation has a say.
    tool: Option<&'a str>,
    objects: Vec<&'a str>,
    /// A field's name is judged together with its parent's.
    parent: Option<&'a str>,
    /// Only where a rule or `select` names a path that leads on from here.
    path: Option<Vec<&'a str>>,
}

pub(super) fn graph(compiled: &Compiled) -> Graph<'_> {
    let mut walk = Walk::new();
    let mut roots = Vec::new();
    for (api, tool) in compiled.each_tool() {
        if let Some(output) = tool.output() {
            roots.push(walk.add(Place::Output(output)));
            continue;
        }
        let (api, tool) = api.answering(tool);
        let details = api.details.get(&*tool.name);
        let objects = details.into_iter().flat_map(|details| &details.returns);
        let root = Declared {
            api,
            tool,
            objects: objects.map(String::as_str).collect(),
            path: Vec::new(),
        };
        roots.push(walk.share(root.key(), Place::Reply(root)));
    }
    let objects = walk.finish(|walk, place| match place {
        Place::Reply(declared) => declared.read(walk),
        Place::Output(template) => read_output(walk, template),
    });
    Graph { objects, roots }
}

impl<'a> Declared<'a> {
    fn read(self, walk: &mut Walk<'a>) -> Vec<Field<'a>> {
        let Self { api, tool, .. } = self;
        let policy = api.contracts.policy(tool);
        let holders = policy.shapes(self.objects.iter().copied());
        let mut fields = Vec::new();
        for (name, (declared, objects)) in fields_of(&api.replies, &self.objects) {
            let node = node(tool, &policy, &holders, &self.path, name, declared);
            let (mark, reason) = mark(&node);
            let mut field = Field {
                name,
                kind: type_word(&node),
                mark,
                reason,
                ..Field::default()
            };
            if !objects.is_empty() && matches!(mark, None | Some(Mark::Unfiltered)) {
                let inner = Declared {
                    api,
                    tool,
                    objects,
                    path: node.path,
                };
                field.holds = Some(walk.share(inner.key(), Place::Reply(inner)));
            }
            fields.push(field);
        }
        fields
    }

    fn key(&self) -> Key<'a> {
        let Self { api, tool, .. } = *self;
        let is_narrowed = selected_paths(tool)
            .iter()
            .any(|selected| leads_on(selected, &self.path));
        let mut rules = api.contracts.rules.iter().chain(&tool.rules);
        let is_ruled = rules.any(|rule| match &rule.target {
            Target::Path(pattern) => leads_on(pattern, &self.path),
            Target::Name(_) | Target::Member { .. } => false,
        });
        Key {
            api: api.contracts.label.as_deref(),
            tool: (is_narrowed || !tool.rules.is_empty()).then_some(&tool.name),
            objects: self.objects.clone(),
            parent: self.path.last().copied(),
            path: (is_narrowed || is_ruled).then(|| self.path.clone()),
        }
    }
}

/// The paths that alone come back, from the reply's root.
fn selected_paths(tool: &Tool) -> Vec<String> {
    let paths = tool.select.iter();
    match tool.items_path() {
        Some(items) if tool.select.is_empty() => vec![items.to_owned()],
        Some(items) => paths.map(|path| format!("{items}.{path}")).collect(),
        None => paths.map(ToString::to_string).collect(),
    }
}

/// Whether a dotted pattern may name a field below `path`. A wrong yes only costs room.
fn leads_on(pattern: &str, path: &[&str]) -> bool {
    if pattern.split('.').count() <= path.len() {
        return false;
    }
    // A key with dots may be one step or several.
    if path.iter().any(|key| key.contains('.')) {
        return true;
    }
    pattern
        .split('.')
        .zip(path)
        .all(|(step, &key)| key == "*" || glob_matches(&step.to_lowercase(), &key.to_lowercase()))
}

fn mark<'a>(node: &ReplyNode<'a>) -> (Option<Mark>, Option<&'a str>) {
    if !node.is_selected {
        return (Some(Mark::LeftOut), None);
    }
    match node.verdict {
        Verdict::Keep => (None, None),
        Verdict::Allow => (Some(Mark::Unfiltered), None),
        Verdict::Mask(reason) => (Some(Mark::Masked), Some(reason)),
        Verdict::Withhold(reason) => (Some(Mark::Withheld), Some(reason)),
    }
}

fn read_output<'a>(walk: &mut Walk<'a>, template: &'a Value) -> Vec<Field<'a>> {
    let Value::Object(members) = template else {
        return vec![output_field(walk, "(the result)", template)];
    };
    members
        .iter()
        .map(|(name, value)| output_field(walk, name, value))
        .collect()
}

fn output_field<'a>(walk: &mut Walk<'a>, name: &'a str, value: &'a Value) -> Field<'a> {
    let mut field = Field {
        name,
        ..Field::default()
    };
    match value {
        Value::Object(_) => field.holds = Some(walk.add(Place::Output(value))),
        Value::String(text) => field.template = Some(text.clone()),
        other => field.template = Some(other.to_string()),
    }
    field
}
