//! A form that is one argument: a body, or a whole query string.

use openapi2mcp_contract::{Input, Place, Schema};
use serde_json::{Map, Value};

use super::style::{Pair, Problem, Spelling};

pub(super) fn pairs(whole: &Input, members: &Map<String, Value>) -> Result<Vec<Pair>, Problem> {
    let mut pairs = Vec::new();
    for (name, value) in members {
        // A query has no null. In a body, nothing after `=` is how a field is cleared.
        if whole.place != Place::QueryString || !value.is_null() {
            pairs.extend(Spelling::of(&member(whole, name, Schema::default())).pairs(value)?);
        }
    }
    Ok(pairs)
}

/// A member of a whole form, as the input that it would be by itself.
pub(super) fn member(whole: &Input, name: &str, schema: Schema) -> Input {
    let input = Input::new(Place::Member, name.to_owned(), schema);
    match whole.encodings.iter().find(|own| own.name == name) {
        Some(encoding) => input.encoded(encoding),
        None => input,
    }
}
