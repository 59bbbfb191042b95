//! Checks a call's arguments, and reports every one that is wrong.

use serde_json::Value;

use openapi2mcp_contract::naming::{self, MARK};
use openapi2mcp_contract::validate::NOT_REMOVABLE;
use openapi2mcp_contract::{Definitions, Input, Place, Tool, validate};

use crate::error::Error;
use crate::upstream::others;
use crate::value::{self, Arguments};

const MAX_PROBLEMS: usize = 8;

/// Puts each argument that is given by either of its names under the one that `chosen` gives.
pub(crate) fn rename<'a>(
    inputs: &'a [Input],
    arguments: &mut Arguments,
    chosen: impl Fn(&'a Input) -> &'a str,
) -> Result<(), Error> {
    for input in offered(inputs) {
        let Some(alias) = &input.alias else { continue };
        match (
            arguments.shift_remove(&*input.name),
            arguments.shift_remove(&**alias),
        ) {
            (Some(_), Some(_)) => {
                let problem = format_args!("is also given as `{alias}`");
                return Err(Error::argument(&input.name, problem));
            }
            (Some(value), None) | (None, Some(value)) => {
                arguments.insert(chosen(input).to_owned(), value);
            }
            (None, None) => {}
        }
    }
    Ok(())
}

/// As [`check`], for a tool, whose request may take undeclared arguments too.
pub(crate) fn check_call(
    tool: &Tool,
    is_required: impl Fn(&Input) -> bool,
    arguments: &mut Arguments,
    definitions: &Definitions,
) -> Result<(), Error> {
    let Some((operation, schema)) = tool.others() else {
        return check(tool.inputs(), is_required, arguments, definitions);
    };
    let others = others::take(operation, arguments);
    // A slip for an argument that is not given must not pass for one more key.
    for input in offered(tool.inputs()).filter(|input| !arguments.contains_key(&*input.name)) {
        if let Some(slip) = others
            .keys()
            .find(|name| naming::is_slip_of(name, &input.name))
        {
            return Err(Error::new(unknown(slip, tool.inputs())));
        }
    }
    let mut others = Value::from(others);
    check(tool.inputs(), is_required, arguments, definitions)?;
    let check_others = if operation.is_merge_patch() {
        validate::check_patch
    } else {
        validate::check
    };
    check_others("", schema, &mut others, definitions)
        .map_err(|(path, rule)| Error::argument(path.trim_start_matches('.'), rule))?;
    if holds_mark(&others) {
        let message = format!("An argument holds the mark {MARK}, which must not be written back.");
        return Err(Error::new(message));
    }
    arguments.extend(value::as_arguments(others)?);
    Ok(())
}

/// Leaves `arguments` valid for `inputs`, or reports every argument that is not.
pub(crate) fn check(
    inputs: &[Input],
    is_required: impl Fn(&Input) -> bool,
    arguments: &mut Arguments,
    definitions: &Definitions,
) -> Result<(), Error> {
    let mut problems = Vec::new();
    for name in arguments.keys() {
        if problems.len() < MAX_PROBLEMS && offered(inputs).all(|input| input.name != **name) {
            problems.push(unknown(name, inputs));
        }
    }
    for input in offered(inputs) {
        let name = &*input.name;
        if arguments.get(name).is_some_and(Value::is_null) && !takes_null(input, definitions) {
            // In a merge patch a null is meant, and must not pass for done.
            if input.merges && input.place == Place::Member {
                if !input.is_removable(definitions) {
                    problems.push(Error::argument(name, NOT_REMOVABLE).message);
                }
                continue;
            }
            arguments.shift_remove(name);
        }
        let checked = match arguments.get_mut(name) {
            Some(given) => check_given(input, given, definitions),
            None if is_required(input) => Err(Error::argument(name, "is required")),
            None => Ok(()),
        };
        if let Err(error) = checked {
            problems.push(error.message);
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    problems.truncate(MAX_PROBLEMS);
    Err(Error::new(problems.join(" ")))
}

fn offered(inputs: &[Input]) -> impl Iterator<Item = &Input> {
    inputs.iter().filter(|input| input.is_argument())
}

fn unknown(name: &str, inputs: &[Input]) -> String {
    let meant = match offered(inputs).find(|input| input.wire == *name) {
        Some(renamed) => Some(&*renamed.name),
        None => naming::nearest(name, offered(inputs).map(|input| &*input.name)),
    };
    let (name, hint) = (naming::clip(name, 100), naming::hint(meant));
    format!("There is no argument `{name}`.{hint}")
}

/// Any other null counts as no argument.
fn takes_null(input: &Input, definitions: &Definitions) -> bool {
    // Only a body can hold a null, so elsewhere it must not get around a default or `required`.
    let is_in_body = matches!(input.place, Place::Member | Place::Body | Place::Local);
    if !is_in_body && (input.default.is_some() || input.required) {
        return false;
    }
    value::check(
        &input.name,
        input.schema.get(),
        &mut Value::Null,
        definitions,
    )
    .is_ok()
}

fn check_given(input: &Input, given: &mut Value, definitions: &Definitions) -> Result<(), Error> {
    let checked = value::check_merged(
        &input.name,
        input.schema.get(),
        input.merges,
        given,
        definitions,
    );
    // Looked for after JSON text is read, since an escape there could spell it.
    if holds_mark(given) {
        let problem = format_args!("holds the mark {MARK}, which must not be written back");
        return Err(Error::argument(&input.name, problem));
    }
    checked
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
