//! The fields that come back, recorded once for each named object, so that cycles cost nothing.
//!
//! A field is recorded with the most that any tool shows of it. What makes one tool show less
//! (`select` and its own rules) is in that tool's section, so loosening either is a change too.

use std::collections::{BTreeMap, HashSet, VecDeque};

use indexmap::IndexSet;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Target, Task, Tool, Verdict, Work};

use super::{Facts, Sections};
use crate::compiled::{Compiled, ReplyField, fields_of, node};

/// From the least exposed to the most.
pub(super) const EXPOSURES: [&str; 4] = ["withheld", "masked", "shown", "allowed"];

/// An index into [`EXPOSURES`], by object and field.
type Exposed<'a> = BTreeMap<&'a str, BTreeMap<&'a str, usize>>;
/// The objects that a value may be, and as much of its path as can still affect a verdict.
type Visit<'a> = (Vec<&'a str>, Vec<&'a str>, bool);

pub(super) fn sections(compiled: &Compiled) -> Sections {
    let mut exposed = Exposed::new();
    let mut common = HashSet::new();
    for tool in &compiled.contracts.tools {
        let is_plain = tool.rules.is_empty() && tool.select.is_empty() && tool.paging.is_none();
        let mut own = HashSet::new();
        walk(
            compiled,
            tool,
            if is_plain { &mut common } else { &mut own },
            &mut exposed,
        );
    }
    let section = |(name, fields): (&str, BTreeMap<&str, usize>)| {
        let object = &compiled.replies[name];
        let mut facts = Facts::default();
        for (field, exposure) in fields {
            let holds = object
                .fields
                .get(field)
                .map(describe)
                .or_else(|| object.others.clone());
            facts.set(
                format!("field {field}"),
                format!("{}, {}", EXPOSURES[exposure], holds.unwrap_or_default()),
            );
        }
        object
            .also
            .iter()
            .for_each(|other| facts.flag(format!("may-be {other}"), true));
        (format!("reply {name}"), facts)
    };
    exposed.into_iter().map(section).collect()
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
            let exposure = match node.verdict {
                _ if !node.is_selected => continue,
                Verdict::Withhold(_) => 0,
                Verdict::Mask(_) => 1,
                Verdict::Keep => 2,
                Verdict::Allow => 3,
            };
            for &object in &objects {
                let declared = &compiled.replies[object];
                if declared.fields.contains_key(name) || (name == "*" && declared.others.is_some())
                {
                    let most = exposed.entry(object).or_default().entry(name).or_default();
                    *most = exposure.max(*most);
                }
            }
            if !holds.is_empty() && matches!(node.verdict, Verdict::Keep | Verdict::Allow) {
                holds.sort_unstable();
                pending.push_back((holds, node.path));
            }
        }
    }
}

/// Each entry is the objects that one returned value may be.
fn roots<'a>(compiled: &'a Compiled, tool: &'a Tool) -> Vec<Vec<&'a str>> {
    let details = compiled.details.get(&*tool.name);
    let returns = details.into_iter().flat_map(|details| &details.returns);
    let mut roots = vec![returns.map(String::as_str).collect()];
    let failures = details.into_iter().flat_map(|details| &details.failures);
    roots.extend(
        failures
            .filter(|_| tool.select.is_empty())
            .map(|name| vec![&**name]),
    );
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
    let is_plain = |name: &str| {
        let objects = compiled.replies.values();
        let mut fields = objects
            .filter_map(|object| object.fields.get(name))
            .peekable();
        fields.peek().is_some() && fields.all(|field| field.holds.is_none())
    };
    let output = output.to_string();
    let code = output
        .split("{{")
        .skip(1)
        .filter_map(|rest| rest.split("}}").next());
    let code = code.chain(output.split("{%").skip(1));
    let mut paths =
        code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)));
    paths.any(|path| {
        let mut keys = path.split('.');
        let first = keys.next();
        earlier.iter().any(|step| Some(&*step.id) == first)
            && !keys.next_back().is_some_and(is_plain)
    })
}

fn with_branches<'a>(compiled: &'a Compiled, names: &[&'a str]) -> IndexSet<&'a str> {
    let is_known = |name: &&str| compiled.replies.contains_key(*name);
    let mut objects: IndexSet<&str> = names.iter().copied().filter(is_known).collect();
    let mut next = 0;
    while let Some(&name) = objects.get_index(next) {
        objects.extend(
            compiled.replies[name]
                .also
                .iter()
                .map(String::as_str)
                .filter(is_known),
        );
        next += 1;
    }
    objects
}

/// The dotted paths that treat a field by where it is, in lower case.
fn patterns(compiled: &Compiled, tool: &Tool) -> Vec<String> {
    let items = tool.items_path();
    let ruled = compiled
        .contracts
        .rules
        .iter()
        .chain(&tool.rules)
        .filter_map(|rule| match &rule.target {
            Target::Path(path) => Some(&**path),
            _ => None,
        });
    let paths = ruled.chain(tool.select.iter().map(|path| &**path));
    let paths = paths.flat_map(|path| {
        [
            Some(path.to_owned()),
            items.map(|items| format!("{items}.{path}")),
        ]
    });
    paths
        .flatten()
        .chain(items.map(str::to_owned))
        .map(|path| path.to_lowercase())
        .collect()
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

fn describe(
    ReplyField {
        kind,
        is_list,
        holds,
    }: &ReplyField,
) -> String {
    let kind = holds.as_deref().unwrap_or(kind.word());
    if *is_list {
        format!("list of {kind}")
    } else {
        kind.to_owned()
    }
}
