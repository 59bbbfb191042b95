//! The spec's schemas as a request needs them: without read-only and secret properties, with
//! plain descriptions, and with references left as references.

use std::collections::{HashMap, HashSet};

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::{Definitions, Schema, Tool};

use super::prose;
use crate::judge::credential_use::judge_property;
use crate::spec::model::Api;

/// Ends the name of a shared schema that keeps its secrets, for `allow_credentials`.
const WITH_SECRETS: &str = " with secrets";
/// How far below an argument secrets are looked for, to report them or to find a required one.
const REACH: usize = 4;

pub(super) struct RequestSchemas<'a> {
    api: &'a Api,
    /// The curation's `fields.allow`, which clears a false alarm in a request too.
    allowed: &'a [String],
    pub definitions: Definitions,
    /// The reason for each property that was dropped, by its name.
    reasons: HashMap<String, &'static str>,
}

impl<'a> RequestSchemas<'a> {
    pub fn new(api: &'a Api, allowed: &'a [String]) -> Self {
        Self {
            api,
            allowed,
            definitions: Definitions::default(),
            reasons: HashMap::new(),
        }
    }

    /// The end of a chain of references in the spec, and the last name on the way.
    pub fn resolve<'s>(&self, mut schema: &'s Schema) -> (&'s Schema, Option<&'s str>)
    where
        'a: 's,
    {
        let mut name = None;
        while let Some((key, target)) = schema
            .reference
            .as_ref()
            .and_then(|name| self.api.schemas.get_key_value(name))
        {
            (schema, name) = (target, Some(&**key));
        }
        (schema, name)
    }

    pub fn is_read_only(&self, schema: &Schema) -> bool {
        schema.notes.read_only || self.resolve(schema).0.notes.read_only
    }

    /// Why the model must not give this property, if it is a secret.
    pub fn secret(&self, parent: &str, name: &str, schema: &Schema) -> Option<&'static str> {
        let finding = judge_property(self.api, parent, name, schema)
            .filter(|finding| finding.class == Class::Secret)?;
        let is_allowed = |rule: &String| {
            glob_matches(rule, name)
                || (rule.contains('.') && glob_matches(rule, &format!("{parent}.{name}")))
        };
        (!self.allowed.iter().any(is_allowed)).then_some(finding.reason)
    }

    /// The path of a secret without which no value is valid.
    pub fn required_secret(&self, parent: &str, schema: &Schema, depth: usize) -> Option<String> {
        let (schema, name) = self.resolve(schema);
        let parent = name.unwrap_or(parent);
        let deeper = depth.checked_add(1).filter(|&depth| depth <= REACH)?;
        let required = schema
            .required
            .iter()
            .filter_map(|name| schema.properties.get_key_value(name));
        let mut required = required.filter(|(_, property)| !self.is_read_only(property));
        let in_every_branch = || {
            let mut found = schema
                .any_of
                .iter()
                .map(|branch| self.required_secret(parent, branch, deeper));
            found
                .next()?
                .filter(|_| found.all(|secret| secret.is_some()))
        };
        required
            .find_map(
                |(name, property)| match self.secret(parent, name, property) {
                    Some(_) => Some(name.clone()),
                    None => self
                        .required_secret(name, property, deeper)
                        .map(|path| format!("{name}.{path}")),
                },
            )
            .or_else(|| self.required_secret(parent, schema.items.as_ref()?, deeper))
            .or_else(in_every_branch)
    }

    /// Converts a schema, and defines every shared one that it leads to.
    pub fn convert(&mut self, parent: &str, schema: &Schema, keeps_secrets: bool) -> Schema {
        let mut pending = Vec::new();
        let mut converted = schema.clone();
        self.adapt(parent, &mut converted, keeps_secrets, &mut pending);
        while let Some((source, name)) = pending.pop() {
            if !self.definitions.contains(&name) {
                let mut shared = self.api.schemas.get(&source).cloned().unwrap_or_default();
                self.adapt(&source, &mut shared, keeps_secrets, &mut pending);
                self.definitions.insert(name, shared);
            }
        }
        converted
    }

    fn adapt(
        &mut self,
        parent: &str,
        schema: &mut Schema,
        keeps_secrets: bool,
        pending: &mut Vec<(String, String)>,
    ) {
        if let Some(name) = &mut schema.reference {
            let source = name.clone();
            name.push_str(if keeps_secrets { WITH_SECRETS } else { "" });
            pending.push((source, name.clone()));
        }
        let description = schema.description.as_deref().or(schema
            .notes
            .title
            .as_deref()
            .filter(|title| title.contains(' ')));
        schema.description = description
            .map(prose::plain)
            .filter(|text| !text.is_empty());
        schema.format.take_if(|format| format == Schema::FILE);
        schema.notes = Default::default();
        let mut properties = std::mem::take(&mut schema.properties);
        properties.retain(|name, property| {
            let is_read_only = self.is_read_only(property);
            let secret = if keeps_secrets || is_read_only {
                None
            } else {
                self.secret(parent, name, property)
            };
            if let Some(reason) = secret {
                schema.forbidden.push(name.clone());
                self.reasons.insert(name.clone(), reason);
            }
            let is_kept = !is_read_only && secret.is_none();
            if is_kept {
                self.adapt(name, property, keeps_secrets, pending);
            } else {
                schema.required.retain(|required| required != name);
            }
            is_kept
        });
        schema
            .children_mut()
            .for_each(|child| self.adapt(parent, child, keeps_secrets, pending));
        schema.properties = properties;
    }

    /// The secrets that were dropped from a converted schema, near its top, each with the reason.
    pub fn dropped(&self, path: &str, schema: &Schema) -> Vec<(String, String)> {
        const MAX_NODES: usize = 200;
        let mut dropped = Vec::new();
        let mut pending = std::collections::VecDeque::from([(path.to_owned(), schema)]);
        let mut seen = HashSet::new();
        while let Some((path, schema)) = pending.pop_front().filter(|_| !self.reasons.is_empty()) {
            let schema = self.definitions.resolve(schema);
            if seen.len() < MAX_NODES && seen.insert(std::ptr::from_ref(schema)) {
                let reasons = schema
                    .forbidden
                    .iter()
                    .filter_map(|name| self.reasons.get_key_value(name));
                dropped.extend(
                    reasons.map(|(name, reason)| (format!("{path}.{name}"), (*reason).to_owned())),
                );
                let nested = schema.properties.iter().filter(|(_, child)| {
                    child.reference.is_some() || child.children().next().is_some()
                });
                pending.extend(
                    nested
                        .take(MAX_NODES)
                        .map(|(name, child)| (format!("{path}.{name}"), child)),
                );
                pending.extend(
                    schema
                        .items
                        .as_deref()
                        .into_iter()
                        .chain(&schema.any_of)
                        .take(MAX_NODES)
                        .map(|child| (path.clone(), child)),
                );
            }
        }
        dropped
    }

    /// Replaces a reference by a copy of what it names, so that the copy can be changed.
    pub fn inline(&self, schema: &mut Schema) {
        while let Some(name) = schema.reference.take() {
            let own = std::mem::replace(schema, self.definitions.get(&name).clone());
            schema.nullable |= own.nullable;
            schema.description = own.description.or(schema.description.take());
            schema.default = own.default.or(schema.default.take());
            schema.xml = own.xml.or(schema.xml.take());
            schema.wire_name = own.wire_name;
        }
    }

    /// Only what some tool still refers to.
    pub fn into_definitions(mut self, tools: &[Tool]) -> Definitions {
        let mut pending: Vec<&Schema> = Vec::new();
        for tool in tools {
            let bodies = tool
                .operations()
                .filter_map(|operation| operation.body.as_ref()?.schema.as_ref());
            pending.extend(
                tool.all_inputs()
                    .map(|input| &input.schema)
                    .chain(bodies)
                    .map(|schema| schema.get()),
            );
        }
        let mut used = HashSet::new();
        while let Some(schema) = pending.pop() {
            pending.extend(schema.children());
            pending.extend(
                schema
                    .reference
                    .iter()
                    .filter(|name| used.insert((*name).clone()))
                    .map(|name| self.definitions.get(name)),
            );
        }
        self.definitions.retain(|name| used.contains(name));
        self.definitions
    }
}
