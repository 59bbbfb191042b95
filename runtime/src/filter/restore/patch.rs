//! Keeps hidden values inside those that a JSON Patch (RFC 6902) replaces.

use std::borrow::Cow;

use super::Doubt;
use super::merge::{Fill, Merge};
use super::takes::Takes;
use super::texts::Words;
use super::view::View;
use crate::filter::tree::{Document, Form, Node, Quoting, Span};

impl Merge<'_> {
    pub(super) fn json_patch(&mut self, takes: &Takes<'_>) -> Result<(), Doubt> {
        let document = self.given.document;
        // The lists whose items an earlier operation has shifted.
        let mut shifted: Vec<String> = Vec::new();
        for operation in document.fields(&document.root) {
            let text = |name| {
                Some(
                    document
                        .text(&document.field(&operation, name)?)
                        .into_owned(),
                )
            };
            let (verb, path, from) = (
                text("op").unwrap_or_default(),
                text("path").unwrap_or_default(),
                text("from"),
            );
            let is_read = from.as_ref().or((verb == "test").then_some(&path));
            if let Some(read) = is_read
                && self.may_reach_hidden(read, &shifted)
            {
                return Err(Doubt::Copied(read.clone()));
            }
            let adds_item = verb == "add" && self.list_above(&path).is_some();
            if !adds_item
                && let Some(value) = document.field(&operation, "value")
                && let Some(stored) = self.at(&path)
            {
                if self.is_shifted(&path, &shifted) {
                    return Err(Doubt::Item(path));
                }
                self.path = vec![path.clone()];
                self.node(&stored, &value, &takes.anything(), Fill::Hidden)?;
            }
            if !matches!(&*verb, "replace" | "test") {
                shifted.extend(
                    [Some(&path), from.as_ref()]
                        .into_iter()
                        .flatten()
                        .filter_map(|own| self.list_above(own)),
                );
            }
        }
        Ok(())
    }

    fn may_reach_hidden(&self, pointer: &str, shifted: &[String]) -> bool {
        // A value that an earlier operation put there may have had something put back.
        if !self.patches.is_empty() || self.is_shifted(pointer, shifted) {
            return true;
        }
        self.at(pointer)
            .is_some_and(|node| self.stored.hides_part_of(&node))
    }

    /// Whether a pointer leads through a list with something hidden, whose positions have changed.
    fn is_shifted(&self, pointer: &str, shifted: &[String]) -> bool {
        shifted.iter().any(|list| {
            pointer
                .strip_prefix(list)
                .is_some_and(|rest| rest.starts_with('/'))
                && self
                    .at(list)
                    .is_some_and(|node| self.stored.hides_part_of(&node))
        })
    }

    fn list_above(&self, pointer: &str) -> Option<String> {
        let (above, _) = pointer.rsplit_once('/')?;
        (self.at(above)?.form == Form::List).then(|| above.to_owned())
    }

    fn at(&self, pointer: &str) -> Option<Node> {
        at(self.stored.document, pointer)
    }
}

/// The stored document with the values that a patch sets at places which it has. Takes the words
/// of what is overwritten out of `readable`.
pub(super) fn applied(
    stored: &Document<'_>,
    patch: &Document<'_>,
    old: View<'_>,
    readable: &mut Words,
) -> String {
    let mut changes: Vec<(Span, Cow<'_, str>)> = Vec::new();
    // The last operation on a place decides.
    let operations: Vec<Node> = patch.fields(&patch.root).collect();
    for operation in operations.iter().rev() {
        let path = patch.field(operation, "path").map(|path| patch.text(&path));
        let Some(node) = path.and_then(|path| at(stored, &path)) else {
            continue;
        };
        let overlaps =
            |(span, _): &(Span, _)| span.start < node.value.end && node.value.start < span.end;
        if !changes.iter().any(overlaps) {
            let value = patch.field(operation, "value");
            changes.push((
                node.value,
                value.map_or("null", |value| patch.raw(value.value)).into(),
            ));
            if !old.is_removed(&node) {
                readable.add(old, &Node { name: None, ..node }, -1);
            }
        }
    }
    changes.sort_by_key(|(span, _)| span.start);
    let mut later = String::new();
    Quoting::Plain.splice(stored.source(), changes, &mut later);
    later
}

fn at(document: &Document<'_>, pointer: &str) -> Option<Node> {
    let mut node = document.root;
    for step in pointer.split('/').skip(1) {
        node = match node.form {
            Form::List => document.fields(&node).nth(step.parse().ok()?)?,
            _ => document.field(&node, &step.replace("~1", "/").replace("~0", "~"))?,
        };
    }
    Some(node)
}
