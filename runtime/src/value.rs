//! JSON values as arguments.

use std::borrow::Cow;

use openapi2mcp_contract::{Definitions, Schema, validate};
use serde_json::{Map, Value};

use crate::error::Error;

pub(crate) type Arguments = Map<String, Value>;

/// An object, JSON text of one, or nothing.
pub(crate) fn as_arguments(given: Value) -> Result<Arguments, Error> {
    match given {
        Value::Null => Ok(Map::new()),
        Value::Object(arguments) => Ok(arguments),
        Value::String(text) if let Ok(arguments) = serde_json::from_str(&text) => Ok(arguments),
        _ => Err(Error::new("The arguments must be a JSON object.")),
    }
}

/// Mends the value of the argument `name`, and checks it.
pub(crate) fn check(
    name: &str,
    schema: &Schema,
    value: &mut Value,
    definitions: &Definitions,
) -> Result<(), Error> {
    validate::check(name, schema, value, definitions)
        .map_err(|(path, rule)| Error::argument(&path, rule))
}

/// As [`check`], for a value in which null removes a member if it `merges`.
pub(crate) fn check_merged(
    name: &str,
    schema: &Schema,
    merges: bool,
    value: &mut Value,
    definitions: &Definitions,
) -> Result<(), Error> {
    if !merges {
        return check(name, schema, value, definitions);
    }
    validate::check_patch(name, schema, value, definitions)
        .map_err(|(path, rule)| Error::argument(&path, rule))
}

/// A string as it is, and anything else as JSON.
pub(crate) fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}
