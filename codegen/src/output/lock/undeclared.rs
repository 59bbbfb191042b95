//! The fields that a lock has as hidden, and that nothing hides once the spec stops declaring them.
//!
//! An API goes on sending what its spec leaves out. So [`exposed`] follows each reply as the lock
//! knows it, beside what the spec declares now, and asks the filter's policy about each such field.

use std::collections::{BTreeMap, HashSet};

use openapi2mcp_contract::{Field, Tool};

use super::record::replies::{Patterns, is_plain, objects_of, shown_steps};
use super::vocabulary::{Exposure, Fact, FieldValue, Key, Section, Title, Word, escape};
use super::{Facts, Sections};
use crate::compiled::{Compiled, ReplyField, fields_of, node};

/// By section and field: what became of it, and what does now.
type Exposed = BTreeMap<(Title, String), (Exposure, Exposure)>;

/// The objects that one value may be.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Objects {
    /// As the lock spells them.
    recorded: Vec<String>,
    declared: Vec<String>,
}

/// With the API, and as much of the path as can affect a verdict.
type Visit = (Option<String>, Objects, Vec<String>, bool);

struct Search<'a> {
    old: &'a Sections,
    /// What the tools with no rules of their own have visited.
    common: HashSet<Visit>,
    exposed: Exposed,
}

/// `renamed` has the new and the old title of each tool that has another name now.
pub(super) fn exposed(old: &Sections, renamed: &[(&Title, &Title)], server: &Compiled) -> Exposed {
    let renamed = BTreeMap::from_iter(renamed.iter().copied());
    let mut search = Search {
        old,
        common: HashSet::new(),
        exposed: Exposed::new(),
    };
    for (own, tool) in server.each_tool() {
        let title = Section::Tool.of(&tool.name);
        let Some(facts) = old.get(renamed.get(&title).copied().unwrap_or(&title)) else {
            continue;
        };
        let (api, part) = own.answering(tool);
        let returned = api.details.get(&*tool.name).map(|details| &details.returns);
        let objects = Objects {
            recorded: subjects(facts, Fact::Returns).map(str::to_owned).collect(),
            declared: returned.cloned().unwrap_or_default(),
        };
        search.walk(api, part, objects);
        for (api, part) in [(own, tool)].into_iter().chain(own.parts_of(tool)) {
            search.walk_the_rest(api, part, facts);
        }
    }
    search.exposed
}

impl Search<'_> {
    /// Failures, and the replies of steps.
    fn walk_the_rest(&mut self, api: &Compiled, tool: &Tool, facts: &Facts) {
        if let Some(details) = api.details.get(&*tool.name) {
            let failures = details.failures.iter().map(String::as_str).collect();
            self.walk(
                api,
                tool,
                Objects::under(facts, &Fact::FilteredAs.into(), failures),
            );
        }
        for (step, view) in shown_steps(tool) {
            let key = Fact::FilteredAs.of(&step.id);
            self.walk(
                api,
                &view,
                Objects::under(facts, &key, objects_of(api, tool, step)),
            );
        }
    }

    fn walk(&mut self, api: &Compiled, tool: &Tool, root: Objects) {
        let label = api.contracts.label.as_deref();
        let policy = api.contracts.policy(tool);
        let patterns = Patterns::of(api, tool);
        let mut own = HashSet::new();
        let seen = if is_plain(tool) {
            &mut self.common
        } else {
            &mut own
        };
        let mut pending = vec![(root, Vec::new())];
        while let Some((objects, path)) = pending.pop() {
            let (relevant, is_ruled) = patterns.relevant(&path);
            let relevant = relevant.into_iter().map(str::to_owned).collect();
            if !seen.insert((
                label.map(str::to_owned),
                objects.clone(),
                relevant,
                is_ruled,
            )) {
                continue;
            }
            let names = Vec::from_iter(objects.declared.iter().map(String::as_str));
            let holders = policy.shapes(names.iter().copied());
            let declared = fields_of(&api.replies, &names);
            let declared = BTreeMap::from_iter(
                declared
                    .iter()
                    .map(|(name, field)| (Fact::Field.of(name), field)),
            );
            for (key, recorded) in recorded_fields(self.old, label, &objects.recorded) {
                let name = key.subject().unwrap_or_default();
                let as_sent = ReplyField {
                    kind: recorded[0].1.kind(),
                    is_list: false,
                    holds: None,
                    choices: Vec::new(),
                };
                let now = declared.get(key);
                let field = now.map_or(&as_sent, |(field, _)| *field);
                let node = node(tool, &policy, &holders, &path, name, field);
                if !node.is_selected {
                    continue;
                }
                let exposure = Exposure::from(node.verdict);
                let is_ruled = policy
                    .ruled(&Field {
                        name,
                        kind: field.kind,
                        parents: &path,
                        holders: &holders,
                    })
                    .is_some();
                let mut held = Vec::new();
                for (title, value) in recorded {
                    let before = if is_ruled {
                        value.exposure
                    } else {
                        value.usual
                    };
                    if now.is_none() && before < exposure.min(Exposure::Shown) {
                        let field = (title.clone(), name.to_owned());
                        self.exposed.insert(field, (before, exposure));
                    }
                    if value.exposure >= Exposure::Shown && exposure >= Exposure::Shown {
                        held.push(value.item().to_owned());
                    }
                }
                held.retain(|name| {
                    self.old
                        .contains_key(&Section::Reply.of(name).within(label))
                });
                if !held.is_empty() {
                    let now = now.or_else(|| declared.get(&Fact::Field.of("*")));
                    let names = now.map_or(&[][..], |(_, holds)| holds);
                    pending.push((Objects::new(held, names), [&path[..], &[name]].concat()));
                }
            }
        }
    }
}

impl Objects {
    fn new(mut recorded: Vec<String>, declared: &[&str]) -> Self {
        let mut declared = Vec::from_iter(declared.iter().map(|&name| name.to_owned()));
        for names in [&mut recorded, &mut declared] {
            names.sort_unstable();
            names.dedup();
        }
        Self { recorded, declared }
    }

    /// Where the lock names no objects, they are taken to have had today's names.
    fn under(facts: &Facts, key: &Key, declared: Vec<&str>) -> Self {
        let named = facts
            .get(key)
            .and_then(|list| serde_json::from_str(list).ok());
        let named: Vec<String> = named.unwrap_or_default();
        let names = named
            .iter()
            .map(String::as_str)
            .chain(declared.iter().copied());
        Self::new(names.map(escape).collect(), &declared)
    }
}

fn subjects(facts: &Facts, kind: Fact) -> impl Iterator<Item = &str> {
    let keys = facts.0.keys().filter(move |key| key.kind == Some(kind));
    keys.filter_map(Key::subject)
}

/// The fields of these objects and of those that they may also be, each with where it stands.
fn recorded_fields<'a>(
    old: &'a Sections,
    api: Option<&str>,
    objects: &[String],
) -> BTreeMap<&'a Key, Vec<(&'a Title, FieldValue<'a>)>> {
    let mut pending = Vec::from_iter(objects.iter().map(String::as_str));
    let mut seen = HashSet::new();
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    while let Some(name) = pending.pop() {
        if let Some((title, facts)) = old.get_key_value(&Section::Reply.of(name).within(api))
            && seen.insert(name)
        {
            pending.extend(subjects(facts, Fact::MayBe));
            for (key, value) in &facts.0 {
                if key.kind == Some(Fact::Field)
                    && let Some(value) = FieldValue::parse(value)
                {
                    fields.entry(key).or_default().push((title, value));
                }
            }
        }
    }
    fields
}
