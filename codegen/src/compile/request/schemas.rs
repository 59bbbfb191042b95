//! The spec's schemas as a request needs them: without read-only and secret properties, with
//! plain descriptions, and with references left as references.

use std::collections::{HashMap, HashSet, VecDeque};

use openapi2mcp_contract::{Definitions, Schema};

use super::defaults::computed_default;
use super::{dialect, example};
use crate::compile::prose;
use crate::judge::request::RequestJudge;
use crate::spec::model::Api;

/// Ends the name of a shared schema that keeps its secrets.
const WITH_SECRETS: &str = " with secrets";
/// How many schemas below an argument are searched for secrets to report.
const MAX_NODES: usize = 200;

/// A branch may hold its own union, and so copies could nest without end.
const MAX_COPIES: usize = 2;

/// What becomes of secret properties. Only `allow_credentials` keeps them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrets {
    Drop,
    Keep,
}

pub(super) struct RequestSchemas<'a> {
    api: &'a Api,
    judge: &'a RequestJudge<'a>,
    pub definitions: Definitions,
    /// The reason for each property that was dropped, by its name.
    reasons: HashMap<String, &'static str>,
    /// Shared schemas that are still to be defined: the spec's name, and ours.
    pending: Vec<(String, String)>,
    /// How many copies of shared schemas enclose the one being adapted.
    copies: usize,
}

impl<'a> RequestSchemas<'a> {
    pub fn new(api: &'a Api, judge: &'a RequestJudge<'a>) -> Self {
        Self {
            api,
            judge,
            definitions: Definitions::default(),
            reasons: HashMap::new(),
            pending: Vec::new(),
            copies: 0,
        }
    }

    /// Converts a schema, and defines every shared one that it leads to.
    pub fn convert(&mut self, parent: &str, schema: &Schema, secrets: Secrets) -> Schema {
        let mut converted = schema.clone();
        self.adapt(parent, &mut converted, secrets);
        while let Some((source, name)) = self.pending.pop() {
            if !self.definitions.contains(&name) {
                let mut shared = self.api.schemas.get(&source).cloned().unwrap_or_default();
                self.adapt(&source, &mut shared, secrets);
                self.definitions.insert(name, shared);
            }
        }
        converted
    }

    fn adapt(&mut self, parent: &str, schema: &mut Schema, secrets: Secrets) {
        schema.description = self.description(parent, schema);
        dialect::open_map_of_anything(schema);
        dialect::split_int_or_string(schema);
        let copies = self.copies;
        if copies < MAX_COPIES && dialect::admit_common_properties(schema, self.api) {
            self.copies += 1;
        }
        if let Some(name) = &mut schema.reference {
            let source = name.clone();
            if secrets == Secrets::Keep {
                name.push_str(WITH_SECRETS);
            }
            self.pending.push((source, name.clone()));
        }
        schema
            .format
            .take_if(|format| format == Schema::FILE || format == Schema::FILE_OR_VALUE);
        schema.notes = Default::default();
        let mut properties = std::mem::take(&mut schema.properties);
        properties.retain(|name, property| {
            if self.api.is_read_only(property) {
                schema.required.retain(|required| required != name);
                return false;
            }
            if secrets == Secrets::Drop
                && let Some(reason) = self.judge.secret(parent, name, property)
            {
                schema.required.retain(|required| required != name);
                schema.forbidden.push(name.clone());
                self.reasons.insert(name.clone(), reason);
                return false;
            }
            if let Some(computed) = computed_default(property, self.api.resolve(property).0) {
                schema.required.retain(|required| required != name);
                property.default = Some(computed);
            }
            self.adapt(name, property, secrets);
            true
        });
        for child in schema.children_mut() {
            self.adapt(parent, child, secrets);
        }
        schema.properties = properties;
        self.copies = copies;
    }

    /// With an example, where that is all that says the value's form.
    fn description(&self, name: &str, schema: &Schema) -> Option<String> {
        let own = description(schema);
        let (target, _) = self.api.resolve(schema);
        if own.is_none() && schema.notes.example.is_none() {
            return None;
        }
        let text = own.clone().or_else(|| description(target));
        let text = text.unwrap_or_default();
        let Some(example) = example::telling(name, schema, self.api, &text) else {
            return own;
        };
        let stop = if text.ends_with(char::is_alphanumeric) {
            "."
        } else {
            ""
        };
        let text = format!("{text}{stop} Such as {example}.");
        Some(text.trim_start().to_owned())
    }

    /// The secrets that were dropped from a converted schema, near its top, each with the reason.
    pub fn dropped(&self, path: &str, schema: &Schema) -> Vec<(String, String)> {
        if self.reasons.is_empty() {
            return Vec::new();
        }
        let mut dropped = Vec::new();
        let mut pending = VecDeque::from([(path.to_owned(), schema)]);
        let mut seen = HashSet::new();
        while seen.len() < MAX_NODES
            && let Some((path, schema)) = pending.pop_front()
        {
            let schema = self.definitions.resolve(schema);
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            for name in &schema.forbidden {
                if let Some(&reason) = self.reasons.get(name) {
                    dropped.push((format!("{path}.{name}"), reason.to_owned()));
                }
            }
            let nested = schema
                .properties
                .iter()
                .filter(|(_, child)| !is_leaf(child));
            for (name, child) in nested.take(MAX_NODES) {
                pending.push_back((format!("{path}.{name}"), child));
            }
            let unnamed = schema.items.as_deref().into_iter().chain(&schema.any_of);
            for child in unnamed.take(MAX_NODES) {
                pending.push_back((path.clone(), child));
            }
        }
        dropped
    }
}

fn is_leaf(schema: &Schema) -> bool {
    schema.reference.is_none() && schema.children().next().is_none()
}

/// A title of one word only repeats a name.
fn description(schema: &Schema) -> Option<String> {
    let text = match (&schema.description, &schema.notes.title) {
        (Some(description), _) => prose::plain(description),
        (None, Some(title)) if title.contains(' ') => prose::plain(title),
        (None, _) => return None,
    };
    if text.is_empty() { None } else { Some(text) }
}

/// Replaces a reference by a copy of what it names, so that the copy can be changed.
pub(in crate::compile) fn inline(schema: &mut Schema, definitions: &Definitions) {
    while let Some(name) = schema.reference.take() {
        let own = std::mem::replace(schema, definitions.get(&name).clone());
        schema.nullable |= own.nullable;
        schema.description = own.description.or(schema.description.take());
        schema.default = own.default.or(schema.default.take());
        schema.xml = own.xml.or(schema.xml.take());
        schema.wire_name = own.wire_name;
    }
}
