//! `audit`: the arguments that a tool's audit lines hold. None of them may be a secret.

use std::collections::HashSet;

use openapi2mcp_contract::expression::{braced, paths_in};
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::{Input, Schema, Step, Text, Tool};
use serde_json::Value;

use crate::compile::apis::steps::Tables;
use crate::compile::fields::hidden_names;
use crate::compile::suggest::suggest;
use crate::curation::ToolRule;
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::credential_use::judge_property;

/// The listed names of the arguments that the rule means.
pub(super) fn arguments(
    rule: &ToolRule,
    tool: &Tool,
    tables: &[Tables<'_>],
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<Text> {
    let mut audited = Vec::new();
    for (index, name) in rule.audit.iter().enumerate() {
        let origin = origin.child(index);
        let Some(input) = tool.arguments().find(|input| is_named(input, name)) else {
            let help = suggest(name, tool.arguments().map(|input| &*input.name));
            let message = format!("the model gives this tool no argument `{name}`");
            diagnostics.error(&origin, message, help);
            continue;
        };
        if let Some(why) = objection(input, rule, tool, tables) {
            diagnostics.error(
                &origin,
                format!("`{name}` cannot go into the audit log: {why}"),
                "remove it from `audit`, and name an id in its place",
            );
        } else if !audited.contains(&input.name) {
            audited.push(input.name.clone());
        }
    }
    audited
}

fn is_named(input: &Input, name: &str) -> bool {
    input.name == name || input.alias.as_deref() == Some(name)
}

/// `allow` does not count: it shows a secret to the model, and never to the log.
fn objection(input: &Input, rule: &ToolRule, tool: &Tool, tables: &[Tables<'_>]) -> Option<String> {
    let own = Judge {
        tables: &tables[0],
        hidden: hidden_names(&tables[0]),
    };
    let schema = input.schema.get();
    if let Some(reason) = own.input(input) {
        return Some(format!("it is {reason}"));
    }
    if let Some((member, reason)) = own.inside(&input.name, schema, &mut HashSet::new()) {
        return Some(format!("its member `{member}` is {reason}"));
    }
    let mut steps = rule.steps.iter().zip(tool.steps());
    steps.find_map(|(given, step)| {
        let tables = &Tables::of(given, tables);
        let hidden = [hidden_names(tables), own.hidden.clone()].concat();
        let (secret, reason) = Judge { tables, hidden }.sent_by(step, input)?;
        let id = &step.id;
        Some(format!(
            "the step `{id}` sends it as `{secret}`, which is {reason}"
        ))
    })
}

struct Judge<'a> {
    tables: &'a Tables<'a>,
    hidden: Vec<&'a str>,
}

type Reason = &'static str;

impl<'a> Judge<'a> {
    /// A new name does not make an argument harmless.
    fn input(&self, input: &Input) -> Option<Reason> {
        let schema = input.schema.get();
        self.field("", &input.name, schema)
            .or_else(|| self.field("", &input.wire, schema))
    }

    fn field(&self, parent: &str, name: &str, schema: &Schema) -> Option<Reason> {
        let mut hiding = self.hidden.iter();
        if hiding.any(|rule| glob_matches(&rule.to_lowercase(), &name.to_lowercase())) {
            return Some("a value that `fields` hides");
        }
        for node in [schema, self.tables.definitions.resolve(schema)] {
            if let Some(found) = judge_property(self.tables.api, parent, name, node)
                && found.class != Class::Personal
            {
                return Some(found.reason);
            }
            if node.format.as_deref() == Some("password") {
                return Some("a password");
            }
        }
        None
    }

    /// A secret member, at any depth. `seen` has the shared schemas that were searched.
    fn inside(
        &self,
        name: &str,
        mut schema: &'a Schema,
        seen: &mut HashSet<&'a str>,
    ) -> Option<(&'a str, Reason)> {
        while let Some(shared) = &schema.reference {
            if !seen.insert(shared) {
                return None;
            }
            schema = self.tables.definitions.get(shared);
        }
        for (member, property) in &schema.properties {
            if let Some(reason) = self.field(name, member, property) {
                return Some((member, reason));
            }
            if let Some(found) = self.inside(member, property, seen) {
                return Some(found);
            }
        }
        let branches = schema.any_of.iter().chain(&schema.all_of);
        let mut parts = branches
            .chain(&schema.prefix_items)
            .chain(schema.items.as_deref())
            .chain(schema.additional_properties.as_deref());
        parts.find_map(|part| self.inside(name, part, seen))
    }

    /// A task's input may have a harmless name, and still fill a request's secret, which this names.
    fn sent_by(&self, step: &'a Step, input: &Input) -> Option<(&'a str, Reason)> {
        let list = step.for_each.as_ref().map(|each| braced(&each.list));
        let mut source = Source {
            input,
            fills_item: false,
        };
        source.fills_item = list.is_some_and(|list| source.is_read_by_text(&list));
        step.arguments.iter().find_map(|(name, template)| {
            let mut targets = step.operation.inputs.iter();
            let Some(target) = targets.find(|target| is_named(target, name)) else {
                return self.sent_as("", name, &[], template, &source);
            };
            match self.input(target) {
                Some(reason) if source.is_read_by(template) => Some((&**name, reason)),
                _ => self.sent_inside(name, &[target.schema.get()], template, &source),
            }
        })
    }

    /// `schemas` are all that the member may have, which is none if it is not declared.
    fn sent_as(
        &self,
        parent: &str,
        member: &'a str,
        schemas: &[&'a Schema],
        template: &'a Value,
        source: &Source<'_>,
    ) -> Option<(&'a str, Reason)> {
        let any = Schema::default();
        let mut judged = schemas
            .iter()
            .copied()
            .chain(schemas.is_empty().then_some(&any));
        match judged.find_map(|schema| self.field(parent, member, schema)) {
            Some(reason) if source.is_read_by(template) => Some((member, reason)),
            _ => self.sent_inside(member, schemas, template, source),
        }
    }

    fn sent_inside(
        &self,
        name: &str,
        schemas: &[&'a Schema],
        template: &'a Value,
        source: &Source<'_>,
    ) -> Option<(&'a str, Reason)> {
        let forms = self.forms(schemas);
        match template {
            // An expression may give a whole object, and put the input anywhere in it.
            Value::String(text) if source.is_read_by_text(text) => {
                let mut seen = HashSet::new();
                forms
                    .iter()
                    .find_map(|form| self.inside(name, form, &mut seen))
            }
            Value::Array(items) => {
                let parts = forms
                    .iter()
                    .flat_map(|form| form.prefix_items.iter().chain(form.items.as_deref()));
                let parts: Vec<_> = parts.collect();
                items
                    .iter()
                    .find_map(|item| self.sent_inside(name, &parts, item, source))
            }
            Value::Object(members) => members.iter().find_map(|(member, template)| {
                let parts = forms.iter().filter_map(|form| {
                    form.properties
                        .get(member)
                        .or(form.additional_properties.as_deref())
                });
                self.sent_as(name, member, &Vec::from_iter(parts), template, source)
            }),
            _ => None,
        }
    }

    /// These schemas and their branches, with references followed.
    fn forms(&self, schemas: &[&'a Schema]) -> Vec<&'a Schema> {
        let (mut forms, mut waiting) = (Vec::<&Schema>::new(), schemas.to_vec());
        while let Some(schema) = waiting.pop() {
            let schema = self.tables.definitions.resolve(schema);
            if !forms.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                forms.push(schema);
                waiting.extend(schema.any_of.iter().chain(&schema.all_of));
            }
        }
        forms
    }
}

/// A task's input, as one step can read it.
struct Source<'a> {
    input: &'a Input,
    /// The step's `for_each` reads it.
    fills_item: bool,
}

impl Source<'_> {
    fn is_read_by(&self, template: &Value) -> bool {
        match template {
            Value::String(text) => self.is_read_by_text(text),
            Value::Array(items) => items.iter().any(|item| self.is_read_by(item)),
            Value::Object(members) => members.values().any(|member| self.is_read_by(member)),
            _ => false,
        }
    }

    fn is_read_by_text(&self, template: &str) -> bool {
        paths_in(template).unwrap_or_default().iter().any(|path| {
            let mut steps = path.split('.');
            match steps.next() {
                Some("input") => steps.next().is_none_or(|name| is_named(self.input, name)),
                Some("item") => self.fills_item,
                _ => false,
            }
        })
    }
}
