//! The curation's changes to a tool's arguments: renamed, pinned, hidden and narrowed.

use std::cmp::Reverse;

use indexmap::IndexMap;
use openapi2mcp_contract::computed::is_expression;
use openapi2mcp_contract::{
    Definitions, Input, Pin, Place, Schema, Source, Text, Type, naming, validate,
};
use serde_json::Value;

use super::narrow::{check_value, narrow, narrow_type};
use super::paths::first_key;
use super::request::{inline, unsent};
use super::suggest::suggest;
use super::{names, pins};
use crate::curation::ArgumentRule;
use crate::diagnostic::{Diagnostics, Origin};
use crate::spec::model::variable_name;

/// A list may be its own item, so a path ends after this many steps.
pub(super) const MAX_STEPS: usize = 64;

/// What a key of the curation names: an input, or a property inside it.
pub(super) struct Address<'k> {
    /// The input's position.
    pub index: usize,
    /// Empty for the input itself.
    pub path: Vec<&'k str>,
}

pub(super) fn apply(
    inputs: &mut [Input],
    rules: &IndexMap<String, ArgumentRule>,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    give_way(inputs, rules);
    // Every rule goes by the old names, so all are looked up first, and inner ones applied first.
    let mut edits = Vec::new();
    for (key, rule) in rules {
        let origin = origin.child(key);
        if let Some(address) = locate(inputs, key, &origin, diagnostics) {
            let merges = inputs[address.index].merges;
            edits.push((
                address,
                Edit {
                    rule,
                    origin,
                    definitions,
                    merges,
                },
            ));
        }
    }
    edits.sort_by_key(|(address, _)| Reverse(address.path.len()));
    for (address, edit) in &edits {
        edit.apply(&mut inputs[address.index], &address.path, diagnostics);
    }
    for (address, edit) in &edits {
        if address.path.is_empty()
            && let Some(name) = &edit.rule.name
        {
            check_new_name(name, inputs, &edit.origin.child("name"), diagnostics);
        }
    }
}

/// An input goes back to its alias if the curation gives its name to another.
fn give_way(inputs: &mut [Input], rules: &IndexMap<String, ArgumentRule>) {
    for (key, rule) in rules {
        let Some(name) = &rule.name else { continue };
        let renamed = position(inputs, key);
        for (index, input) in inputs.iter_mut().enumerate() {
            if Some(index) != renamed
                && input.name == *name
                && let Some(alias) = input.alias.take()
            {
                input.name = alias;
            }
            input
                .alias
                .take_if(|alias| Some(index) != renamed && alias == name);
        }
    }
}

/// A key starts with an argument's name, or else with the API's name for it.
pub(super) fn locate<'k>(
    inputs: &[Input],
    key: &'k str,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<Address<'k>> {
    if let Some(address) = find(inputs, key) {
        return Some(address);
    }
    let first = first_key(key);
    let arguments = inputs.iter().filter(|input| input.is_argument());
    let help = suggest(first, arguments.map(|input| &*input.name));
    diagnostics.error(origin, format!("there is no argument `{first}`"), help);
    None
}

pub(super) fn find<'k>(inputs: &[Input], key: &'k str) -> Option<Address<'k>> {
    // The API's name may hold dots itself.
    if let Some(index) = position(inputs, key) {
        return Some(Address {
            index,
            path: Vec::new(),
        });
    }
    let mut steps = key.split('.');
    Some(Address {
        index: position(inputs, steps.next()?)?,
        path: steps.collect(),
    })
}

fn position(inputs: &[Input], name: &str) -> Option<usize> {
    let by_name = inputs.iter().position(|input| input.is_named(name));
    let by_wire = inputs.iter().position(|input| input.wire == name);
    // A path value also goes by all that the spec has between its braces, as `id:[0-9]`.
    let variable = variable_name(name);
    let in_path = inputs
        .iter()
        .position(|input| input.place == Place::Path && input.wire == variable);
    by_name.or(by_wire).or(in_path)
}

fn check_new_name(name: &str, inputs: &[Input], origin: &Origin, diagnostics: &mut Diagnostics) {
    names::check_argument_name(name, origin, diagnostics);
    if inputs.iter().filter(|input| input.name == name).count() > 1 {
        diagnostics.error(
            origin,
            format!("two arguments would be named `{name}`"),
            "choose another name",
        );
    }
}

/// One rule, ready to be applied.
pub(super) struct Edit<'a> {
    pub rule: &'a ArgumentRule,
    pub origin: Origin,
    pub definitions: &'a Definitions,
    /// The input is part of a merge patch.
    pub merges: bool,
}

impl Edit<'_> {
    /// Changes the input, or the property at `path` inside it.
    pub fn apply(&self, input: &mut Input, path: &[&str], diagnostics: &mut Diagnostics) {
        if path.is_empty() {
            return self.argument(input, diagnostics);
        }
        let pin = self.follow(input.schema.get_mut(), path, Vec::new(), diagnostics);
        input.pins.extend(pin);
    }

    fn argument(&self, input: &mut Input, diagnostics: &mut Diagnostics) {
        let rule = self.rule;
        // A curation that speaks of a repeated id means it to be an input of its own.
        input.repeats = None;
        let needs_value = input.required && input.default.is_none();
        let source = self.value(
            input.schema.get_mut(),
            &input.name,
            needs_value,
            diagnostics,
        );
        self.set_source(input, source, diagnostics);
        if rule.default.is_some() {
            input.default.clone_from(&input.schema.get().default);
        } else if rule.required == Some(true) || !still_has_default(input) {
            input.default = None;
        }
        input.required |= rule.required == Some(true);
        if let Some(name) = &rule.name {
            input.name = name.clone().into();
            input.alias = None;
        }
        match rule.slashes {
            Some(slashes) if input.place == Place::Path => {
                input.slashes = slashes;
                input.folder = slashes;
            }
            Some(_) => diagnostics.error(
                &self.origin.child("slashes"),
                "only a path value has segments",
                "remove `slashes`",
            ),
            None => {}
        }
    }

    fn set_source(&self, input: &mut Input, source: Option<Source>, diagnostics: &mut Diagnostics) {
        let name = &input.name;
        match (source, input.source.as_deref()) {
            (Some(Source::Value(_)), Some(Source::Credential(_) | Source::Nothing)) => diagnostics
                .error(
                    &self.origin,
                    format!("the secret in `{name}` would be written into the crate"),
                    "pin it with `env`",
                ),
            (Some(Source::Nothing), _) => match input.default.take() {
                Some(default) if input.required => {
                    input.source = Some(Box::new(Source::Value(*default)))
                }
                _ => hide(input),
            },
            (Some(source), _) => {
                input.source = Some(Box::new(source));
                input.default = None;
            }
            (None, Some(_)) => diagnostics.error(
                &self.origin,
                format!("the server sets `{name}`, or leaves it out as a secret"),
                "pin it with `env`; if it is no secret, name it in `fields.allow`",
            ),
            (None, None) => {}
        }
    }

    /// Follows a dotted path, copying shared schemas on the way so that only this tool changes.
    /// `walked` is the way so far, as a pin writes it.
    fn follow(
        &self,
        holder: &mut Schema,
        path: &[&str],
        mut walked: Vec<Text>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Pin> {
        inline(holder, self.definitions);
        if holder.kind == Some(Type::Array)
            && walked.len() < MAX_STEPS
            && let Some(items) = &mut holder.items
        {
            walked.push(Pin::EACH.into());
            return self.follow(items, path, walked, diagnostics);
        }
        let (&name, rest) = path.split_first()?;
        walked.push(name.to_owned().into());
        if rest.is_empty() {
            return self.property(holder, name, walked, diagnostics);
        }
        let inner = self.enter(holder, name, diagnostics)?;
        self.follow(inner, rest, walked, diagnostics)
    }

    /// The property `name` of an object, declared now if the object takes it without that.
    fn enter<'s>(
        &self,
        holder: &'s mut Schema,
        name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Option<&'s mut Schema> {
        if !holder.any_of.is_empty() {
            let message = format!("`{name}` lies inside a union, where a path cannot reach");
            diagnostics.error(&self.origin, message, "choose one branch with an overlay");
            return None;
        }
        if let Some(kind) = holder.kind
            && kind != Type::Object
        {
            let message = format!("a value of type {} has no property `{name}`", kind.word());
            diagnostics.error(&self.origin, message, "end the path before it");
            return None;
        }
        if holder.properties.is_empty() && !holder.closed {
            holder.kind = Some(Type::Object);
        }
        if !holder.properties.contains_key(name) {
            if !takes_undeclared(holder, name) {
                let help = suggest(name, holder.properties.keys().map(String::as_str));
                diagnostics.error(
                    &self.origin,
                    format!("there is no property `{name}` here"),
                    help,
                );
                return None;
            }
            let values = holder
                .additional_properties
                .as_deref()
                .cloned()
                .unwrap_or_default();
            holder.properties.insert(name.to_owned(), values);
        }
        holder.properties.get_mut(name)
    }

    /// Changes the property `name`, and gives the pin at `path` if the server sets its value.
    fn property(
        &self,
        holder: &mut Schema,
        name: &str,
        path: Vec<Text>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Pin> {
        let is_required = holder.required.iter().any(|required| required == name);
        let property = self.enter(holder, name, diagnostics)?;
        let source = self.value(property, name, is_required, diagnostics);
        let (kind, default) = (property.kind, property.default.clone());
        holder.required.retain(|required| required != name);
        if let Some(source) = source {
            holder.forbidden.push(name.to_owned());
            holder.properties.shift_remove(name);
            let kind = match source {
                Source::Nothing => return None,
                Source::Variable(_) | Source::Claim(_) => kind,
                Source::Value(_) | Source::Credential(_) => None,
            };
            return Some(Pin {
                path,
                source,
                kind,
                is_default: false,
            });
        }
        let shown = self.rule.name.as_deref().unwrap_or(name);
        if shown != name {
            self.rename(holder, name, shown, diagnostics);
        }
        if self.rule.default.is_some()
            && let Some(default) = default
        {
            return Some(Pin {
                path,
                source: Source::Value(*default),
                kind: None,
                is_default: true,
            });
        }
        if is_required || self.rule.required == Some(true) {
            holder.required.push(shown.to_owned());
        }
        None
    }

    fn rename(&self, holder: &mut Schema, name: &str, shown: &str, diagnostics: &mut Diagnostics) {
        holder.forbidden.push(name.to_owned());
        let Some(mut property) = holder.properties.shift_remove(name) else {
            return;
        };
        property.wire_name = Some(name.into());
        if holder
            .properties
            .insert(shown.to_owned(), property)
            .is_some()
        {
            diagnostics.error(
                &self.origin.child("name"),
                format!("two properties would be named `{shown}`"),
                "choose another name",
            );
        }
    }

    /// Applies what is the same for an argument and a property. Gives the source of one that the
    /// model no longer gives.
    fn value(
        &self,
        schema: &mut Schema,
        name: &str,
        needs_value: bool,
        diagnostics: &mut Diagnostics,
    ) -> Option<Source> {
        let Self {
            rule,
            origin,
            definitions,
            ..
        } = self;
        inline(schema, definitions);
        self.narrow(schema, diagnostics);
        if rule.description.is_some() {
            schema.description.clone_from(&rule.description);
        }
        let default = self.set_default(schema, diagnostics);
        if let Some(mut source) = pins::source(&rule.pinned, origin, diagnostics) {
            if let Source::Value(value) = &mut source {
                check_value(
                    schema,
                    value,
                    &origin.child("value"),
                    definitions,
                    diagnostics,
                );
            }
            return Some(source);
        }
        if needs_value && default.is_none() && (rule.hide || rule.required == Some(false)) {
            diagnostics.error(
                origin,
                format!("the API requires `{name}`, so it needs a value"),
                "give it a `value`, `env`, `claim` or `default`",
            );
        }
        match (rule.hide, default) {
            (true, Some(default)) => Some(Source::Value(default)),
            (true, None) => Some(Source::Nothing),
            (false, _) => None,
        }
    }

    fn narrow(&self, schema: &mut Schema, diagnostics: &mut Diagnostics) {
        let Self {
            rule,
            origin,
            definitions,
            merges,
        } = self;
        if let Some(kind) = rule.kind {
            narrow_type(
                schema,
                kind.into(),
                "type",
                origin,
                definitions,
                diagnostics,
            );
        }
        if let Some(bounds) = &rule.items {
            narrow_type(
                schema,
                Type::Array,
                "items",
                origin,
                definitions,
                diagnostics,
            );
            let items = schema.items.get_or_insert_default();
            inline(items, definitions);
            narrow(
                items,
                bounds,
                &origin.child("items"),
                definitions,
                diagnostics,
            );
        }
        narrow(schema, &rule.bounds, origin, definitions, diagnostics);
        // Removing the member would give it a value that the curation does not list.
        let lists_values = rule.bounds.choices.is_some() || rule.bounds.only.is_some();
        if *merges && lists_values && !schema.choices.contains(&Value::Null) {
            schema.forbid_removal();
        }
    }

    /// Gives the rule's default. Without one, the spec's stays if it survived narrowing.
    fn set_default(&self, schema: &mut Schema, diagnostics: &mut Diagnostics) -> Option<Value> {
        let declared = schema.default.take();
        if let Some(mut default) = self.rule.default.clone() {
            check_value(
                schema,
                &mut default,
                &self.origin.child("default"),
                self.definitions,
                diagnostics,
            );
            schema.default = Some(Box::new(default.clone()));
            return Some(default);
        }
        if let Some(mut default) = declared
            && (is_expression(&default)
                || validate::check("", schema, &mut default, self.definitions).is_ok())
        {
            schema.default = Some(default);
        }
        None
    }
}

/// A member keeps its default, so that the lock can say that this is not sent either.
fn hide(input: &mut Input) {
    let default = input.schema.get().default.clone();
    *input = unsent(input.clone());
    if input.place == Place::Member {
        input.schema.get_mut().default = default;
    }
}

/// An input's default came from its schema's default or only choice, which narrowing may have taken.
fn still_has_default(input: &Input) -> bool {
    let schema = input.schema.get();
    schema.default.is_some()
        || input
            .default
            .as_ref()
            .is_some_and(|default| schema.choices.contains(default))
}

/// A secret that was dropped can still be pinned. An open map has every key, but one so near a
/// declared name would pin the wrong one.
fn takes_undeclared(holder: &Schema, name: &str) -> bool {
    if holder.forbidden.iter().any(|secret| secret == name) {
        return true;
    }
    let is_map = holder.properties.is_empty() || holder.additional_properties.is_some();
    let is_slip = holder
        .properties
        .keys()
        .any(|declared| naming::is_slip_of(name, declared));
    is_map && !holder.closed && !is_slip
}
