//! One step of a task: its arguments, and the conditions on its reply.

use openapi2mcp_contract::{Definitions, Input, Place, Schema, Source, Step, naming, validate};
use serde_json::Value;

use super::conditions::{poll, require};
use super::{flow, paging};
use crate::compile::apis::steps::{Tables, unmarked};
use crate::compile::arguments::{Address, locate};
use crate::compile::expressions::Scope;
use crate::compile::narrow::{check_value, report_misfit};
use crate::compile::paths::Exposure;
use crate::compile::pins;
use crate::compile::replies::ReplyRoots;
use crate::compile::request::Request;
use crate::curation::{Pinned, StepRule};
use crate::diagnostic::{Diagnostics, Origin};

const DEFAULT_MAX_ITEMS: usize = 1000;

/// Adds the step's reply to `scope`: its arguments cannot see that, but its conditions can.
pub(super) fn build<'a>(
    given: &'a StepRule,
    mut request: Request<'_>,
    scope: &mut Scope<'a>,
    origin: &Origin,
    tables: Tables<'_>,
    diagnostics: &mut Diagnostics,
) -> Step {
    let definitions = tables.definitions;
    let mut pages = None;
    if let Some(paginate) = &given.paginate {
        let origin = origin.child("paginate");
        let (mut paging, reads) = paging::build(
            paginate,
            &mut request,
            &origin,
            definitions,
            tables.replies,
            diagnostics,
        );
        paging.max_items = paginate.max_items.map_or(DEFAULT_MAX_ITEMS, Into::into);
        scope.reads.extend(reads);
        pages = Some(Box::new(paging));
    }
    let mut step = Step::new(given.id.clone(), request.operation);
    step.paging = pages;
    flow::apply(&mut step, given, scope, origin, diagnostics);
    step.api = given.api.clone().map(Into::into);
    let inputs = &mut step.operation.inputs;
    // A step sends only what the curation gives it.
    for input in inputs.iter_mut() {
        input.repeats = None;
    }
    let section = origin.child("arguments");
    for (key, template) in &given.arguments {
        let origin = section.child(key);
        if let Some(input) = bind(inputs, key, template, scope, &origin, diagnostics) {
            let template = checked(template, input, scope, &origin, definitions, diagnostics);
            step.arguments.push((input.name.clone(), template));
        }
    }
    allow_slashes(
        inputs,
        &given.slashes,
        &origin.child("slashes"),
        diagnostics,
    );
    check_required_are_given(&step, &given.operation, &section, diagnostics);

    let objects = reply_objects(given, &request.replies);
    scope.values.push((&given.id, objects));
    if let Some(items) = step.paging.as_ref().and_then(|pages| pages.items.as_ref()) {
        scope.lists.push((&given.id, items.to_string()));
    }
    if let Some(rule) = &given.poll {
        step.poll = Some(poll(rule, scope, &origin.child("poll"), diagnostics));
    }
    // A poll is for one item, and `require` comes after them all.
    scope.item = None;
    if let Some(rule) = &given.require {
        step.require = Some(require(rule, scope, &origin.child("require"), diagnostics));
    }
    step
}

/// The objects that a step's reply may be.
pub(super) fn reply_objects(given: &StepRule, roots: &ReplyRoots) -> Vec<String> {
    // Where only failures are declared, nothing is known of a success.
    let is_undeclared = roots.successes.iter().all(|root| unmarked(root).is_empty());
    if given.accept.is_empty() || is_undeclared {
        return roots.successes.clone();
    }
    roots.all.clone()
}

/// The input that the step fills from `template`. `None` if the server sets it, or on a mistake.
fn bind<'i>(
    inputs: &'i mut [Input],
    key: &str,
    template: &Value,
    scope: &Scope<'_>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<&'i Input> {
    let Address { index, path } = locate(inputs, key, origin, diagnostics)?;
    let input = &mut inputs[index];
    let is_secret = matches!(
        input.source.as_deref(),
        Some(Source::Credential(_) | Source::Nothing)
    );
    if is_secret
        && template
            .as_str()
            .is_some_and(|text| scope.is_from_replies(text))
    {
        input.source = None;
    }
    if !path.is_empty() {
        let help = format!("write the value under `{}` as an object", input.name);
        diagnostics.error(origin, "a step gives whole arguments", help);
        return None;
    }
    if let Some(pinned) = as_pin(template)
        && let Some(source) = pins::source(&pinned, origin, diagnostics)
    {
        input.source = Some(Box::new(source));
        input.default = None;
        return None;
    }
    match input.source.as_deref() {
        None => return Some(input),
        // The spec allows only this value, so the server sends it already.
        Some(Source::Value(only)) if only == template => {}
        Some(_) => diagnostics.error(
            origin,
            format!("the server sets `{key}`, or leaves it out as a secret"),
            "leave it out, take it from an earlier step, \
             or add `allow_credentials: <your reason>` to the tool",
        ),
    }
    None
}

/// A value without expressions is known now, so it is checked, and mended, as an argument is.
fn checked(
    template: &Value,
    input: &Input,
    scope: &mut Scope<'_>,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) -> Value {
    let schema = input.schema.get();
    scope.templates(template, Exposure::Internal, origin, diagnostics);
    check_keys(template, schema, origin, definitions, diagnostics);
    let mut value = template.clone();
    let text = template.to_string();
    let removes = template.is_null() && input.is_removable(definitions);
    if text.contains("{{") || text.contains("{%") || removes {
        return value;
    }
    if input.merges {
        report_misfit(
            validate::check_patch("the value", schema, &mut value, definitions),
            origin,
            diagnostics,
        );
    } else {
        check_value(schema, &mut value, origin, definitions, diagnostics);
    }
    value
}

/// An open object takes any key, so validation would let a mistyped one through to the API.
fn check_keys(
    template: &Value,
    schema: &Schema,
    origin: &Origin,
    definitions: &Definitions,
    diagnostics: &mut Diagnostics,
) {
    let schema = definitions.resolve(schema);
    if let (Value::Array(items), Some(item_schema)) = (template, &schema.items) {
        for (index, item) in items.iter().enumerate() {
            check_keys(
                item,
                item_schema,
                &origin.child(index),
                definitions,
                diagnostics,
            );
        }
    }
    let Value::Object(members) = template else {
        return;
    };
    for (key, member) in members {
        let origin = origin.child(key);
        if let Some(property) = schema.properties.get(key) {
            check_keys(member, property, &origin, definitions, diagnostics);
            continue;
        }
        let mut missing = schema
            .properties
            .keys()
            .filter(|name| !members.contains_key(*name));
        if let Some(meant) = missing.find(|name| naming::is_slip_of(key, name)) {
            diagnostics.error(
                &origin,
                format!("there is no property `{key}` here"),
                format!("did you mean `{meant}`?"),
            );
        }
    }
}

fn check_required_are_given(
    step: &Step,
    operation: &str,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    for input in &step.operation.inputs {
        let is_given = step.arguments.iter().any(|(name, _)| *name == input.name);
        if input.is_argument() && step.operation.requires(input) && !is_given {
            diagnostics.error(
                origin,
                format!("`{operation}` requires the argument `{}`", input.name),
                "add it to the step's `arguments`",
            );
        }
    }
}

fn allow_slashes(
    inputs: &mut [Input],
    names: &[String],
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    for name in names {
        let Some(Address { index, .. }) = locate(inputs, name, origin, diagnostics) else {
            continue;
        };
        if inputs[index].place == Place::Path {
            inputs[index].slashes = true;
            inputs[index].folder = true;
        } else {
            diagnostics.error(
                origin,
                format!("`{name}` is no path value, so it has no segments"),
                "remove it from `slashes`",
            );
        }
    }
}

/// `{env: NAME}` and `{claim: NAME}` pin a step's argument, as they do a tool's.
fn as_pin(template: &Value) -> Option<Pinned> {
    let members = template.as_object()?;
    let (key, value) = members.iter().next()?;
    let name = value.as_str()?.to_owned();
    if members.len() > 1 || name.contains('{') {
        return None;
    }
    match &**key {
        "env" => Some(Pinned {
            env: Some(name),
            ..Pinned::default()
        }),
        "claim" => Some(Pinned {
            claim: Some(name),
            ..Pinned::default()
        }),
        _ => None,
    }
}
