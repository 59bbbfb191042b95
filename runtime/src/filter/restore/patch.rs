//! Keeps hidden values inside those that a JSON Patch (RFC 6902) replaces.

use serde_json::Value;

use super::Doubt;
use super::merge::{Fill, Merge};
use super::takes::Takes;
use crate::filter::tree::{Document, Form, Node};

pub(super) struct Operation {
    verb: String,
    pub path: Vec<String>,
    from: Option<Vec<String>>,
    pub value: Option<Node>,
}

impl Operation {
    pub fn first_steps(&self) -> impl Iterator<Item = &String> {
        self.path
            .first()
            .into_iter()
            .chain(self.from.iter().filter_map(|from| from.first()))
    }
}

pub(super) fn operations(patch: &Document<'_>) -> Vec<Operation> {
    let read = |operation: Node| {
        let text = |name| Some(patch.text(&patch.field(&operation, name)?));
        Operation {
            verb: text("op").unwrap_or_default().into_owned(),
            path: steps(&text("path").unwrap_or_default()),
            from: text("from").map(|from| steps(&from)),
            value: patch.field(&operation, "value"),
        }
    };
    patch.fields(&patch.root).map(read).collect()
}

fn steps(pointer: &str) -> Vec<String> {
    let steps = pointer.split('/').skip(1);
    steps
        .map(|step| step.replace("~1", "/").replace("~0", "~"))
        .collect()
}

impl Merge<'_> {
    /// `target` is the stored value at which the pointers start.
    pub(super) fn json_patch(&mut self, target: &Node, takes: &Takes<'_>) -> Result<(), Doubt> {
        if !self.stored.hides_part_of(target) {
            return Ok(());
        }
        // The lists with something hidden, whose items an earlier operation has shifted.
        let mut shifted: Vec<Vec<String>> = Vec::new();
        for Operation {
            verb,
            path,
            from,
            value,
        } in operations(self.given.document)
        {
            let is_shifted = |path: &[String]| {
                shifted
                    .iter()
                    .any(|list| path.len() > list.len() && path.starts_with(list))
            };
            if let Some(read) = from.as_ref().or((verb == "test").then_some(&path)) {
                // A value that an earlier operation set may have had something put back.
                let is_shown = self
                    .at(target, read)
                    .is_some_and(|node| !self.stored.hides_part_of(&node));
                if !is_shown || is_shifted(read) || !self.patches.is_empty() {
                    return Err(Doubt::Copied(format!("/{}", read.join("/"))));
                }
            }
            let adds_item = verb == "add" && self.list_above(target, &path).is_some();
            if !adds_item && let Some(value) = value {
                if is_shifted(&path) {
                    return Err(Doubt::Item(path.join(".")));
                }
                if let Some(stored) = self.at(target, &path) {
                    self.path.clone_from(&path);
                    self.node(&stored, &value, &takes.anything(), Fill::Hidden)?;
                }
            }
            if matches!(&*verb, "replace" | "test") {
                continue;
            }
            for mut changed in from.into_iter().chain([path]) {
                let is_appended = changed.last().is_some_and(|last| last == "-");
                if !is_appended
                    && self
                        .list_above(target, &changed)
                        .is_some_and(|list| self.stored.hides_part_of(&list))
                {
                    changed.pop();
                    shifted.push(changed);
                }
            }
        }
        Ok(())
    }

    fn list_above(&self, target: &Node, path: &[String]) -> Option<Node> {
        let (_, above) = path.split_last()?;
        self.at(target, above)
            .filter(|node| node.form == Form::List)
    }

    fn at(&self, target: &Node, path: &[String]) -> Option<Node> {
        let document = self.stored.document;
        path.iter().try_fold(*target, |node, step| match node.form {
            Form::List => document.fields(&node).nth(step.parse().ok()?),
            _ => document.field(&node, step),
        })
    }
}

/// `value` after a patch. An operation that the API would refuse changes nothing.
pub(super) fn applied(mut value: Value, patch: &Document<'_>) -> Value {
    for operation in operations(patch) {
        let given = operation.value.map(|given| patch.value(&given));
        let from = operation.from.unwrap_or_default();
        let added = match &*operation.verb {
            "add" => given,
            "replace" => remove(&mut value, &operation.path).and(given),
            "remove" => remove(&mut value, &operation.path).and(None),
            "move" => remove(&mut value, &from),
            "copy" => descend(&mut value, &from).cloned(),
            _ => None,
        };
        if let Some(added) = added {
            add(&mut value, &operation.path, added);
        }
    }
    value
}

fn descend<'v>(value: &'v mut Value, path: &[String]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |value, step| match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    })
}

fn remove(value: &mut Value, path: &[String]) -> Option<Value> {
    let Some((last, above)) = path.split_last() else {
        return Some(value.take());
    };
    match descend(value, above)? {
        Value::Array(items) => {
            let index = last
                .parse()
                .ok()
                .filter(|&index: &usize| index < items.len())?;
            Some(items.remove(index))
        }
        other => other.as_object_mut()?.shift_remove(last),
    }
}

fn add(value: &mut Value, path: &[String], added: Value) {
    let Some((last, above)) = path.split_last() else {
        *value = added;
        return;
    };
    match descend(value, above) {
        Some(Value::Array(items)) => {
            items.insert(last.parse().unwrap_or(usize::MAX).min(items.len()), added)
        }
        Some(Value::Object(members)) => drop(members.insert(last.clone(), added)),
        _ => {}
    }
}
