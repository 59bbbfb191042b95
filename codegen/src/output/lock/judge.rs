//! What one changed fact means. [`fact`] counts whatever it does not know as wider exposure.

use std::cmp::Ordering;

use openapi2mcp_contract::Effect;
use openapi2mcp_contract::computed::is_expression;
use serde_json::{Map, Value, json};

use super::respelled::is_same_request;
use super::vocabulary::{Exposure, Fact, FieldValue, Personal, Word};
use crate::spec::model::variable_name;

/// What became of a fact's value.
#[derive(Clone, Copy)]
pub(super) enum Difference<'a> {
    Added(&'a str),
    Removed(&'a str),
    /// The old value and the new one.
    Changed(&'a str, &'a str),
}

impl<'a> Difference<'a> {
    pub fn between(old: Option<&'a str>, new: Option<&'a str>) -> Option<Self> {
        match (old, new) {
            (None, Some(new)) => Some(Self::Added(new)),
            (Some(old), None) => Some(Self::Removed(old)),
            (Some(old), Some(new)) if old != new => Some(Self::Changed(old, new)),
            _ => None,
        }
    }
}

/// A change that does neither is only wording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Impact {
    pub widens: bool,
    pub breaks: bool,
}

pub(super) const WIDENS: Impact = Impact {
    widens: true,
    breaks: false,
};
pub(super) const BREAKS: Impact = Impact {
    widens: false,
    breaks: true,
};
const BOTH: Impact = Impact {
    widens: true,
    breaks: true,
};
pub(super) const HARMLESS: Impact = Impact {
    widens: false,
    breaks: false,
};

pub(super) fn fact(kind: Option<Fact>, difference: Difference<'_>) -> Impact {
    use Difference::{Added, Changed, Removed};

    let Some(kind) = kind else {
        return capability(difference);
    };
    match (kind, difference) {
        (Fact::Confirm, Changed(..)) => HARMLESS,
        // Nothing goes there until the user signs in that way.
        (Fact::Issuer, Added(_)) => HARMLESS,
        (Fact::Request, Changed(old, new)) if is_same_request(old, new) => HARMLESS,
        // The model never sees the read, and every call that worked still does.
        (Fact::Keep, Added(_)) => HARMLESS,
        // An older lock has no such line, and must still pass.
        (Fact::ReplyHeaders, Added(_)) => HARMLESS,
        (Fact::Select | Fact::ReplyHeaders, Changed(old, new)) => sets(&parse(old), &parse(new)),
        (Fact::Effect, Changed(old, new)) => effect(old, new),
        (Fact::Personal, Changed(old, new)) => personal(old, new),
        (Fact::Field, Changed(old, new)) => field(old, new),
        (Fact::Field, Added(only) | Removed(only)) if FieldValue::is_withheld(only) => HARMLESS,
        (Fact::Argument, Changed(old, new)) => argument(&parse(old), &parse(new)),
        (Fact::Argument, Added(new)) if parse(new)["required"] == true => BOTH,
        _ => by_kind(kind, difference),
    }
}

/// For a change whose values say no more. Every kind is named, so a new one must be judged.
fn by_kind(kind: Fact, difference: Difference<'_>) -> Impact {
    use Fact::*;

    match kind {
        About | Description | Instructions | Listed | Otherwise | Tags | Text | Title => HARMLESS,
        // The same credential or tool, by one more name.
        Alias | Variable => HARMLESS,
        Accept | Body | Name | Poll => BREAKS,
        ReplyHeaders | ShowsHeader => capability(difference),
        Confirm | ErrorWhen | Mask | Pin | Require | Scope | Select | Withhold | Writes => {
            guard(difference)
        }
        Encoding | Events => BREAKS,
        Accepts | ForEach | ReadOnly => capability(difference),
        // It may skip a write, but also a question or a requirement.
        When => WIDENS,
        // What is outside an envelope does not come back.
        Envelope => guard(difference),
        Issuer | Login => capability(difference),
        // Without one of these, something else is sent or more comes back.
        Api | Default | MaxBytes | Output | Sends | Url => WIDENS,
        Effect | Keep | Header | MaskSecret => WIDENS,
        Allow | AllowCredentials | Argument | Calls | Credential | Credentials | Field
        | FollowRedirects | Idempotent | MayBe | OAuthScope | Paging | Personal | Place
        | Request | Returns | Slashes | Steps => capability(difference),
    }
}

/// A guard exposes when it goes.
fn guard(difference: Difference<'_>) -> Impact {
    match difference {
        Difference::Added(_) => BREAKS,
        Difference::Removed(_) | Difference::Changed(..) => WIDENS,
    }
}

/// A capability exposes when it comes.
fn capability(difference: Difference<'_>) -> Impact {
    match difference {
        Difference::Removed(_) => BREAKS,
        Difference::Added(_) | Difference::Changed(..) => WIDENS,
    }
}

fn widens_if(is_wider: bool) -> Impact {
    if is_wider { WIDENS } else { BREAKS }
}

/// A milder effect passes `--read-only`, or hosts run it unasked. A graver one only warns of the
/// same requests, since a change of those is a fact of its own.
fn effect(old: &str, new: &str) -> Impact {
    let rank = |word| {
        let effects = [Effect::Read, Effect::Write, Effect::Destructive];
        effects.iter().position(|effect| effect.word() == word)
    };
    let (Some(old), Some(new)) = (rank(old), rank(new)) else {
        return WIDENS;
    };
    widens_if(new < old)
}

fn personal(old: &str, new: &str) -> Impact {
    let (Some(old), Some(new)) = (Personal::parse(old), Personal::parse(new)) else {
        return WIDENS;
    };
    widens_if(new > old)
}

fn field(old: &str, new: &str) -> Impact {
    let (Some(old), Some(new)) = (FieldValue::parse(old), FieldValue::parse(new)) else {
        return WIDENS;
    };
    let exposure = match new.exposure.cmp(&old.exposure) {
        Ordering::Less => BREAKS,
        Ordering::Equal => HARMLESS,
        Ordering::Greater => WIDENS,
    };
    if old.holds == new.holds || new.exposure == Exposure::Withheld {
        return exposure;
    }
    match new.holds.trim_start_matches("list of ") {
        "string" | "number" | "boolean" => either(exposure, BREAKS),
        _ => BOTH,
    }
}

fn argument(old: &Value, new: &Value) -> Impact {
    // An object with no rules could hold any value already.
    if *old == json!({"type": "object"}) && *new == json!({}) {
        return HARMLESS;
    }
    let keywords = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    let changed = keywords.filter(|name| old[name] != new[name]);
    changed
        .map(|name| match &**name {
            // The API computes what is left out.
            "required" if old[name] == true && is_expression(&new["default"]) => HARMLESS,
            _ => keyword(name, &old[name], &new[name]),
        })
        .reduce(either)
        .unwrap_or(WIDENS)
}

/// An absent keyword is null.
fn keyword(name: &str, old: &Value, new: &Value) -> Impact {
    let lower = name.to_lowercase();
    let limit = lower.trim_start_matches("exclusive");
    let growth = new.as_f64().partial_cmp(&old.as_f64());
    match name {
        "default" | "format" | "listedAs" => HARMLESS,
        "repeats" if old.is_null() => HARMLESS,
        "repeats" => BREAKS,
        "as" if !old.is_null() && old.as_str().map(variable_name) == new.as_str() => HARMLESS,
        // It comes only with `slashes`, and reaches no other operation.
        "folder" => HARMLESS,
        "in" | "as" | "wireName" | "$ref" => BOTH,
        "style" | "explode" | "mediaType" | "xml" => BREAKS,
        "nullable" | "reserved" | "slashes" => widens_if(!new.is_null()),
        _ if old.is_null() => BREAKS,
        _ if new.is_null() => WIDENS,
        "enum" => sets(old, new),
        "allOf" | "forbidden" | "requires" => sets(new, old),
        _ if limit.starts_with("max") => widens_if(growth != Some(Ordering::Less)),
        _ if limit.starts_with("min") => widens_if(growth != Some(Ordering::Greater)),
        _ => BOTH,
    }
}

/// Compares two lists of what is allowed.
fn sets(old: &Value, new: &Value) -> Impact {
    let (Some(old), Some(new)) = (old.as_array(), new.as_array()) else {
        return BOTH;
    };
    Impact {
        widens: new.iter().any(|item| !old.contains(item)),
        breaks: old.iter().any(|item| !new.contains(item)),
    }
}

fn either(a: Impact, b: Impact) -> Impact {
    Impact {
        widens: a.widens || b.widens,
        breaks: a.breaks || b.breaks,
    }
}

fn parse(value: &str) -> Value {
    value.parse().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_has_its_impact() {
        for (kind, old, new, impact) in [
            ("pin", "$TENANT", "", WIDENS),
            ("pin", "", "$TENANT", BREAKS),
            ("effect", "read", "write", BREAKS),
            ("effect", "write", "destructive", BREAKS),
            ("effect", "destructive", "write", WIDENS),
            ("effect", "write", "read", WIDENS),
            ("writes", "x", "", WIDENS),
            ("header", "", "$ADMIN_KEY", WIDENS),
            ("field", "", "withheld, string", HARMLESS),
            ("field", "withheld, string", "masked, string", WIDENS),
            ("field", "shown, string", "withheld, string", BREAKS),
            ("field", "shown, string", "shown, number", BREAKS),
            ("field", "shown, string", "shown, Member", BOTH),
            ("select", r#"["a"]"#, r#"["a","b"]"#, WIDENS),
            ("select", r#"["a"]"#, "", WIDENS),
            ("argument", "", r#"{"required":true}"#, BOTH),
            ("argument", "{}", r#"{"required":true}"#, BREAKS),
            ("argument", r#"{"maximum":5}"#, r#"{"maximum":9}"#, WIDENS),
            (
                "argument",
                r#"{"minLength":1}"#,
                r#"{"minLength":2}"#,
                BREAKS,
            ),
            ("argument", r#"{"enum":[1,2]}"#, r#"{"enum":[2,3]}"#, BOTH),
            ("personal", "mask", "keep", WIDENS),
            ("personal", "mask", "withhold", BREAKS),
            ("max-bytes", "9000", "", WIDENS),
            ("follow-redirects", "x", "", BREAKS),
            ("description", "Old.", "New.", HARMLESS),
            ("unheard-of", "a", "b", WIDENS),
        ] {
            let [old, new] = [old, new].map(|value| Some(value).filter(|value| !value.is_empty()));
            let difference = Difference::between(old, new).unwrap();
            assert_eq!(
                fact(Fact::parse(kind), difference),
                impact,
                "{kind}: {old:?} to {new:?}"
            );
        }
    }
}
