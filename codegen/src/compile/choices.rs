//! A text that a condition compares with a field must be one of the values that the field has.

use openapi2mcp_contract::Schema;
use openapi2mcp_contract::naming::nearest;

use super::paths::ReplyPath;
use super::suggest::suggest;
use crate::compiled::{ReplyObjects, declarations_of, fields_of};
use crate::diagnostic::{Diagnostics, Origin};

/// The texts in a schema's `enum`.
pub(super) fn of_schema(schema: &Schema) -> Vec<String> {
    let texts = schema.choices.iter().filter_map(|choice| choice.as_str());
    texts.map(str::to_owned).collect()
}

pub(super) fn check_reply(
    read: &ReplyPath,
    text: &str,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) {
    let mut objects: Vec<&str> = read.roots.iter().map(String::as_str).collect();
    let mut names: Vec<&str> = read.path.split('.').collect();
    let field = names.pop().unwrap_or_default();
    for name in names {
        let Some((_, holds)) = fields_of(replies, &objects).swap_remove(name) else {
            return;
        };
        objects = holds;
    }
    let mut choices = Vec::new();
    for declared in declarations_of(replies, &objects, field) {
        // In one branch of a union it may be any text.
        if declared.choices.is_empty() {
            return;
        }
        choices.extend_from_slice(&declared.choices);
    }
    check(field, text, &choices, &read.origin, diagnostics);
}

/// A spec may well lack a value, so only one that looks like a slip is an error.
pub(super) fn check(
    field: &str,
    text: &str,
    choices: &[String],
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    if choices.is_empty() || choices.iter().any(|choice| choice == text) {
        return;
    }
    let message = format!("`{field}` is never `{text}`");
    let choices = choices.iter().map(String::as_str);
    let Some(meant) = nearest(text, choices.clone()) else {
        return diagnostics.warning(origin, message, suggest(text, choices));
    };
    let help = format!(
        "did you mean `{meant}`? If the `enum` is incomplete, compare `{field} | string`, \
         or add the value in an overlay"
    );
    diagnostics.error(origin, message, help);
}
