//! Finds the member of a body that repeats an id of the path: [`link`].

use openapi2mcp_contract::words::{self, singular};
use openapi2mcp_contract::{Definitions, Input, Method, Operation, Place, Type, template};

/// Such an action takes the id of another thing of the same kind.
const RELOCATIONS: [&str; 10] = [
    "move",
    "copy",
    "clone",
    "duplicate",
    "transfer",
    "merge",
    "rename",
    "replace",
    "assign",
    "reassign",
];

pub(super) fn link(operation: &mut Operation, definitions: &Definitions) {
    let Some((index, wire)) = repeated_id(operation, definitions) else {
        return;
    };
    operation.inputs[index].repeats = Some(wire.into());
}

/// Only the path's last value counts: a body may name another parent, to move the resource there.
fn repeated_id(operation: &Operation, definitions: &Definitions) -> Option<(usize, String)> {
    let path = operation.path.split('?').next()?.trim_end_matches('/');
    let variable = template::variables(path).last()?.written;
    let (before, after) = path.rsplit_once(&format!("{{{variable}}}"))?;
    let name: Vec<String> = words::split(variable).collect();
    let (last, kind) = name.split_last()?;
    if !matches!(&**last, "id" | "uuid" | "guid") {
        return None;
    }
    let updates_it = after.is_empty() && matches!(operation.method, Method::Put | Method::Patch);
    if !updates_it && (kind.is_empty() || relocates(path)) {
        return None;
    }

    // In `/orders/{orderId}`, the body's `id` is the order's too.
    let collection = words::split(before).last().unwrap_or_default();
    let names_its_kind = kind
        .last()
        .is_some_and(|kind| kind == singular(&collection));
    let mut same = operation.inputs.iter().enumerate().filter(|(_, input)| {
        let is_own_id = updates_it && names_its_kind && input.wire.eq_ignore_ascii_case(last);
        is_own_id || words::split(&input.wire).eq(name.iter().map(String::as_str))
    });
    // A name that stands in a third place, too, means several things.
    let (Some((_, in_path)), Some((index, member)), None) = (same.next(), same.next(), same.next())
    else {
        return None;
    };
    let is_pair = in_path.place == Place::Path && member.place == Place::Member;
    // Where the API does without it, the path's value may not even be an id: `/users/me`.
    if !member.required {
        return None;
    }
    if !is_pair || !is_plain_id(in_path, definitions) || !is_plain_id(member, definitions) {
        return None;
    }
    Some((index, variable.to_owned()))
}

fn relocates(path: &str) -> bool {
    words::split(path).any(|word| RELOCATIONS.contains(&&*word))
}

fn is_plain_id(input: &Input, definitions: &Definitions) -> bool {
    let kind = definitions.resolve(input.schema.get()).kind;
    input.is_argument()
        && input.default.is_none()
        && matches!(kind, Some(Type::String | Type::Integer | Type::Number))
}
