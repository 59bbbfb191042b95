//! Chooses the examples that are worth their bytes in a listing: [`telling`].

use openapi2mcp_contract::sensitive::{self, Class, Kind};
use openapi2mcp_contract::{Schema, Type};

use crate::spec::model::Api;

/// A description with one of these states the form already.
const FORM_WORDS: [&str; 12] = [
    "e.g",
    "example",
    "such as",
    "format",
    "yyyy",
    "iso 8601",
    "例",
    "格式",
    "예",
    "jemplo",
    "xemplo",
    "пример",
];
/// A shorter number is a count. A longer one may be a date, or a time in some unit.
const SHORTEST_NUMBER: usize = 6;

/// The example of a value named `name` as a call would write it, if nothing else says its form.
pub(super) fn telling(name: &str, schema: &Schema, api: &Api, description: &str) -> Option<String> {
    let (target, _) = api.resolve(schema);
    let own = schema.notes.example.as_deref();
    let example = own.or(target.notes.example.as_deref())?;
    let Some(items) = &target.items else {
        return of_scalar(example, name, schema, target, description);
    };
    let (item, _) = api.resolve(items);
    // The item has its own to show, or this is the whole list as a query spells it.
    if item.notes.example.is_some() || example.contains([',', '[', '|']) {
        return None;
    }
    if target.notes.marker.is_some() || items.notes.marker.is_some() {
        return None;
    }
    let first = of_scalar(example, name, schema, item, description)?;
    Some(format!("[{first}]"))
}

fn of_scalar(
    example: &str,
    name: &str,
    schema: &Schema,
    target: &Schema,
    description: &str,
) -> Option<String> {
    if has_stated_form(schema) || has_stated_form(target) || is_described(example, description) {
        return None;
    }
    let shows_a_form = match target.kind {
        Some(Type::Integer) => example.len() >= SHORTEST_NUMBER,
        // Plain words show no form, but may be all that is known of the choices.
        None | Some(Type::String) if example.chars().all(|c| c.is_alphabetic() || c == ' ') => {
            description.is_empty() && !example.contains(' ') && !is_filler(example, name)
        }
        None | Some(Type::String) => true,
        Some(_) => false,
    };
    let is_marked = schema.notes.marker.is_some() || target.notes.marker.is_some();
    if !shows_a_form || is_marked || looks_secret(name, example) {
        return None;
    }
    if target.kind == Some(Type::Integer) {
        return Some(example.to_owned());
    }
    Some(format!("\"{example}\""))
}

fn has_stated_form(schema: &Schema) -> bool {
    let says_nothing = matches!(
        schema.format.as_deref(),
        None | Some("string" | "int32" | "int64")
    );
    !says_nothing
        || !schema.choices.is_empty()
        || schema.pattern.is_some()
        || schema.default.is_some()
}

fn is_described(example: &str, description: &str) -> bool {
    let lower = description.to_lowercase().replace("information", "");
    description.contains(example) || FORM_WORDS.iter().any(|word| lower.contains(word))
}

fn is_filler(example: &str, name: &str) -> bool {
    let fillers = [name, "string", "text", "value", "example", "test", "null"];
    fillers
        .iter()
        .any(|word| word.eq_ignore_ascii_case(example))
}

fn looks_secret(name: &str, example: &str) -> bool {
    let mut found = Vec::new();
    sensitive::secrets_in(example, &mut found);
    let by_name = sensitive::judge_name(name, "", Kind::Text);
    !found.is_empty() || by_name.is_some_and(|finding| finding.class != Class::Personal)
}
