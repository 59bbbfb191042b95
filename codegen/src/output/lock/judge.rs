//! What one changed fact means. [`fact`] counts whatever it does not know as wider exposure.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use super::replies::EXPOSURES;

/// A change that does neither is only wording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Effect {
    pub widens: bool,
    pub breaks: bool,
}

pub(super) const WIDENS: Effect = Effect {
    widens: true,
    breaks: false,
};
pub(super) const BREAKS: Effect = Effect {
    widens: false,
    breaks: true,
};
const BOTH: Effect = Effect {
    widens: true,
    breaks: true,
};
const HARMLESS: Effect = Effect {
    widens: false,
    breaks: false,
};

/// `kind` is the first word of the fact's key.
pub(super) fn fact(kind: &str, old: Option<&str>, new: Option<&str>) -> Effect {
    match (kind, old, new) {
        (
            "about" | "description" | "instructions" | "listed" | "otherwise" | "tags" | "text"
            | "title",
            ..,
        )
        | ("confirm", Some(_), Some(_)) => HARMLESS,
        ("name" | "accept" | "body" | "poll", ..) => BREAKS,
        // These are guards, so it is their removal that exposes.
        (
            "confirm" | "error-when" | "mask" | "pin" | "require" | "scope" | "select" | "withhold",
            None,
            _,
        ) => BREAKS,
        (
            "confirm" | "error-when" | "mask" | "pin" | "require" | "scope" | "select" | "withhold",
            _,
            None,
        )
        | ("default" | "max-bytes" | "output" | "sends" | "url", _, None) => WIDENS,
        ("select", Some(old), Some(new)) => sets(&parse(old), &parse(new)),
        // A write that becomes a read stays under `--read-only`, and hosts run it unasked.
        ("effect" | "header" | "mask-secret", ..) => WIDENS,
        ("personal", Some(old), Some(new)) => rank(&["withhold", "mask", "keep"], old, new, BREAKS),
        ("field", Some(only), None) | ("field", None, Some(only))
            if only.starts_with(EXPOSURES[0]) =>
        {
            HARMLESS
        }
        ("field", Some(old), Some(new)) => field(old, new),
        ("argument", None, Some(new)) if parse(new)["required"] == true => BOTH,
        ("argument", Some(old), Some(new)) => argument(&parse(old), &parse(new)),
        (_, _, None) => BREAKS,
        _ => WIDENS,
    }
}

fn rank(order: &[&str], old: &str, new: &str, lowered: Effect) -> Effect {
    let [old, new] = [old, new].map(|word| order.iter().position(|each| *each == word));
    if new.is_some() && new < old {
        lowered
    } else {
        WIDENS
    }
}

fn field(old: &str, new: &str) -> Effect {
    let [(was, held), (is, holds)] =
        [old, new].map(|value| value.split_once(", ").unwrap_or((value, "")));
    let is_scalar = matches!(
        holds.trim_start_matches("list of "),
        "string" | "number" | "boolean"
    );
    let exposure = if was == is {
        HARMLESS
    } else {
        rank(&EXPOSURES, was, is, BREAKS)
    };
    if held == holds || is == EXPOSURES[0] {
        exposure
    } else if is_scalar {
        either(exposure, BREAKS)
    } else {
        BOTH
    }
}

fn argument(old: &Value, new: &Value) -> Effect {
    let keywords = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    let changed = keywords.filter(|name| old[name] != new[name]);
    changed
        .map(|name| keyword(name, &old[name], &new[name]))
        .reduce(either)
        .unwrap_or(WIDENS)
}

/// An absent keyword is null.
fn keyword(name: &str, old: &Value, new: &Value) -> Effect {
    let is_limit = |bound: &str| {
        name.to_lowercase()
            .trim_start_matches("exclusive")
            .starts_with(bound)
    };
    let growth = new.as_f64().partial_cmp(&old.as_f64());
    match name {
        "default" | "format" => HARMLESS,
        "in" | "as" | "wireName" | "$ref" => BOTH,
        "style" | "explode" | "mediaType" | "xml" => BREAKS,
        "nullable" | "reserved" | "slashes" => {
            if new.is_null() {
                BREAKS
            } else {
                WIDENS
            }
        }
        _ if old.is_null() => BREAKS,
        _ if new.is_null() => WIDENS,
        "enum" => sets(old, new),
        "forbidden" | "requires" => sets(new, old),
        _ if is_limit("max") => {
            if growth == Some(Ordering::Less) {
                BREAKS
            } else {
                WIDENS
            }
        }
        _ if is_limit("min") => {
            if growth == Some(Ordering::Greater) {
                BREAKS
            } else {
                WIDENS
            }
        }
        _ => BOTH,
    }
}

/// Compares two lists of what is allowed.
fn sets(old: &Value, new: &Value) -> Effect {
    let (Some(old), Some(new)) = (old.as_array(), new.as_array()) else {
        return BOTH;
    };
    Effect {
        widens: new.iter().any(|item| !old.contains(item)),
        breaks: old.iter().any(|item| !new.contains(item)),
    }
}

fn either(a: Effect, b: Effect) -> Effect {
    Effect {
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
    fn each_change_has_its_effect() {
        for (kind, old, new, effect) in [
            ("pin", "$TENANT", "", WIDENS),
            ("pin", "", "$TENANT", BREAKS),
            ("effect", "read", "write", WIDENS),
            ("effect", "write", "read", WIDENS),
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
            ("description", "Old.", "New.", HARMLESS),
            ("unheard-of", "a", "b", WIDENS),
        ] {
            let [old, new] = [old, new].map(|value| Some(value).filter(|value| !value.is_empty()));
            assert_eq!(fact(kind, old, new), effect, "{kind}: {old:?} to {new:?}");
        }
    }
}
