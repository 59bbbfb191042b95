//! What a change in the rules of one value means.

use std::cmp::Ordering;

use openapi2mcp_contract::Schema;
use serde_json::{Map, Value};

use super::{BOTH, BREAKS, HARMLESS, Impact, WIDENS, widens_if};
use crate::output::lock::vocabulary::WHOLE;

pub(super) fn compare(old: &Value, new: &Value) -> Impact {
    let keywords = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    let changed = keywords.filter(|name| old[name] != new[name]);
    changed
        .map(|name| keyword(name, &old[name], &new[name]))
        .fold(HARMLESS, Impact::and)
}

/// Whether these rules refuse some values of their type.
pub(super) fn narrow(rules: &Value) -> bool {
    let mut keywords = rules.as_object().into_iter().flat_map(Map::keys);
    keywords.any(|name| {
        let name = name.to_lowercase();
        let bounds = [
            "enum",
            "pattern",
            "min",
            "max",
            "exclusive",
            "multiple",
            "forbidden",
        ];
        bounds.iter().any(|start| name.starts_with(start))
    })
}

/// An absent keyword is null.
fn keyword(name: &str, old: &Value, new: &Value) -> Impact {
    let lower = name.to_lowercase();
    let limit = lower.trim_start_matches("exclusive");
    let growth = new.as_f64().partial_cmp(&old.as_f64());
    match name {
        // A default that is sent is a fact of its own.
        "default" => HARMLESS,
        "format" if is_acted_on(old) || is_acted_on(new) => BREAKS,
        "format" => HARMLESS,
        "listedAs" if old.is_null() => HARMLESS,
        "in" | "as" | "wireName" | "$ref" | WHOLE => BOTH,
        "style" | "explode" | "mediaType" | "xml" | "listedAs" | "repeats" => BREAKS,
        "nullable" | "reserved" | "slashes" | "folder" => widens_if(!new.is_null()),
        _ if old.is_null() => BREAKS,
        _ if new.is_null() => WIDENS,
        "enum" => sets(old, new),
        "allOf" | "forbidden" | "requires" => sets(new, old),
        _ if limit.starts_with("max") => widens_if(growth != Some(Ordering::Less)),
        _ if limit.starts_with("min") => widens_if(growth != Some(Ordering::Greater)),
        _ => BOTH,
    }
}

fn sets(old: &Value, new: &Value) -> Impact {
    match (old.as_array(), new.as_array()) {
        (Some(old), Some(new)) => lists(old, new),
        _ => BOTH,
    }
}

/// Compares two lists of what is allowed.
pub(super) fn lists(old: &[Value], new: &[Value]) -> Impact {
    Impact {
        widens: new.iter().any(|item| !old.contains(item)),
        breaks: old.iter().any(|item| !new.contains(item)),
    }
}

/// Any other format is only a hint.
fn is_acted_on(format: &Value) -> bool {
    format == Schema::FILE || format == Schema::FILE_OR_VALUE || format == Schema::INT_OR_STRING
}
