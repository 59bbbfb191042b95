//! Changes that only stop a request from carrying a default that nobody chose. An older lock has
//! such defaults, and their going must not count as wider exposure.

use openapi2mcp_contract::computed::is_expression;
use serde_json::Value;

use super::Facts;
use super::judge::Difference;
use super::vocabulary::{Fact, Key, Word};

pub(super) const NEVER_SENT: &str = "never sent";

/// What is said of a hidden input that the API would require, if it had no default.
pub(super) fn left_to_the_api(default: &Value) -> String {
    format!("{NEVER_SENT}, nor its default {default}")
}

pub(super) fn is_correction(key: &Key, change: Difference<'_>, old: &Facts, new: &Facts) -> bool {
    let subject = key.subject().unwrap_or_default();
    match (key.kind, change) {
        (Some(Fact::Default), Difference::Removed(default)) => {
            is_computed(default) || is_spec_default_of_patch(subject, old, new)
        }
        (Some(Fact::Pin), Difference::Changed(old, new)) => {
            new.strip_prefix(NEVER_SENT).is_some_and(|rest| {
                old == NEVER_SENT || rest.strip_prefix(", nor its default ") == Some(old)
            })
        }
        _ => false,
    }
}

fn is_computed(default: &str) -> bool {
    default.parse().is_ok_and(|default| is_expression(&default))
}

fn is_spec_default_of_patch(subject: &str, old: &Facts, new: &Facts) -> bool {
    // A step has no defaults but the spec's.
    if let Some((step, _)) = subject.split_once('.')
        && is_patch(new.get(&Fact::Request.of(step)))
    {
        let place = old.get(&Fact::Place.of(subject));
        return place.is_some_and(|place| place.starts_with("body "));
    }
    // A curation's default is in the argument's rules too, so those change when it goes.
    is_patch(new.get(&Fact::Request.into()))
        && in_body(old, subject).is_some_and(|default| in_body(new, subject) == Some(default))
}

fn is_patch(request: Option<&str>) -> bool {
    request.is_some_and(|request| request.starts_with("PATCH "))
}

/// The default that the rules of a body's member state, or null.
fn in_body(facts: &Facts, name: &str) -> Option<Value> {
    let rules: Value = facts.get(&Fact::Argument.of(name))?.parse().ok()?;
    (rules["in"] == "body").then(|| rules["default"].clone())
}
