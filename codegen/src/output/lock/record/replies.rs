//! The fields that come back, recorded once for each named object, so that cycles cost nothing.
//!
//! A field is recorded with the most that any tool shows of it. What makes one tool show less
//! (`select` and its own rules) is in that tool's section, so loosening either is a change too.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet, VecDeque};

use indexmap::IndexSet;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Field, Step, Target, Task, Text, Tool, Work, expression};
use serde_json::Value;

use super::list;
use crate::compiled::{Compiled, ReplyField, fields_of, node};
use crate::output::lock::vocabulary::{Exposure, Fact, FieldValue, Section, Word};
use crate::output::lock::{Facts, Revision, Sections};

/// By object and field.
type Exposed<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Exposure>>;
/// The objects that a value may be, and as much of its path as can still affect a verdict.
type Visit<'a> = (Vec<&'a str>, Vec<&'a str>, bool);

pub fn sections(compiled: &Compiled, revision: Revision) -> Sections {
    let mut views = Vec::new();
    for tool in compiled.contracts.callers() {
        views.push((Cow::Borrowed(tool), roots(compiled, tool)));
        if revision > Revision::FIRST {
            for (step, view) in shown_steps(tool) {
                views.push((Cow::Owned(view), vec![objects_of(compiled, tool, step)]));
            }
        }
    }
    let mut exposed = Exposed::new();
    let mut common = HashSet::new();
    for (tool, roots) in &views {
        let mut own = HashSet::new();
        let seen = if is_plain(tool) {
            &mut common
        } else {
            &mut own
        };
        walk(compiled, tool, roots, seen, &mut exposed);
    }
    let mut sections = Sections::new();
    for (name, fields) in exposed {
        let facts = facts(compiled, name, fields, revision);
        sections.insert(Section::Reply.of(name), facts);
    }
    sections
}

/// Whether a tool shows of an object what every other such tool does.
pub fn is_plain(tool: &Tool) -> bool {
    tool.rules.is_empty() && tool.select.is_empty() && tool.paging.is_none()
}

fn facts(
    compiled: &Compiled,
    name: &str,
    fields: BTreeMap<&str, Exposure>,
    revision: Revision,
) -> Facts {
    let object = &compiled.replies[name];
    let policy = compiled.contracts.common_policy();
    let holders = policy.shapes([name]);
    let usually = |name: &str, declared: &ReplyField| {
        Exposure::from(policy.decide(&Field {
            name,
            kind: declared.kind,
            parents: &[],
            holders: &holders,
        }))
    };
    let mut facts = Facts::default();
    for (field, exposure) in fields {
        let declared = object.fields.get(field);
        let holds = &match declared {
            Some(declared) => describe(declared),
            None => object.others.clone().unwrap_or_default(),
        };
        let mut value = FieldValue {
            usual: exposure,
            exposure,
            holds,
        };
        if let Some(declared) = declared
            && revision > Revision::FIRST
        {
            // One tool's rule must not cover up what becomes of the field in the others.
            if matches!(exposure, Exposure::Masked | Exposure::Allowed) {
                let usual = usually(field, declared);
                if usual < exposure.min(Exposure::Shown) {
                    value.usual = usual;
                }
            }
            for (_, alias) in object.aliases.iter().filter(|(own, _)| own == field) {
                let usual = usually(alias, declared);
                if usual < Exposure::Shown && !object.fields.contains_key(alias) {
                    let exposure = usual;
                    facts.set(
                        Fact::Field.of(alias),
                        FieldValue {
                            usual,
                            exposure,
                            holds,
                        },
                    );
                }
            }
        }
        facts.set(Fact::Field.of(field), value);
    }
    for other in &object.also {
        facts.flag(Fact::MayBe.of(other), true);
    }
    facts
}

fn walk<'a>(
    compiled: &'a Compiled,
    tool: &'a Tool,
    roots: &[Vec<&'a str>],
    seen: &mut HashSet<Visit<'a>>,
    exposed: &mut Exposed<'a>,
) {
    let policy = compiled.contracts.policy(tool);
    let patterns = Patterns::of(compiled, tool);
    let roots = roots.iter().cloned();
    let mut pending: VecDeque<_> = roots.map(|names| (names, Vec::new())).collect();
    while let Some((names, path)) = pending.pop_front() {
        let (relevant, is_ruled) = patterns.relevant(&path);
        if !seen.insert((names.clone(), relevant, is_ruled)) {
            continue;
        }
        let holders = policy.shapes(names.iter().copied());
        let objects = with_branches(compiled, &names);
        for object in &objects {
            exposed.entry(object).or_default();
        }
        for (name, (field, mut holds)) in fields_of(&compiled.replies, &names) {
            let node = node(tool, &policy, &holders, &path, name, field);
            if !node.is_selected {
                continue;
            }
            let exposure = Exposure::from(node.verdict);
            for &object in &objects {
                let declared = &compiled.replies[object];
                if declared.fields.contains_key(name) || (name == "*" && declared.others.is_some())
                {
                    let fields = exposed.entry(object).or_default();
                    let most = fields.entry(name).or_insert(exposure);
                    *most = exposure.max(*most);
                }
            }
            if !holds.is_empty() && exposure >= Exposure::Shown {
                holds.sort_unstable();
                pending.push_back((holds, node.path));
            }
        }
    }
}

/// Each entry is the objects that one returned value may be.
fn roots<'a>(compiled: &'a Compiled, tool: &'a Tool) -> Vec<Vec<&'a str>> {
    let mut roots = Vec::new();
    if let Some(details) = compiled.details.get(&*tool.name) {
        roots.push(details.returns.iter().map(String::as_str).collect());
        if tool.select.is_empty() {
            roots.extend(details.failures.iter().map(|name| vec![&**name]));
        }
    }
    if let Work::Task(task) = &tool.work
        && passes_on_objects(compiled, task)
    {
        // Only the last step's reply is known by name, so an earlier one may be any object.
        roots.extend(compiled.replies.keys().map(|name| vec![&**name]));
    }
    roots
}

/// Whether `output` takes anything but a declared plain value from a step before the last.
fn passes_on_objects(compiled: &Compiled, task: &Task) -> bool {
    let (Some(output), Some((_, earlier))) = (&task.output, task.steps.split_last()) else {
        return false;
    };
    let mut templates = templates_in(output).into_iter();
    templates.any(|template| reads_object(compiled, template, earlier))
}

fn templates_in(output: &Value) -> Vec<&str> {
    let (mut pending, mut templates) = (vec![output], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values()),
            Value::String(template) => templates.push(&**template),
            _ => {}
        }
    }
    templates
}

/// The steps whose replies can come back through `output`, `else`, a question or a poll that runs
/// out. Each has a tool that selects as much of its reply, under the task's rules.
pub fn shown_steps(task: &Tool) -> Vec<(&Step, Tool)> {
    let mut templates = task.output().map(templates_in).unwrap_or_default();
    for step in task.steps() {
        templates.extend(step.confirm.as_deref());
        templates.extend(step.require.as_ref().map(|(_, otherwise)| &**otherwise));
    }
    let paths = Vec::from_iter(templates.into_iter().flat_map(expression::paths_mentioned));
    let mut shown = Vec::new();
    for step in task.steps().iter().filter(|step| step.api.is_none()) {
        let mut view = Tool::new(task.name.clone(), "");
        let mut is_whole = step.poll.is_some() && task.select.is_empty();
        for path in &paths {
            match path.split_once('.') {
                Some((id, inner)) if id == step.id => view.select.push(inner.to_owned().into()),
                _ => is_whole |= *path == step.id,
            }
        }
        if is_whole {
            view.select.clear();
        } else if view.select.is_empty() {
            continue;
        }
        view.rules.clone_from(&task.rules);
        view.paging.clone_from(&step.paging);
        shown.push((step, view));
    }
    shown
}

/// The objects that a step's reply may be.
pub fn objects_of<'a>(compiled: &'a Compiled, task: &Tool, step: &Step) -> Vec<&'a str> {
    let details = compiled.details.get(&*task.name);
    let names = details.and_then(|details| details.step_replies.get(&*step.id));
    names.into_iter().flatten().map(String::as_str).collect()
}

/// Names the objects that come back besides those that a tool returns, so that their loss shows.
pub(super) fn filtered_as(facts: &mut Facts, compiled: &Compiled, tool: &Tool) {
    let mut failures = Vec::new();
    for (api, part) in [(compiled, tool)]
        .into_iter()
        .chain(compiled.parts_of(tool))
    {
        for (step, _) in shown_steps(part) {
            let objects = objects_of(api, part, step).into_iter();
            let objects = Vec::from_iter(objects.map(|name| Text::from(name.to_owned())));
            facts.some(Fact::FilteredAs.of(&step.id), list(&objects));
        }
        let details = api.details.get(&*tool.name);
        for name in details.into_iter().flat_map(|details| &details.failures) {
            let name = Text::from(name.clone());
            // Only a shape has something to withhold.
            if api.contracts.shapes.contains_key(&name) && !failures.contains(&name) {
                failures.push(name);
            }
        }
    }
    facts.some(Fact::FilteredAs, list(&failures));
}

fn reads_object(compiled: &Compiled, template: &str, steps: &[Step]) -> bool {
    expression::paths_mentioned(template).iter().any(|path| {
        let mut keys = path.split('.');
        let (first, last) = (keys.next(), keys.next_back());
        steps
            .iter()
            .any(|step| Some(&*step.id) == first && step.api.is_none())
            && !last.is_some_and(|name| is_plain_field(compiled, name))
    })
}

/// Whether a field of this name is declared, and never as one that holds an object.
fn is_plain_field(compiled: &Compiled, name: &str) -> bool {
    let objects = compiled.replies.values();
    let mut fields = objects
        .filter_map(|object| object.fields.get(name))
        .peekable();
    fields.peek().is_some() && fields.all(|field| field.holds.is_none())
}

/// The known objects among `names`, and those that they may also be.
fn with_branches<'a>(compiled: &'a Compiled, names: &[&'a str]) -> IndexSet<&'a str> {
    let mut objects = IndexSet::new();
    let mut pending = VecDeque::from(names.to_vec());
    while let Some(name) = pending.pop_front() {
        if let Some(object) = compiled.replies.get(name)
            && objects.insert(name)
        {
            pending.extend(object.also.iter().map(String::as_str));
        }
    }
    objects
}

/// The dotted paths that treat a field by where it is, in lower case.
pub struct Patterns(Vec<String>);

impl Patterns {
    pub fn of(compiled: &Compiled, tool: &Tool) -> Self {
        let mut paths: Vec<_> = tool.select.iter().map(|path| path.to_lowercase()).collect();
        for rule in compiled.contracts.rules.iter().chain(&tool.rules) {
            if let Target::Path(path) = &rule.target {
                paths.push(path.to_lowercase());
            }
        }
        if let Some(items) = tool.items_path() {
            let items = items.to_lowercase();
            let in_items: Vec<_> = paths.iter().map(|path| format!("{items}.{path}")).collect();
            paths.extend(in_items);
            paths.push(items);
        }
        Self(paths)
    }

    /// As much of a path as can still affect a verdict, and whether a pattern leads into it.
    pub fn relevant<'a>(&self, path: &[&'a str]) -> (Vec<&'a str>, bool) {
        let is_ruled = self.0.iter().any(|pattern| leads_into(path, pattern));
        let start = if is_ruled {
            0
        } else {
            path.len().saturating_sub(1)
        };
        (path[start..].to_vec(), is_ruled)
    }
}

/// Whether `pattern` names something below `path`.
fn leads_into(path: &[&str], pattern: &str) -> bool {
    let mut steps = pattern.split('.');
    let mut keys = path.iter().flat_map(|key| key.split('.'));
    keys.all(|key| {
        steps
            .next()
            .is_some_and(|step| key == "*" || glob_matches(step, &key.to_lowercase()))
    }) && steps.next().is_some()
}

fn describe(field: &ReplyField) -> String {
    let ReplyField {
        kind,
        is_list,
        holds,
        choices: _,
    } = field;
    let kind = holds.as_deref().unwrap_or(kind.word());
    if *is_list {
        format!("list of {kind}")
    } else {
        kind.to_owned()
    }
}
