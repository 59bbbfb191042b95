//! Applies an OpenAPI Overlay document to a spec: [`apply`].

use serde_json::Value;
use serde_json_path::{JsonPath, PathElement};

use super::tree::Allowance;
use crate::diagnostic::{Diagnostics, Origin};

/// The JSONPath parser backtracks, so each level of brackets multiplies its time.
const MAX_TARGET_NESTING: usize = 8;
/// What a byte of JSON text takes in memory once it is inserted.
const BYTES_IN_MEMORY: u64 = 16;

/// The key at fault, the cause and the next step.
struct Mistake(&'static str, String, &'static str);

pub(super) fn apply(
    spec: &mut Value,
    overlay: &Value,
    origin: &Origin,
    allowance: &mut Allowance,
    diagnostics: &mut Diagnostics,
) {
    let (Some(_), Some(actions)) = (overlay.get("overlay"), overlay["actions"].as_array()) else {
        let help = "an overlay has `overlay: 1.0.0` and a list of `actions`";
        return diagnostics.error(origin, "this is not an Overlay document", help);
    };
    for (index, action) in actions.iter().enumerate() {
        let origin = origin.child("actions").child(index);
        match act(spec, action, allowance) {
            // The standard lets such an action succeed, but it is often a slip.
            Ok(0) => diagnostics.warning(
                &origin.child("target"),
                "this target matches nothing in the spec, so the action changes nothing",
                "mend the query, or remove the action",
            ),
            Ok(_) => {}
            Err(Mistake(key, message, help)) => {
                diagnostics.error(&origin.child(key), message, help);
            }
        }
    }
}

/// Gives the number of targets.
fn act(spec: &mut Value, action: &Value, allowance: &mut Allowance) -> Result<usize, Mistake> {
    let targets = select(spec, action, "target")?;
    if action["remove"] == true {
        for target in targets.iter().rev() {
            remove(spec, target)?;
        }
        return Ok(targets.len());
    }
    let change = change(spec, action)?;
    let bytes =
        (change.to_string().len() as u64 * BYTES_IN_MEMORY).saturating_mul(targets.len() as u64);
    let deepest = targets.iter().map(Vec::len).max().unwrap_or_default();
    if allowance.spend(bytes).is_err() || deepest + height(&change) > allowance.depth {
        let help = "narrow the target, or raise --max-spec-size or --max-spec-depth";
        return Err(Mistake(
            "target",
            "this action takes the spec past a limit".into(),
            help,
        ));
    }
    for target in &targets {
        match node(spec, target) {
            Some(Value::Array(items)) if !change.is_array() => items.push(change.clone()),
            Some(Value::Object(_)) if !change.is_object() => {
                let message = "the target is an object, and the update is not".into();
                return Err(Mistake(
                    "update",
                    message,
                    "give the members to add or change",
                ));
            }
            Some(node) => merge(node, &change),
            None => {}
        }
    }
    Ok(targets.len())
}

/// The value of `update`, or the one that `copy` selects.
fn change(spec: &mut Value, action: &Value) -> Result<Value, Mistake> {
    if let Some(update) = action.get("update") {
        return Ok(update.clone());
    }
    if action.get("copy").is_none() {
        return Err(Mistake(
            "target",
            "this action does nothing".into(),
            "add `update`, `copy` or `remove: true`",
        ));
    }
    match select(spec, action, "copy")?.as_slice() {
        [source] => Ok(node(spec, source).cloned().unwrap_or_default()),
        sources => Err(Mistake(
            "copy",
            format!("`copy` matches {} nodes", sources.len()),
            "make it match one",
        )),
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    Index(usize),
}

/// The paths that an action's query matches, sorted so that removing from the end moves no other.
fn select(spec: &Value, action: &Value, key: &'static str) -> Result<Vec<Vec<Step>>, Mistake> {
    let syntax = "write a JSONPath (RFC 9535), such as `$.paths['/orders'].get`";
    let query = action[key]
        .as_str()
        .ok_or_else(|| Mistake(key, format!("this action has no `{key}`"), syntax))?;
    if nesting(query) > MAX_TARGET_NESTING {
        return Err(Mistake(
            key,
            format!("the {key} has over {MAX_TARGET_NESTING} levels of brackets"),
            "simplify it",
        ));
    }
    let path = JsonPath::parse(query)
        .map_err(|error| Mistake(key, format!("`{query}` is not a JSONPath: {error}"), syntax))?;
    let step = |element: &PathElement| match element {
        PathElement::Name(name) => Step::Key((*name).to_owned()),
        PathElement::Index(index) => Step::Index(*index),
    };
    let mut paths: Vec<Vec<Step>> = path
        .query_located(spec)
        .locations()
        .map(|path| path.iter().map(step).collect())
        .collect();
    paths.sort();
    paths.dedup();
    Ok(paths)
}

fn nesting(query: &str) -> usize {
    let levels = query.bytes().scan(0_usize, |level, byte| {
        match byte {
            b'(' | b'[' => *level += 1,
            b')' | b']' => *level = level.saturating_sub(1),
            _ => {}
        }
        Some(*level)
    });
    levels.max().unwrap_or_default()
}

fn node<'a>(spec: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().try_fold(spec, |node, step| match step {
        Step::Key(key) => node.get_mut(key),
        Step::Index(index) => node.get_mut(index),
    })
}

fn remove(spec: &mut Value, path: &[Step]) -> Result<(), Mistake> {
    let Some((last, parent)) = path.split_last() else {
        return Err(Mistake(
            "target",
            "the whole spec cannot be removed".into(),
            "narrow the target",
        ));
    };
    match (node(spec, parent), last) {
        (Some(Value::Object(members)), Step::Key(key)) => drop(members.shift_remove(key)),
        (Some(Value::Array(items)), Step::Index(index)) => drop(items.remove(*index)),
        _ => {}
    }
    Ok(())
}

/// Objects merge member by member, lists are joined, and anything else is replaced.
fn merge(node: &mut Value, change: &Value) {
    match (node, change) {
        (Value::Object(members), Value::Object(changes)) => {
            for (key, change) in changes {
                merge(members.entry(key).or_insert(Value::Null), change);
            }
        }
        (Value::Array(items), Value::Array(more)) => items.extend_from_slice(more),
        (node, change) => node.clone_from(change),
    }
}

fn height(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(height).max().unwrap_or_default(),
        Value::Object(members) => 1 + members.values().map(height).max().unwrap_or_default(),
        _ => 0,
    }
}
