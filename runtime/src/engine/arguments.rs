//! Checks a call's arguments, and reports every one that is wrong.

use serde_json::Value;

use crate::Error;
use crate::engine::Arguments;
use openapi2mcp_contract::naming::{self, MARK};
use openapi2mcp_contract::{Definitions, Input, Place, Schema};

const MAX_PROBLEMS: usize = 8;

/// Leaves `arguments` valid for `inputs`, or reports every argument that is not.
pub(crate) fn arguments(
    inputs: &[Input],
    is_required: impl Fn(&Input) -> bool,
    arguments: &mut Arguments,
    definitions: &Definitions,
) -> Result<(), Error> {
    let offered = || inputs.iter().filter(|input| input.is_argument());
    let mut problems = Vec::new();
    for name in arguments
        .keys()
        .filter(|name| offered().all(|input| input.name != **name))
        .take(MAX_PROBLEMS)
    {
        let meant = offered()
            .find(|input| input.wire == **name)
            .map(|input| &*input.name);
        let hint = meant.or_else(|| naming::nearest(name, offered().map(|input| &*input.name)));
        let hint = naming::hint(hint);
        problems.push(format!(
            "There is no argument `{}`.{hint}",
            naming::clip(name, 100)
        ));
    }
    for input in offered() {
        let name = &*input.name;
        // Only a body can hold a null, so elsewhere it must not get around a default or `required`.
        let holds_null = matches!(input.place, Place::Member | Place::Body | Place::Local)
            || (input.default.is_none() && !input.required);
        let is_unset = |given: &Value| {
            given.is_null()
                && !(holds_null
                    && value(name, input.schema.get(), &mut Value::Null, definitions).is_ok())
        };
        if arguments.get(name).is_some_and(is_unset) {
            arguments.shift_remove(name);
        }
        let checked = match arguments.get_mut(name) {
            Some(given) => match value(name, input.schema.get(), given, definitions) {
                // Looked for after JSON text is read, since an escape there could spell it.
                _ if holds_mark(given) => Err(Error::argument(
                    name,
                    format_args!("holds the mark {MARK}, which must not be written back"),
                )),
                checked => checked,
            },
            None if is_required(input) => Err(Error::argument(name, "is required")),
            None => Ok(()),
        };
        problems.extend(checked.err().map(|error| error.message));
    }
    problems.truncate(MAX_PROBLEMS);
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::new(problems.join(" ")))
    }
}

/// Mends one value and checks it.
pub(crate) fn value(
    name: &str,
    schema: &Schema,
    value: &mut Value,
    definitions: &Definitions,
) -> Result<(), Error> {
    openapi2mcp_contract::validate::check(name, schema, value, definitions)
        .map_err(|(path, rule)| Error::argument(&path, rule))
}

/// An argument that is a list of dotted paths; one text with commas will do.
pub(super) fn paths(name: &str, given: Option<Value>) -> Result<Vec<String>, Error> {
    match given {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::String(text)) => Ok(serde_json::from_str(&text).unwrap_or_else(|_| {
            text.split(',')
                .map(str::trim)
                .filter(|path| !path.is_empty())
                .map(str::to_owned)
                .collect()
        })),
        Some(list) => serde_json::from_value(list)
            .map_err(|_| Error::argument(name, "must be a list of dotted paths")),
    }
}

fn holds_mark(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(MARK),
        Value::Array(items) => items.iter().any(holds_mark),
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| key.contains(MARK) || holds_mark(member)),
        _ => false,
    }
}
