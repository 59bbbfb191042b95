//! The fields that come back, recorded once for each named object, so that cycles cost nothing.
//!
//! A field is recorded with the most that any tool shows of it. What makes one tool show less
//! (`select` and its own rules) is in that tool's section, so loosening either is a change too.

use std::collections::{BTreeMap, HashSet, VecDeque};

use indexmap::IndexSet;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Step, Target, Task, Tool, Verdict, Work, expression};
use serde_json::Value;

use super::vocabulary::{Exposure, Fact, FieldValue, Section, Word};
use super::{Facts, Sections};
use crate::compiled::{Compiled, ReplyField, fields_of, node};

/// By object and field.
type Exposed<'a> = BTreeMap<&'a str, BTreeMap<&'a str, Exposure>>;
/// The objects that a value may be, and as much of its path as can still affect a verdict.
type Visit<'a> = (Vec<&'a str>, Vec<&'a str>, bool);

pub(super) fn sections(compiled: &Compiled) -> Sections {
    let mut exposed = Exposed::new();
    let mut common = HashSet::new();
    for tool in compiled.contracts.callers() {
        let is_plain = tool.rules.is_empty() && tool.select.is_empty() && tool.paging.is_none();
        let mut own = HashSet::new();
        let seen = if is_plain { &mut common } else { &mut own };
        walk(compiled, tool, seen, &mut exposed);
    }
    let mut sections = Sections::new();
    for (name, fields) in exposed {
        sections.insert(Section::Reply.of(name), facts(compiled, name, fields));
    }
    sections
}

fn facts(compiled: &Compiled, name: &str, fields: BTreeMap<&str, Exposure>) -> Facts {
    let object = &compiled.replies[name];
    let mut facts = Facts::default();
    for (field, exposure) in fields {
        let holds = &match object.fields.get(field) {
            Some(declared) => describe(declared),
            None => object.others.clone().unwrap_or_default(),
        };
        facts.set(Fact::Field.of(field), FieldValue { exposure, holds });
    }
    for other in &object.also {
        facts.flag(Fact::MayBe.of(other), true);
    }
    facts
}

fn walk<'a>(
    compiled: &'a Compiled,
    tool: &'a Tool,
    seen: &mut HashSet<Visit<'a>>,
    exposed: &mut Exposed<'a>,
) {
    let policy = compiled.contracts.policy(tool);
    let patterns = patterns(compiled, tool);
    let roots = roots(compiled, tool).into_iter();
    let mut pending: VecDeque<_> = roots.map(|names| (names, Vec::new())).collect();
    while let Some((names, path)) = pending.pop_front() {
        let is_ruled = patterns.iter().any(|pattern| leads_into(&path, pattern));
        let relevant = if is_ruled {
            &path[..]
        } else {
            &path[path.len().saturating_sub(1)..]
        };
        if !seen.insert((names.clone(), relevant.to_vec(), is_ruled)) {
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
            let exposure = match node.verdict {
                Verdict::Withhold(_) => Exposure::Withheld,
                Verdict::Mask(_) => Exposure::Masked,
                Verdict::Keep => Exposure::Shown,
                Verdict::Allow => Exposure::Allowed,
            };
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
    let mut pending = vec![output];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values()),
            Value::String(template) if reads_object(compiled, template, earlier) => return true,
            _ => {}
        }
    }
    false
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
fn patterns(compiled: &Compiled, tool: &Tool) -> Vec<String> {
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
    paths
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
