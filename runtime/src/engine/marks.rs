//! Keeps the server's own marks and remarks, which stand for what a result left out, out of requests.

use openapi2mcp_contract::naming::{CUT_MARK, HEADERS, MARK, NEXT, NOTICE, STATUS, WITHHELD, clip};
use openapi2mcp_contract::{Place, Tool};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::filter::restore::each_plain;
use crate::value::Arguments;

/// What becomes of the mark of a withheld value in a body.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marks {
    Refused,
    /// The stored value will take its place.
    Restored,
}

/// Refuses a value with a mark anywhere in it, in base64 too.
pub(super) fn check(name: &str, place: Place, value: &Value, marks: Marks) -> Result<(), Error> {
    if holds(value, CUT_MARK) {
        let problem = format_args!(
            "holds {CUT_MARK}, so it is only a part and the rest would be lost. \
             Read the rest with `read_more`, and send the whole text"
        );
        return Err(Error::argument(name, problem));
    }
    if (marks == Marks::Refused || !place.is_body()) && holds(value, MARK) {
        let problem = format_args!(
            "holds the mark {MARK}, which must not be written back: this tool cannot keep the value \
             that it stands for. Give a new value there, or use a tool that changes only what you name"
        );
        return Err(Error::argument(name, problem));
    }
    Ok(())
}

pub(super) fn holds(value: &Value, mark: &str) -> bool {
    match value {
        Value::String(text) => {
            let mut found = text.contains(mark);
            each_plain(text, &mut |plain| found |= plain.contains(mark));
            found
        }
        Value::Array(items) => items.iter().any(|item| holds(item, mark)),
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| key.contains(mark) || holds(member, mark)),
        _ => false,
    }
}

/// Takes a result's remarks out of a paired write's arguments, and refuses any other write that has them.
pub(super) fn screen_remarks(tool: &Tool, arguments: &mut Arguments) -> Result<(), Error> {
    let mut remarks = Vec::new();
    let is_argument = |name: &str| tool.arguments().any(|input| input.name == name);
    take_remarks(arguments, &is_argument, 0, &mut remarks);
    if tool.keep.is_some() || remarks.is_empty() {
        return Ok(());
    }
    let withheld = remarks.iter().find(|(key, _)| key == WITHHELD);
    Err(Error::new(match (withheld, &remarks[0].0) {
        (Some((_, paths)), _) => format!(
            "Nothing was written. The arguments hold a result without its withheld fields {}, and this tool \
             cannot put them back, so they would be lost. Use a tool that changes only what you name. \
             To write a copy without them, remove `{WITHHELD}`.",
            clip(&paths.to_string(), 300)
        ),
        (None, key) => format!(
            "Nothing was written. The arguments hold `{key}`, which is the server's remark on a result and \
             no data. If that result was cut, read the rest with `read_more` first. Then send the data alone."
        ),
    }))
}

/// A whole result is the arguments themselves, at `depth` 0, or one of them.
fn take_remarks(
    members: &mut Map<String, Value>,
    is_data: &dyn Fn(&str) -> bool,
    depth: usize,
    found: &mut Vec<(String, Value)>,
) {
    let is_result = members
        .iter()
        .any(|(key, value)| is_sure_remark(key, value) && !is_data(key));
    members.retain(|key, value| {
        let is_remark = !is_data(key)
            && (is_sure_remark(key, value)
                || ((is_result || depth < 2) && is_likely_remark(key, value, is_result)));
        if is_remark {
            found.push((key.clone(), value.take()));
        }
        !is_remark
    });
    for member in members.values_mut() {
        take_within(member, depth + 1, found);
    }
}

fn take_within(value: &mut Value, depth: usize, found: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(members) => take_remarks(members, &|_| false, depth, found),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| take_within(item, depth, found)),
        _ => {}
    }
}

fn is_sure_remark(key: &str, value: &Value) -> bool {
    (key == WITHHELD && value.is_array()) || (key == NOTICE && value.is_string())
}

/// APIs have members of these names too, so the value must be one that the server writes.
fn is_likely_remark(key: &str, value: &Value, is_result: bool) -> bool {
    match (key, value) {
        (NEXT, Value::String(cursor)) => {
            is_result || (cursor.len() > 40 && !cursor.contains(['/', ' ']))
        }
        (STATUS, _) => matches!(value.as_u64(), Some(202 | 206 | 207)),
        (HEADERS, Value::Object(headers)) => {
            let is_own = |(name, value): (&String, &Value)| {
                value.is_string() && !name.contains(char::is_uppercase)
            };
            !headers.is_empty() && headers.iter().all(is_own)
        }
        _ => false,
    }
}
