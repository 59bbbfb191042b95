//! `audit`: the arguments that a tool's audit lines hold. None of them may be a secret.

use std::collections::HashSet;

use openapi2mcp_contract::expression::paths_in;
use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::{Input, Schema, Step, Text, Tool};
use serde_json::Value;

use crate::compile::apis::steps::Tables;
use crate::compile::suggest::suggest;
use crate::curation::{Fields, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::credential_use::judge_property;

/// The listed names of the arguments that the rule means.
pub(super) fn arguments(
    rule: &ToolRule,
    tool: &Tool,
    fields: &Fields,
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
        if let Some(why) = objection(input, rule, tool, fields, tables) {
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
fn objection(
    input: &Input,
    rule: &ToolRule,
    tool: &Tool,
    fields: &Fields,
    tables: &[Tables<'_>],
) -> Option<String> {
    let own = Judge {
        tables: &tables[0],
        fields,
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
        let reason = Judge { tables, fields }.sent_by(step, input)?;
        Some(format!("the step `{}` sends it as {reason}", step.id))
    })
}

struct Judge<'a> {
    tables: &'a Tables<'a>,
    fields: &'a Fields,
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
        let mut hiding = self.fields.withhold.iter().chain(&self.fields.mask);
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

    /// A task's input may have a harmless name, and still fill a request's secret.
    fn sent_by(&self, step: &Step, input: &Input) -> Option<Reason> {
        step.arguments.iter().find_map(|(name, template)| {
            let mut targets = step.operation.inputs.iter();
            let target = targets.find(|target| is_named(target, name))?;
            match self.input(target) {
                Some(reason) if reads(template, input) => Some(reason),
                _ => self.sent_inside(name, target.schema.get(), template, input),
            }
        })
    }

    fn sent_inside(
        &self,
        name: &str,
        schema: &Schema,
        template: &Value,
        input: &Input,
    ) -> Option<Reason> {
        let (schema, any) = (self.tables.definitions.resolve(schema), Schema::default());
        match template {
            Value::Array(items) => items.iter().find_map(|item| {
                self.sent_inside(name, schema.items.as_deref().unwrap_or(&any), item, input)
            }),
            Value::Object(members) => members.iter().find_map(|(member, template)| {
                let schema = schema.properties.get(member).unwrap_or(&any);
                match self.field(name, member, schema) {
                    Some(reason) if reads(template, input) => Some(reason),
                    _ => self.sent_inside(member, schema, template, input),
                }
            }),
            _ => None,
        }
    }
}

fn reads(template: &Value, input: &Input) -> bool {
    match template {
        Value::String(text) => paths_in(text).unwrap_or_default().iter().any(|path| {
            let mut steps = path.split('.');
            steps.next() == Some("input") && steps.next().is_none_or(|name| is_named(input, name))
        }),
        Value::Array(items) => items.iter().any(|item| reads(item, input)),
        Value::Object(members) => members.values().any(|member| reads(member, input)),
        _ => false,
    }
}
