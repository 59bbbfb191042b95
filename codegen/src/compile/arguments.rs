//! The curation's changes to a tool's arguments: renamed, pinned, hidden and narrowed.

use indexmap::IndexMap;
use openapi2mcp_contract::naming;
use openapi2mcp_contract::{Input, Pin, Place, Schema, Source, Text, Type};

use super::operation::unsent;
use super::{Compiler, suggest};
use crate::curation::ArgumentRule;
use crate::diagnostic::Origin;

impl Compiler<'_> {
    pub(super) fn arguments(
        &mut self,
        inputs: &mut [Input],
        rules: &IndexMap<String, ArgumentRule>,
        origin: &Origin,
    ) {
        // Every rule goes by the old names, so all are looked up before any is applied.
        let found = rules.iter().filter_map(|(key, rule)| {
            Some((self.locate(inputs, key, &origin.child(key))?, key, rule))
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|((_, path), ..)| std::cmp::Reverse(path.len()));
        for ((index, path), key, rule) in &found {
            let input = &mut inputs[*index];
            self.schemas.inline(input.schema.get_mut());
            match &path[..] {
                [] => self.argument(input, rule, &origin.child(key)),
                path => self.property(
                    input.schema.get_mut(),
                    path,
                    &mut Vec::new(),
                    &mut input.pins,
                    rule,
                    &origin.child(key),
                ),
            }
        }
        for (_, key, rule) in found.iter().filter(|((_, path), ..)| path.is_empty()) {
            let Some(name) = &rule.name else { continue };
            let place = origin.child(key).child("name");
            self.check_argument_name(name, &place);
            if inputs.iter().filter(|input| input.name == *name).count() > 1 {
                self.diagnostics.error(
                    &place,
                    format!("two arguments would be named `{name}`"),
                    "choose another name",
                );
            }
        }
    }

    pub(super) fn check_argument_name(&mut self, name: &str, origin: &Origin) {
        if !naming::is_argument_name(name) || naming::OWN_ARGUMENTS.contains(&name) {
            self.diagnostics.error(
                origin,
                format!("`{name}` cannot name an argument"),
                "use up to 64 letters, digits and `_`, starting with a letter",
            );
        }
    }

    /// The input that a key starts with, by its argument name or else the API's, and the rest of the path.
    pub(super) fn locate<'k>(
        &mut self,
        inputs: &[Input],
        key: &'k str,
        origin: &Origin,
    ) -> Option<(usize, Vec<&'k str>)> {
        let position = |name: &str| {
            inputs
                .iter()
                .position(|input| input.name == name)
                .or_else(|| inputs.iter().position(|input| input.wire == name))
        };
        let mut steps = key.split('.');
        let first = steps.next().unwrap_or(key);
        let found = position(key)
            .map(|index| (index, Vec::new()))
            .or_else(|| Some((position(first)?, steps.collect())));
        if found.is_none() {
            let names = inputs
                .iter()
                .filter(|input| input.is_argument())
                .map(|input| &*input.name);
            self.diagnostics.error(
                origin,
                format!("there is no argument `{first}`"),
                suggest(first, names),
            );
        }
        found
    }

    fn argument(&mut self, input: &mut Input, rule: &ArgumentRule, origin: &Origin) {
        let name = input.name.clone();
        let source = self.change(
            input.schema.get_mut(),
            &name,
            input.required && input.default.is_none(),
            rule,
            origin,
        );
        match (source, input.source.as_deref()) {
            (Some(Source::Value(_)), Some(Source::Credential(_) | Source::Nothing)) => {
                self.diagnostics.error(
                    origin,
                    format!("the secret in `{name}` would be written into the crate"),
                    "pin it with `env`",
                );
            }
            (Some(Source::Nothing), _) => match input.default.take().filter(|_| input.required) {
                Some(default) => input.source = Some(Box::new(Source::Value(*default))),
                None => *input = unsent(input.clone()),
            },
            (Some(source), _) => (input.source, input.default) = (Some(Box::new(source)), None),
            (None, Some(_)) => {
                self.diagnostics.error(
                    origin,
                    format!("the server sets `{name}`, or leaves it out as a secret"),
                    "pin it with `env`; if it is no secret, name it in `fields.allow`",
                );
            }
            (None, None) => {}
        }
        if rule.default.is_some() {
            input.default.clone_from(&input.schema.get().default);
        } else if rule.required == Some(true)
            || input.schema.get().default.is_none()
                && !input
                    .schema
                    .get()
                    .choices
                    .iter()
                    .any(|only| Some(only) == input.default.as_deref())
        {
            input.default = None;
        }
        input.required |= rule.required == Some(true);
        input.name = rule.name.clone().map_or(name, Into::into);
        match rule.slashes {
            Some(slashes) if input.place == Place::Path => input.slashes = slashes,
            Some(_) => self.diagnostics.error(
                &origin.child("slashes"),
                "only a path value has segments",
                "remove `slashes`",
            ),
            None => {}
        }
    }

    /// Follows a dotted path, copying shared schemas on the way so that only this tool changes.
    pub(super) fn property(
        &mut self,
        holder: &mut Schema,
        path: &[&str],
        wires: &mut Vec<Text>,
        pins: &mut Vec<Pin>,
        rule: &ArgumentRule,
        origin: &Origin,
    ) {
        const MAX_STEPS: usize = 64;
        self.schemas.inline(holder);
        if let (Some(Type::Array), Some(items), true) =
            (holder.kind, &mut holder.items, wires.len() < MAX_STEPS)
        {
            wires.push(Pin::EACH.into());
            return self.property(items, path, wires, pins, rule, origin);
        }
        let Some((&name, rest)) = path.split_first() else {
            return;
        };
        if !holder.any_of.is_empty() {
            return self.diagnostics.error(
                origin,
                format!("`{name}` lies inside a union, where a path cannot reach"),
                "choose one branch with an overlay",
            );
        }
        if let Some(kind) = holder.kind.filter(|&kind| kind != Type::Object) {
            let message = format!("a value of type {} has no property `{name}`", kind.word());
            return self
                .diagnostics
                .error(origin, message, "end the path before it");
        }
        if holder.properties.is_empty() && !holder.closed {
            holder.kind = Some(Type::Object);
        }
        // An open map has every key, but one so near a declared name would pin the wrong one.
        let is_slip = holder
            .properties
            .keys()
            .any(|declared| naming::is_slip_of(name, declared));
        if !holder.closed
            && !is_slip
            && (holder.properties.is_empty() || holder.additional_properties.is_some())
            || holder.forbidden.iter().any(|secret| secret == name)
        {
            let values = holder
                .additional_properties
                .as_deref()
                .cloned()
                .unwrap_or_default();
            holder.properties.entry(name.to_owned()).or_insert(values);
        }
        let Some(property) = holder.properties.get_mut(name) else {
            return self.diagnostics.error(
                origin,
                format!("there is no property `{name}` here"),
                suggest(name, holder.properties.keys().map(String::as_str)),
            );
        };
        wires.push(name.to_owned().into());
        if !rest.is_empty() {
            return self.property(property, rest, wires, pins, rule, origin);
        }
        self.schemas.inline(property);
        let is_required = holder.required.iter().any(|required| required == name);
        let source = self.change(property, name, is_required, rule, origin);
        let kind = property
            .kind
            .filter(|_| matches!(source, Some(Source::Variable(_) | Source::Claim(_))));
        let default = rule
            .default
            .as_ref()
            .and(property.default.as_deref())
            .cloned();
        holder.required.retain(|required| required != name);
        let shown = rule.name.as_deref().unwrap_or(name);
        if source.is_some() || shown != name {
            holder.forbidden.push(name.to_owned());
            let moved = holder
                .properties
                .shift_remove(name)
                .filter(|_| source.is_none());
            let renamed = moved.map(|property| Schema {
                wire_name: Some(name.into()),
                ..property
            });
            if renamed.is_some_and(|property| {
                holder
                    .properties
                    .insert(shown.to_owned(), property)
                    .is_some()
            }) {
                self.diagnostics.error(
                    &origin.child("name"),
                    format!("two properties would be named `{shown}`"),
                    "choose another name",
                );
            }
        }
        match (source, default) {
            (Some(Source::Nothing), _) => {}
            (Some(source), _) => pins.push(Pin {
                path: wires.clone(),
                source,
                kind,
                is_default: false,
            }),
            (None, Some(default)) => pins.push(Pin {
                path: wires.clone(),
                source: Source::Value(default),
                kind,
                is_default: true,
            }),
            (None, None) => holder
                .required
                .extend((is_required || rule.required == Some(true)).then(|| shown.to_owned())),
        }
    }

    /// Applies what is the same for an argument and a property. Gives the source of one that the
    /// model no longer gives.
    fn change(
        &mut self,
        schema: &mut Schema,
        name: &str,
        is_required: bool,
        rule: &ArgumentRule,
        origin: &Origin,
    ) -> Option<Source> {
        if let Some(kind) = rule.kind {
            self.narrow_type(schema, kind.into(), "type", origin);
        }
        if let Some(bounds) = &rule.items {
            self.narrow_type(schema, Type::Array, "items", origin);
            let items = schema.items.get_or_insert_default();
            self.schemas.inline(items);
            self.narrow(items, bounds, &origin.child("items"));
        }
        self.narrow(schema, &rule.bounds, origin);
        schema.description = rule.description.clone().or(schema.description.take());
        // The spec's default may not survive narrowing.
        let mut old = schema.default.take();
        old.take_if(|old| {
            openapi2mcp_contract::validate::check("", schema, old, &self.schemas.definitions)
                .is_err()
        });
        let mut default = rule.default.clone();
        default
            .iter_mut()
            .for_each(|default| self.check_value(schema, default, &origin.child("default")));
        schema.default = default.clone().map(Box::new).or(old);

        let mut source = self.pinned(&rule.pinned, origin);
        if let Some(Source::Value(value)) = &mut source {
            self.check_value(schema, value, &origin.child("value"));
        }
        if source.is_none()
            && default.is_none()
            && is_required
            && (rule.hide || rule.required == Some(false))
        {
            self.diagnostics.error(
                origin,
                format!("the API requires `{name}`, so it needs a value"),
                "give it a `value`, `env`, `claim` or `default`",
            );
        }
        source.or_else(|| {
            rule.hide
                .then(|| default.map_or(Source::Nothing, Source::Value))
        })
    }
}
