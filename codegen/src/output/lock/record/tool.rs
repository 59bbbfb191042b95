//! A tool as facts.

use openapi2mcp_contract::{Input, Tool, Work};

use super::input::{input, taken};
use super::keep::keep;
use super::request::{avoided_routes, operation};
use super::task::{paging, task};
use super::{list, replies, rule};
use crate::compiled::Compiled;
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, Word};

pub(super) fn tool(compiled: &Compiled, tool: &Tool) -> Facts {
    let Tool {
        name,
        alias,
        title,
        description,
        tags,
        // The effect says so.
        read_only: _,
        destructive: _,
        is_only_marked: _,
        idempotent,
        listed,
        scopes,
        audit,
        confirm,
        follow_redirects,
        paging: pages,
        keep: paired,
        select,
        headers,
        rules,
        // It only gives the types of what `select` and `output` name.
        result_schema: _,
        max_bytes,
        // These only tell of fields and tools that are on record.
        gives: _,
        gives_list: _,
        ids_from: _,
        work,
    } = tool;
    let mut facts = Facts::default();
    facts.set(Fact::Description, description);
    facts.some(Fact::Alias, alias.as_ref());
    facts.some(Fact::Title, title.as_ref());
    facts.some(Fact::Tags, list(tags));
    facts.set(Fact::Effect, tool.effect().word());
    facts.flag(Fact::Idempotent, *idempotent);
    facts.flag(Fact::Listed, *listed);
    for scope in scopes {
        facts.flag(Fact::Scope.of(scope), true);
    }
    for input in tool.inputs() {
        let is_logged = audit.contains(&input.name);
        facts.flag(Fact::Audit.of(input.lasting_name()), is_logged);
    }
    facts.some(Fact::Confirm, confirm.as_ref());
    facts.flag(Fact::FollowRedirects, *follow_redirects);
    facts.some(Fact::Paging, pages.as_deref().map(paging));
    if let (Some(paired), Work::Request(write)) = (paired, work) {
        keep(&mut facts, &compiled.contracts, paired, write);
    }
    facts.some(Fact::Select, list(select));
    for name in headers {
        facts.flag(Fact::ShowsHeader.of(name), true);
    }
    facts.some(Fact::ReplyHeaders, list(tool.declared_headers()));
    for each in rules {
        rule(&mut facts, each);
    }
    facts.some(Fact::MaxBytes, *max_bytes);
    facts.some(Fact::Api, compiled.contracts.label.as_ref());
    if let Some(details) = compiled.answering(tool).0.details.get(&**name) {
        for object in &details.returns {
            facts.flag(Fact::Returns.of(object), true);
        }
    }
    if let Some(details) = compiled.details.get(&**name) {
        facts.flag(Fact::AllowCredentials, details.allow_credentials.is_some());
    }
    replies::filtered_as(&mut facts, compiled, tool);
    for route in avoided_routes(compiled, tool) {
        facts.flag(Fact::Avoids.of(route), true);
    }
    match work {
        Work::Request(request) => operation(&mut facts, None, request),
        Work::Task(steps) => task(&mut facts, steps),
        Work::Custom(_) => {}
    }
    // The argument that picks a page is part of the `paging` fact.
    let paged_by = pages.as_ref().and_then(|pages| pages.argument.as_ref());
    for each in tool.inputs() {
        if Some(&each.name) == paged_by {
            taken(&mut facts, each.lasting_name(), each);
        } else {
            input(&mut facts, each, is_needed(tool, each));
        }
    }
    facts
}

/// The API needs an id that the server repeats as much as one that the model gives.
fn is_needed(tool: &Tool, input: &Input) -> bool {
    if input.repeats.is_none() {
        return tool.requires(input);
    }
    let mut bodies = tool.operations().filter_map(|each| each.body.as_ref());
    input.required && bodies.any(|body| body.required)
}
