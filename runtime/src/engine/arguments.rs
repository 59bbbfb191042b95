//! Checks a call's arguments, and reports every one that is wrong.

use serde_json::Value;

use openapi2mcp_contract::naming;
use openapi2mcp_contract::validate::NOT_REMOVABLE;
use openapi2mcp_contract::{Definitions, Input, Place, Tool, validate};

use super::marks::{self, Marks};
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
    let marks = match tool.keep {
        Some(_) => Marks::Restored,
        None => Marks::Refused,
    };
    let Some((operation, schema)) = tool.others() else {
        return check_with(marks, tool.inputs(), is_required, arguments, definitions);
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
    check_with(marks, tool.inputs(), is_required, arguments, definitions)?;
    let check_others = if operation.is_merge_patch() {
        validate::check_patch
    } else {
        validate::check
    };
    check_others("", schema, &mut others, definitions)
        .map_err(|(path, rule)| Error::argument(path.trim_start_matches('.'), rule))?;
    for (name, value) in value::as_arguments(others)? {
        marks::check(
            naming::clip(&name, 100),
            operation.place_of_others(),
            &value,
            marks,
        )?;
        arguments.insert(name, value);
    }
    Ok(())
}

/// Leaves `arguments` valid for `inputs`, or reports every argument that is not.
pub(crate) fn check(
    inputs: &[Input],
    is_required: impl Fn(&Input) -> bool,
    arguments: &mut Arguments,
    definitions: &Definitions,
) -> Result<(), Error> {
    check_with(Marks::Refused, inputs, is_required, arguments, definitions)
}

fn check_with(
    marks: Marks,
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
        match arguments.get(name) {
            Some(given) if counts_as_absent(input, given, definitions) => {
                arguments.shift_remove(name);
            }
            Some(Value::Null) if !takes_null(input, definitions) => {
                if !input.is_removable(definitions) {
                    problems.push(Error::argument(name, NOT_REMOVABLE).message);
                }
                continue;
            }
            _ => {}
        }
        let checked = match arguments.get_mut(name) {
            Some(given) => check_given(input, given, definitions, marks),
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

/// Whether the call goes on as if this value were not given.
pub(super) fn counts_as_absent(input: &Input, given: &Value, definitions: &Definitions) -> bool {
    // In a merge patch a null is meant, and must not pass for done.
    let is_merged = input.merges && input.place == Place::Member;
    given.is_null() && !is_merged && !takes_null(input, definitions)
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

fn check_given(
    input: &Input,
    given: &mut Value,
    definitions: &Definitions,
    marks: Marks,
) -> Result<(), Error> {
    let checked = value::check_merged(
        &input.name,
        input.schema.get(),
        input.merges,
        given,
        definitions,
    );
    // Looked for after JSON text is read, since an escape there could spell one.
    marks::check(&input.name, input.place, given, marks)?;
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
