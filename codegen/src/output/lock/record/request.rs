//! One request as facts: where it goes, with what, and how its reply is read.

use std::collections::BTreeSet;

use openapi2mcp_contract::expression::OWN_REPLY;
use openapi2mcp_contract::template::is_literal;
use openapi2mcp_contract::{Body, Format, Operation, Text, Tool};
use serde_json::Map;

use super::schema;
use crate::compiled::Compiled;
use crate::output::lock::Facts;
use crate::output::lock::vocabulary::{Fact, Key, Word};

/// In a task, a fact about a request names its step.
fn step_key(kind: Fact, step: Option<&str>) -> Key {
    match step {
        Some(id) => kind.of(id),
        None => kind.into(),
    }
}

pub(super) fn operation(facts: &mut Facts, step: Option<&str>, operation: &Operation) {
    let Operation {
        method,
        path,
        writes,
        server,
        security,
        oauth_scope,
        // These are facts of the tool or the step, as far as it uses them.
        inputs: _,
        shapes: _,
        reply_headers: _,
        body,
        others,
        accept,
        events,
        error_when,
        envelope,
    } = operation;
    facts.set(step_key(Fact::Request, step), format!("{method} {path}"));
    facts.flag(step_key(Fact::Writes, step), *writes);
    facts.some(step_key(Fact::Url, step), server.as_ref());
    if !security.is_empty() {
        facts.set(step_key(Fact::Credentials, step), alternatives(security));
    }
    facts.some(step_key(Fact::OAuthScope, step), oauth_scope.as_ref());
    facts.some(step_key(Fact::Accept, step), accept.as_ref());
    facts.flag(step_key(Fact::Events, step), *events);
    // As the curation has it, which is what a stored lock holds.
    let error_when = error_when
        .as_ref()
        .map(|when| when.replace(OWN_REPLY, "reply"));
    facts.some(step_key(Fact::ErrorWhen, step), error_when.as_ref());
    facts.some(step_key(Fact::Envelope, step), envelope.as_ref());
    if let Some(others) = others {
        let place = operation.place_of_others().word();
        let sending = Map::from_iter([("in".to_owned(), place.into())]);
        schema::record(facts, Fact::Argument, "(others)", &others.peek(), sending);
    }
    let Some(Body {
        media_type,
        format,
        required,
        schema,
    }) = body
    else {
        return;
    };
    let optional = if *required { "" } else { ", optional" };
    facts.set(
        step_key(Fact::Body, step),
        format!("{media_type}{optional}"),
    );
    if *format != Format::of(media_type) {
        let format = format!("{format:?}").to_lowercase();
        facts.set(step_key(Fact::WrittenAs, step), format);
    }
    let Some(whole) = schema else {
        return;
    };
    // A step's body is no argument.
    let (kind, path) = match step {
        Some(id) => (Fact::Takes, format!("{id}.(body)")),
        None => (Fact::Argument, "(body)".to_owned()),
    };
    schema::record(facts, kind, &path, &whole.peek(), Map::new());
}

/// Such as `key and token or none`.
fn alternatives(security: &[Vec<Text>]) -> String {
    let mut alternatives = Vec::new();
    for names in security {
        if names.is_empty() {
            alternatives.push("none".to_owned());
        } else {
            alternatives.push(names.join(" and "));
        }
    }
    alternatives.join(" or ")
}

/// The operations that are no tool, and that a value in one of this tool's paths could spell.
pub(super) fn avoided_routes<'a>(compiled: &'a Compiled, tool: &'a Tool) -> BTreeSet<&'a str> {
    let mut routes = BTreeSet::new();
    for (api, part) in [(compiled, tool)]
        .into_iter()
        .chain(compiled.parts_of(tool))
    {
        for operation in part.own_operations() {
            let method = format!("{} ", operation.method);
            let spans = operation.inputs.iter().any(|input| input.slashes);
            for route in &api.contracts.unexposed {
                if let Some(path) = route.strip_prefix(&method)
                    && can_spell(&operation.path, spans, path)
                {
                    routes.insert(&**route);
                }
            }
        }
    }
    routes
}

fn can_spell(own: &str, spans: bool, other: &str) -> bool {
    let mut others = segments(other);
    let mut is_spelled = false;
    for own in segments(own) {
        let Some(other) = others.next() else {
            return false;
        };
        match (is_literal(own), is_literal(other)) {
            (true, true) if !own.eq_ignore_ascii_case(other) => return false,
            (true, _) => {}
            (false, _) if spans => return true,
            // Such as `export` or `{id}.pdf`, for `{id}`.
            (false, _) => is_spelled |= !is_one_value(other),
        }
    }
    is_spelled && others.next().is_none()
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty())
}

fn is_one_value(segment: &str) -> bool {
    segment.starts_with('{') && segment.find('}') == Some(segment.len() - 1)
}
