//! The expression that builds one tool: [`tool`], and a function for each of its parts.

use std::time::Duration;

use openapi2mcp_contract::{
    Body, FieldRule, Input, Operation, Paging, Pin, Poll, Source, Step, Target, Task, Tool, Work,
};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::syntax::{Chain, raw_json, strings, variant};

pub(super) fn tool(tool: &Tool) -> TokenStream {
    let Tool {
        name,
        title,
        description,
        tags,
        read_only,
        destructive,
        idempotent,
        listed,
        scopes,
        confirm,
        follow_redirects,
        paging: pages,
        select,
        rules,
        max_bytes,
        work,
    } = tool;
    let chain = Chain::new("Tool", quote!(new(#name, #description)))
        .each("title", title)
        .each("tag", tags)
        .flag("read_only", *read_only)
        .flag("destructive", *destructive)
        .flag("idempotent", *idempotent)
        .flag("listed", *listed)
        .each("scope", scopes)
        .each("confirm", confirm)
        .flag("follow_redirects", *follow_redirects)
        .each("paging", pages.as_deref().map(paging))
        .each("select", (!select.is_empty()).then(|| strings(select)))
        .each("rule", rules.iter().map(rule))
        .each("max_bytes", max_bytes.map(Literal::usize_unsuffixed));
    match work {
        Work::Request(request) => chain.each("request", [operation(request)]),
        Work::Task(steps) => chain.each("task", [task(steps)]),
        // Only a running server makes these.
        Work::Custom(_) => chain,
    }
    .finish()
}

fn operation(operation: &Operation) -> TokenStream {
    let Operation {
        method,
        path,
        server,
        security,
        oauth_scope,
        inputs,
        body: content,
        accept,
        shapes,
        error_when,
    } = operation;
    let method = method.as_str();
    Chain::new("Operation", quote!(new(#method, #path)))
        .each("server", server)
        .each("secured_by", security.iter().map(|names| strings(names)))
        .each("oauth_scope", oauth_scope)
        .each("input", inputs.iter().map(input))
        .each("body", content.iter().map(body))
        .each("accept", accept)
        .each("returns", shapes)
        .each("error_when", error_when)
        .finish()
}

pub(super) fn input(input: &Input) -> TokenStream {
    let Input {
        name,
        wire,
        place,
        schema,
        required,
        default,
        source: from,
        pins,
        style,
        explode,
        reserved,
        slashes,
        media_type,
    } = input;
    let (place, schema) = (variant(place), raw_json(&*schema.peek()));
    Chain::new("Input", quote!(new(#place, #name, #schema)))
        .each("wire", (**wire != **name).then_some(wire.as_str()))
        .flag("required", *required)
        .each("default", default.as_deref().map(json))
        .each("source", from.as_deref().map(source))
        .each("pin", pins.iter().map(pin))
        .each("style", style.iter().map(variant))
        .each("explode", explode)
        .flag("reserved", *reserved)
        .flag("slashes", *slashes)
        .each("media_type", media_type)
        .finish()
}

fn pin(
    Pin {
        path,
        source: from,
        kind,
        is_default,
    }: &Pin,
) -> TokenStream {
    let (path, from) = (strings(path), source(from));
    Chain::new("Pin", quote!(new(#path, #from)))
        .each("kind", kind.as_ref().map(variant))
        .flag("is_default", *is_default)
        .finish()
}

pub(super) fn source(source: &Source) -> TokenStream {
    match source {
        Source::Value(value) => {
            let value = json(value);
            quote!(Source::Value(#value))
        }
        Source::Variable(name) => quote!(Source::variable(#name)),
        Source::Claim(name) => quote!(Source::claim(#name)),
        Source::Credential(name) => quote!(Source::credential(#name)),
        Source::Nothing => quote!(Source::Nothing),
    }
}

fn body(
    Body {
        media_type,
        format,
        required,
        schema,
    }: &Body,
) -> TokenStream {
    let format = variant(format);
    Chain::new("Body", quote!(new(#format, #media_type)))
        .flag("required", *required)
        .each(
            "schema",
            schema.iter().map(|schema| raw_json(&*schema.peek())),
        )
        .finish()
}

pub(super) fn rule(FieldRule { treatment, target }: &FieldRule) -> TokenStream {
    let treatment = variant(treatment);
    match target {
        Target::Name(name) => quote!(FieldRule::name(#treatment, #name)),
        Target::Path(path) => quote!(FieldRule::path(#treatment, #path)),
        Target::Member { shape, name } => quote!(FieldRule::member(#treatment, #shape, #name)),
    }
}

fn paging(
    Paging {
        kind,
        argument,
        next,
        items,
        max_items,
    }: &Paging,
) -> TokenStream {
    let (kind, max_items) = (variant(kind), Literal::usize_unsuffixed(*max_items));
    Chain::new("Paging", quote!(new(#kind, #max_items)))
        .each("argument", argument)
        .each("next", next)
        .each("items", items)
        .finish()
}

fn task(
    Task {
        inputs,
        steps,
        output,
    }: &Task,
) -> TokenStream {
    Chain::new("Task", quote!(new()))
        .each("input", inputs.iter().map(input))
        .each("step", steps.iter().map(step))
        .each("output", output.iter().map(json))
        .finish()
}

fn step(
    Step {
        id,
        operation: request,
        arguments,
        poll: wait,
        require,
    }: &Step,
) -> TokenStream {
    let request = operation(request);
    let arguments = arguments
        .iter()
        .map(|(name, template)| (name, json(template)));
    Chain::new("Step", quote!(new(#id, #request)))
        .each(
            "argument",
            arguments.map(|(name, template)| quote!(#name, #template)),
        )
        .each("poll", wait.iter().map(poll))
        .each(
            "require",
            require
                .iter()
                .map(|(that, otherwise)| quote!(#that, #otherwise)),
        )
        .finish()
}

fn poll(
    Poll {
        until,
        fail,
        every,
        timeout,
    }: &Poll,
) -> TokenStream {
    let millis =
        |time: &Duration| Literal::u64_unsuffixed(time.as_millis().try_into().unwrap_or(u64::MAX));
    let (every, timeout) = (millis(every), millis(timeout));
    Chain::new("Poll", quote!(new(#until, #every, #timeout)))
        .each("fail", fail)
        .finish()
}

fn json(value: &Value) -> TokenStream {
    let text = raw_json(value);
    quote!(json(#text))
}
