//! Between requests and tools: lifts the spec's rules where the curation says `loose`, and declares
//! the other keys that it names. Pins and narrowing come afterwards, and so hold.

use std::mem::take;

use openapi2mcp_contract::{Definitions, Input, Operation, Place, Schema, Type};

use super::arguments::{Address, MAX_STEPS, find};
use super::others;
use super::plan::{Plan, Requests};
use super::request::{Request, inline};
use crate::curation::{StepRule, ToolRule};

/// Ends the name of a shared schema that has lost its rules.
const LOOSELY: &str = " loosely";
/// How many of the spec's choices a description keeps.
const MAX_CHOICES: usize = 12;

pub(super) fn apply(plan: &mut Plan<'_, Request<'_>>, definitions: &mut Definitions) {
    let mut loosener = Loosener {
        definitions,
        pending: Vec::new(),
    };
    for tool in &mut plan.named {
        match &mut tool.requests {
            Requests::Single(Some(request)) => loosener.single(&mut request.operation, tool.rule),
            Requests::Single(None) => {}
            Requests::Steps(requests) => {
                for (step, request) in tool.rule.steps.iter().zip(requests) {
                    if let Some(request) = request {
                        loosener.step(&mut request.operation, step, tool.rule);
                    }
                }
            }
        }
    }
    loosener.define_pending();
}

struct Loosener<'d> {
    definitions: &'d mut Definitions,
    /// Shared schemas whose loose form is still to be defined.
    pending: Vec<String>,
}

impl Loosener<'_> {
    fn single(&mut self, operation: &mut Operation, rule: &ToolRule) {
        if rule.loose {
            others::admit_any(operation);
        }
        for key in rule.arguments.keys() {
            others::declare(operation, key);
        }
        // A variable, a claim and a cursor are read as the type that the spec gives.
        let typed = rule.arguments.iter().filter(|(_, own)| {
            !own.loose && (own.pinned.env.is_some() || own.pinned.claim.is_some())
        });
        let paged = rule.paginate.iter().flat_map(|paging| &paging.argument);
        let typed = typed.map(|(key, _)| key).chain(paged);
        let spared: Vec<_> = typed
            .filter_map(|key| find(&operation.inputs, key))
            .collect();
        if rule.loose {
            self.operation(operation, &spared);
        }
        for (key, own) in &rule.arguments {
            if (rule.loose || own.loose)
                && let Some(address) = find(&operation.inputs, key)
            {
                let input = &mut operation.inputs[address.index];
                if own.loose && !rule.loose {
                    self.argument(input, &address, &spared);
                }
                if own.required == Some(false) {
                    self.make_optional(input, &address.path);
                }
            }
        }
    }

    fn step(&mut self, operation: &mut Operation, step: &StepRule, rule: &ToolRule) {
        if rule.loose {
            others::admit_any(operation);
        }
        for key in step.arguments.keys() {
            others::declare(operation, key);
        }
        // A step has no arguments but those that it names.
        operation.others = None;
        if rule.loose {
            let typed = step
                .arguments
                .iter()
                .filter(|(_, value)| value.get("env").or(value.get("claim")).is_some());
            let spared = typed.filter_map(|(key, _)| find(&operation.inputs, key));
            let spared: Vec<_> = spared.collect();
            self.operation(operation, &spared);
        }
    }

    fn operation(&mut self, operation: &mut Operation, spared: &[Address<'_>]) {
        for (index, input) in operation.inputs.iter_mut().enumerate() {
            if input.is_argument() {
                self.loosen(input.schema.get_mut(), &paths_below(spared, index, &[]));
            }
        }
        let together = operation
            .body
            .as_mut()
            .and_then(|body| body.schema.as_mut());
        for schema in together.into_iter().chain(&mut operation.others) {
            self.loosen(schema.get_mut(), &[]);
        }
    }

    fn argument(&mut self, input: &mut Input, address: &Address<'_>, spared: &[Address<'_>]) {
        if let Some(schema) = self.reach(input.schema.get_mut(), &address.path) {
            self.loosen(schema, &paths_below(spared, address.index, &address.path));
        }
    }

    fn make_optional(&mut self, input: &mut Input, path: &[&str]) {
        let Some((name, parents)) = path.split_last() else {
            input.required &= input.place == Place::Path;
            return;
        };
        if let Some(parent) = self.reach(input.schema.get_mut(), parents)
            && let Some(holder) = self.element(parent)
        {
            holder.required.retain(|required| required != name);
        }
    }

    /// The schema at a dotted path. One that leads nowhere is reported when its rule is applied.
    fn reach<'s>(&mut self, mut schema: &'s mut Schema, path: &[&str]) -> Option<&'s mut Schema> {
        for step in path {
            schema = self.element(schema)?.properties.get_mut(*step)?;
        }
        Some(schema)
    }

    /// Looks through lists, and copies shared schemas so that only this tool changes.
    fn element<'s>(&mut self, mut schema: &'s mut Schema) -> Option<&'s mut Schema> {
        for _ in 0..MAX_STEPS {
            self.inline(schema);
            if schema.kind != Some(Type::Array) {
                return Some(schema);
            }
            schema = schema.items.as_deref_mut()?;
        }
        None
    }

    fn inline(&mut self, schema: &mut Schema) {
        self.define_pending();
        inline(schema, self.definitions);
    }

    /// Loosens all but the values at the `spared` paths.
    fn loosen(&mut self, schema: &mut Schema, spared: &[&[&str]]) {
        if spared.iter().any(|path| path.is_empty()) {
            return;
        }
        let mut kept = Vec::new();
        for path in spared {
            let original = self.reach(schema, path).map(|typed| typed.clone());
            kept.push(original);
        }
        self.strip(schema);
        for (path, original) in spared.iter().zip(kept) {
            if let (Some(loosened), Some(original)) = (self.reach(schema, path), original) {
                *loosened = original;
            }
        }
    }

    /// Leaves the structure, which pins and hidden members need, and what is only said of a value.
    fn strip(&mut self, schema: &mut Schema) {
        if let Some(name) = &mut schema.reference {
            if !name.ends_with(LOOSELY) {
                self.pending.push(name.clone());
                name.push_str(LOOSELY);
            }
            return;
        }
        if schema.is_file() {
            return;
        }
        let (description, forbidden) = (described(schema), self.forbidden(schema));
        let strict = take(schema);
        *schema = Schema {
            kind: strict
                .kind
                .filter(|kind| matches!(kind, Type::Array | Type::Object)),
            description,
            forbidden,
            nullable: strict.nullable,
            format: strict.format,
            default: strict.default,
            items: strict.items,
            prefix_items: strict.prefix_items,
            properties: strict.properties,
            required: strict.required,
            additional_properties: strict.additional_properties,
            any_of: strict.any_of,
            when: strict.when,
            xml: strict.xml,
            ..Schema::default()
        };
        for child in schema.children_mut() {
            self.strip(child);
        }
    }

    /// A loose branch admits any key, so the union itself refuses the secrets of the others.
    fn forbidden(&self, schema: &Schema) -> Vec<String> {
        let branches = schema.any_of.iter().chain(&schema.all_of);
        let branches: Vec<_> = branches.map(|own| self.definitions.resolve(own)).collect();
        let mut names = schema.forbidden.clone();
        for name in branches.iter().flat_map(|branch| &branch.forbidden) {
            let is_offered = branches.iter().any(|own| own.properties.contains_key(name));
            if !is_offered && !names.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    fn define_pending(&mut self) {
        while let Some(strict) = self.pending.pop() {
            let name = format!("{strict}{LOOSELY}");
            if !self.definitions.contains(&name) {
                let mut shared = self.definitions.get(&strict).clone();
                self.strip(&mut shared);
                self.definitions.insert(name, shared);
            }
        }
    }
}

/// The spared paths inside the value at `path` of one input.
fn paths_below<'p>(
    spared: &'p [Address<'p>],
    index: usize,
    path: &[&'p str],
) -> Vec<&'p [&'p str]> {
    let own = spared.iter().filter(|address| address.index == index);
    own.filter_map(|address| address.path.strip_prefix(path))
        .collect()
}

/// The spec's type or choices are still the model's best guess.
fn described(schema: &Schema) -> Option<String> {
    let choices = schema.choices.iter().take(MAX_CHOICES);
    let choices: Vec<String> = choices.map(ToString::to_string).collect();
    let hint = match schema.kind {
        _ if !choices.is_empty() => format!("Such as {}.", choices.join(", ")),
        None | Some(Type::Array | Type::Object) => return schema.description.clone(),
        Some(kind) => format!("Usually of type {}.", kind.word()),
    };
    match &schema.description {
        Some(text) => Some(format!("{text} {hint}")),
        None => Some(hint),
    }
}
