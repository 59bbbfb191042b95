//! The curation's field rules, each resolved to the names, members or paths that it means.

use std::collections::HashSet;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{FieldRule, Schema, Target, Tool, Treatment};

use super::apis::steps::Tables;
use super::paths;
use super::suggest::suggest;
use crate::compiled::ReplyObjects;
use crate::curation::{Curation, Fields, ResultRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::model::Api;

/// How many unions and lists deep a schema's properties are looked for.
const MAX_DEPTH: usize = 2;

/// The rules for every tool.
pub(super) fn common_rules(
    curation: &Curation,
    api: &Api,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) -> Vec<FieldRule> {
    let Fields {
        withhold,
        mask,
        allow,
        ..
    } = &curation.fields;
    let resolver = Resolver {
        api,
        replies,
        tool: None,
        others: &[],
    };
    resolver.rules(
        withhold,
        mask,
        allow,
        &curation.origin.child("fields"),
        diagnostics,
    )
}

/// The rules of one tool's `result`.
pub(super) fn tool_rules(
    result: &ResultRule,
    origin: &Origin,
    tool: &Tool,
    tables: &[Tables<'_>],
    diagnostics: &mut Diagnostics,
) -> Vec<FieldRule> {
    let mut others = tables[1..].to_vec();
    others.retain(|other| {
        tool.steps()
            .iter()
            .any(|step| step.api.as_deref() == other.label)
    });
    let resolver = Resolver {
        api: tables[0].api,
        replies: tables[0].replies,
        tool: Some(tool),
        others: &others,
    };
    resolver.rules(
        &result.withhold,
        &result.mask,
        &result.allow,
        origin,
        diagnostics,
    )
}

/// The names and globs that an API's `fields` withholds or masks. A request seldom has the schema
/// of its reply, so `Schema.property` gives the property's name whatever holds it.
pub(super) fn hidden_names<'a>(tables: &Tables<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rule in tables.fields.withhold.iter().chain(&tables.fields.mask) {
        names.push(&**rule);
        for (pattern, steps, property) in member_readings(rule) {
            let schemas = tables.api.schemas.iter();
            let named = schemas.filter(|(name, _)| glob_matches(pattern, name));
            for holder in named.filter_map(|(_, schema)| inline_schema_at(schema, &steps)) {
                let declared = property_names(tables.api, holder, 0).into_iter();
                names.extend(declared.filter(|own| glob_matches(property, own)));
            }
        }
    }
    names
}

struct Resolver<'a> {
    api: &'a Api,
    /// Those of all tools.
    replies: &'a ReplyObjects,
    /// Only a tool's own rule can be a path.
    tool: Option<&'a Tool>,
    /// The other APIs that the tool calls.
    others: &'a [Tables<'a>],
}

impl Resolver<'_> {
    fn rules(
        &self,
        withhold: &[String],
        mask: &[String],
        allow: &[String],
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Vec<FieldRule> {
        let lists = [
            ("withhold", Treatment::Withhold, withhold),
            ("mask", Treatment::Mask, mask),
            ("allow", Treatment::Allow, allow),
        ];
        let mut rules = Vec::new();
        for (key, treatment, list) in lists {
            for (index, text) in list.iter().enumerate() {
                let origin = origin.child(key).child(index);
                for target in self.targets_in_any(text, &origin, diagnostics) {
                    rules.push(FieldRule { treatment, target });
                }
            }
        }
        rules
    }

    /// The rule of a task across APIs means what it can in each, and is a mistake if it fits none.
    fn targets_in_any(
        &self,
        text: &str,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Target> {
        let mut findings = Diagnostics::default();
        let mut targets = self.targets(text, origin, &mut findings);
        for &Tables { api, replies, .. } in self.others {
            let mut own = Diagnostics::default();
            let other = Resolver {
                api,
                replies,
                ..*self
            };
            targets.extend(other.targets(text, origin, &mut own));
            if own.findings.is_empty() {
                findings = own;
            }
        }
        diagnostics.findings.extend(findings.findings);
        targets.dedup();
        targets
    }

    /// A rule is a field's name if it can be, else `Schema.property`, else a path.
    fn targets(&self, text: &str, origin: &Origin, diagnostics: &mut Diagnostics) -> Vec<Target> {
        let pattern = text.to_lowercase();
        if field_names(self.replies).any(|name| glob_matches(&pattern, &name.to_lowercase())) {
            return vec![Target::Name(text.to_owned().into())];
        }
        if !text.contains('.') {
            let nearest = suggest(text, field_names(self.replies));
            diagnostics.warning(
                origin,
                format!("no reply declares a field `{text}`"),
                format!("it still applies to fields that the spec leaves out; otherwise {nearest}"),
            );
            return vec![Target::Name(text.to_owned().into())];
        }
        match (self.member_targets(text), self.tool) {
            (Ok(members), _) => members,
            (Err(_), Some(tool)) => self.path_targets(text, tool, origin, diagnostics),
            (Err(help), None) => {
                diagnostics.error(
                    origin,
                    format!("`{text}` matches no property of a schema"),
                    help,
                );
                Vec::new()
            }
        }
    }

    /// A paged tool's path may start at an item, at the reply, or at the result's `items`. Each
    /// reading that the spec allows is taken, so that none fails open.
    fn path_targets(
        &self,
        text: &str,
        tool: &Tool,
        origin: &Origin,
        diagnostics: &mut Diagnostics,
    ) -> Vec<Target> {
        let mut readings = vec![text];
        if tool.paging.is_some() {
            readings.extend(paths::below(text, "items"));
        }
        if let Some(items) = tool.items_path() {
            readings.extend(paths::below(text, items));
        }
        let shapes = tool.operations().flat_map(|operation| &operation.shapes);
        let roots: Vec<String> = shapes.map(ToString::to_string).collect();
        let mut targets = Vec::new();
        let mut first_fault = None;
        for reading in readings {
            let path = paths::from_root(reading, tool);
            match paths::check(&path, &roots, tool, self.replies, None) {
                Err(bad) if !is_in_output(&path, tool) => {
                    first_fault.get_or_insert(bad);
                }
                _ => targets.push(Target::Path(path.into())),
            }
        }
        if targets.is_empty()
            && let Some(bad) = first_fault
        {
            diagnostics.error(origin, bad.message, bad.help);
        }
        targets
    }

    /// The members that `Schema.property` means, or else the next step for its author.
    fn member_targets(&self, text: &str) -> Result<Vec<Target>, String> {
        let mut help = None;
        for (pattern, steps, property) in member_readings(text) {
            let mut matched = HashSet::new();
            for (name, schema) in &self.api.schemas {
                if !glob_matches(pattern, name) {
                    continue;
                }
                let Some(holder) = inline_schema_at(schema, &steps) else {
                    help.get_or_insert_with(|| {
                        "name the schema that holds the property itself".into()
                    });
                    continue;
                };
                let declared = property_names(self.api, holder, 0);
                if declared.iter().any(|own| glob_matches(property, own)) {
                    matched.insert(name);
                }
                help.get_or_insert_with(|| suggest(property, declared));
            }
            if !matched.is_empty() {
                return Ok(self.members_of(&matched, &steps, property));
            }
        }
        Err(help.unwrap_or_else(|| self.suggest_schema(text)))
    }

    /// The property under each of its names, in these schemas and in those that inherit from them.
    fn members_of(
        &self,
        schemas: &HashSet<&String>,
        steps: &[&str],
        property: &str,
    ) -> Vec<Target> {
        let mut targets = Vec::new();
        for (own, object) in self.replies {
            if !schemas.contains(own) && !object.inherits.iter().any(|base| schemas.contains(base))
            {
                continue;
            }
            let shape = [&[&**own], steps].concat().join(".");
            let mut names = vec![property];
            if let Some(holder) = self.replies.get(&shape) {
                let aliases = holder
                    .aliases
                    .iter()
                    .filter(|(field, _)| glob_matches(property, field));
                names.extend(aliases.map(|(_, alias)| &**alias));
            }
            for name in names {
                targets.push(Target::Member {
                    shape: shape.clone().into(),
                    name: name.to_owned().into(),
                });
            }
        }
        targets
    }

    fn suggest_schema(&self, rule: &str) -> String {
        let (schema, _) = rule.rsplit_once('.').unwrap_or((rule, ""));
        let nearest = suggest(schema, self.api.schemas.keys().map(String::as_str));
        format!("no operation uses a schema `{schema}`; {nearest}")
    }
}

/// A rule as a schema, steps into it and a property. The name of a schema may hold dots too, so
/// each dot gives a reading.
fn member_readings(text: &str) -> impl Iterator<Item = (&str, Vec<&str>, &str)> {
    text.rmatch_indices('.').map(|(dot, _)| {
        let mut steps: Vec<&str> = text[dot + 1..].split('.').collect();
        let property = steps.pop().unwrap_or_default();
        (&text[..dot], steps, property)
    })
}

fn property_names<'s>(api: &'s Api, schema: &'s Schema, depth: usize) -> Vec<&'s str> {
    let (schema, _) = api.resolve(schema);
    let mut names: Vec<&str> = schema.properties.keys().map(String::as_str).collect();
    if depth < MAX_DEPTH {
        let branches = schema.any_of.iter().chain(&schema.all_of);
        for inner in branches.chain(schema.items.as_deref()) {
            names.extend(property_names(api, inner, depth + 1));
        }
    }
    names
}

/// The name of every field that some reply declares.
pub(super) fn field_names(replies: &ReplyObjects) -> impl Iterator<Item = &str> {
    replies
        .values()
        .flat_map(|object| object.fields.keys())
        .map(String::as_str)
}

/// A step through a reference leads to another schema, which a rule must name itself.
fn inline_schema_at<'s>(mut schema: &'s Schema, steps: &[&str]) -> Option<&'s Schema> {
    for &step in steps {
        schema = schema.properties.get(step)?;
        if schema.reference.is_some() {
            return None;
        }
    }
    Some(schema)
}

fn is_in_output(path: &str, tool: &Tool) -> bool {
    tool.output()
        .is_some_and(|output| output.get(paths::first_key(path)).is_some())
}
