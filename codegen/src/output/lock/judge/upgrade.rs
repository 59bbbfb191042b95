//! Locks of the first revision. What the generator has since learnt to record, or has corrected, must
//! not count as wider exposure.

use openapi2mcp_contract::computed::is_expression;
use serde_json::{Value, json};

use super::{BREAKS, Context, Difference, HARMLESS, Impact, meaning, rules};
use crate::output::lock::Facts;
use crate::output::lock::respelled::is_same_request;
use crate::output::lock::vocabulary::{Fact, Key, NEEDED, NEVER_SENT, WHOLE, Word};
use crate::spec::model::variable_name;

/// Takes out what such a lock says nothing of, though it may have held all along.
pub fn forget_later_facts(facts: &mut Facts) {
    use Fact::*;

    facts.0.retain(|key, value| match key.kind {
        Some(Avoids | Fills | FilteredAs | KeepOmits | KeepReads | Keeps | Takes | WrittenAs) => {
            false
        }
        Some(Argument) => {
            for keyword in [NEEDED, WHOLE] {
                *value = value.replacen(&format!(r#","{keyword}":true"#), "", 1);
            }
            true
        }
        _ => true,
    });
}

/// `None` leaves the change to the usual rules.
pub(super) fn impact(key: &Key, change: Difference<&str>, context: Context<'_>) -> Option<Impact> {
    use Difference::{Added, Changed, Removed};

    let subject = key.subject().unwrap_or_default();
    match (key.kind?, change) {
        // Nothing goes there until the user signs in that way.
        (Fact::Issuer, Added(_)) => Some(HARMLESS),
        (Fact::Request, Changed(old, new)) if is_same_request(old, new) => Some(HARMLESS),
        (Fact::Argument, Changed(old, new)) => {
            Some(argument(meaning::rules(old)?, &meaning::rules(new)?))
        }
        // Requests no longer carry a default that nobody chose.
        (Fact::Default, Removed(default))
            if is_computed(default)
                || is_spec_default_of_patch(subject, context.old, context.new) =>
        {
            Some(BREAKS)
        }
        (Fact::Pin, Changed(old, new)) if default_left_out(new) == Some(old) => Some(BREAKS),
        _ => None,
    }
}

fn argument(mut old: Value, new: &Value) -> Impact {
    // An object with no rules could hold any value already.
    if old == json!({"type": "object"}) && *new == json!({}) {
        return HARMLESS;
    }
    let corrections = [
        // It comes only with `slashes`, and reaches no other operation.
        ("folder", true),
        ("repeats", old["repeats"].is_null()),
        (
            "as",
            old["as"].is_string() && old["as"].as_str().map(variable_name) == new["as"].as_str(),
        ),
        // The API computes what is left out.
        (
            "required",
            old["required"] == true && is_expression(&new["default"]),
        ),
    ];
    for (keyword, is_corrected) in corrections {
        if is_corrected {
            old[keyword] = new[keyword].clone();
        }
    }
    rules::compare(&old, new)
}

fn default_left_out(pin: &str) -> Option<&str> {
    pin.strip_prefix(NEVER_SENT)?
        .strip_prefix(", nor its default ")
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
