//! The way back for a resource that has fields.

use std::sync::Mutex;

use openapi2mcp_contract::Shape;
use serde_json::Value;

use super::cut::{self, CutReply};
use super::locate::{Located, locate, locate_target};
use super::merge::Merge;
use super::texts::Words;
use super::view::View;
use super::{BodyKind, Doubt, Fill, Write, patch, without_marks};
use crate::error::Error;
use crate::filter::edit::Edits;
use crate::filter::select::Paths;
use crate::filter::tree::{Document, Form, Node, Span, Syntax};
use crate::filter::{Filter, document_of};

/// A body with the hidden values in it.
struct Restored {
    body: Document<'static>,
    /// What the API will hold, as far as that can be told from here.
    later: String,
}

impl<'a> Filter<'a> {
    pub(super) fn restore_fields(
        &self,
        stored: &Document<'_>,
        shapes: &[&'a Shape],
        given: &Value,
        write: Write<'_>,
    ) -> Result<Value, Error> {
        let edits = self.edits_of(stored, shapes);
        let given = document_of(given)?;
        let (old, new) = (View::new(stored, &edits), View::whole(&given));
        let mut readable = Words::of(new, &given.root);
        readable.add(old, &stored.root, 1);
        let Restored { body, later } = match write.body {
            BodyKind::JsonPatch => restore_patch(old, &edits, new, &write, &mut readable)?,
            _ => restore_record(old, &edits, new, &write, &mut readable)?,
        };
        let body = without_marks(serde_json::from_str(body.source())?, stored.source())?;
        if edits.is_empty() {
            return Ok(body);
        }
        self.remember_marked(stored.source(), &edits);

        let later = Document::read(later, Syntax::Json);
        let known = Mutex::new(write.known_later);
        let later_edits = self.with_known(&known).edits_of(&later, shapes);
        let mut hidden = Words::of(View::whole(stored), &stored.root);
        hidden.add(old, &stored.root, -1);
        if Words::of(View::new(&later, &later_edits), &later.root).exceed(&readable, &hidden) {
            return Err(Doubt::Readable.into());
        }
        Ok(body)
    }
}

fn restore_record(
    old: View<'_>,
    edits: &Edits,
    new: View<'_>,
    write: &Write<'_>,
    readable: &mut Words,
) -> Result<Restored, Doubt> {
    let is_needed = !edits.is_empty() || write.fill == Fill::All;
    let Located {
        stored,
        path,
        given,
        takes,
    } = locate(old, new, &write.takes, is_needed)?;
    if let Some(reply) = CutReply::of(old.document, edits, write.max_bytes) {
        reply.check(&path, new, &given, write.fill)?;
    }
    if write.is_first_page {
        cut::check_page(old, &stored, new, &given)?;
    }
    let selected = Paths::new(write.selected.iter().copied());
    let mut merge = Merge::new(old, new, readable);
    merge.path = path;
    merge.selected = (!write.selected.is_empty()).then_some(&selected);
    merge.node(&stored, &given, &takes, write.fill)?;
    if !merge.patches.is_empty() && differ_in_id(old, &stored, new, &given) {
        return Err(Doubt::OtherResource);
    }
    let body = Document::read(merge.finish(), Syntax::Json);
    let own = new
        .name(&given)
        .and_then(|name| body.field(&body.root, &name));
    let keeps = |name: &str| write.fill == Fill::Nothing || takes.member(name).is_none();
    let later = overlaid(
        old,
        &stored,
        &body,
        &own.unwrap_or(body.root),
        keeps,
        readable,
    );
    Ok(Restored { body, later })
}

fn restore_patch(
    old: View<'_>,
    edits: &Edits,
    new: View<'_>,
    write: &Write<'_>,
    readable: &mut Words,
) -> Result<Restored, Doubt> {
    let operations = patch::operations(new.document);
    let firsts: Vec<String> = operations
        .iter()
        .flat_map(patch::Operation::first_steps)
        .cloned()
        .collect();
    let (path, target) = locate_target(old, &firsts)?;
    if let Some(reply) = CutReply::of(old.document, edits, write.max_bytes) {
        for operation in &operations {
            if let Some(value) = &operation.value {
                reply.check(
                    &[&path[..], &operation.path].concat(),
                    new,
                    value,
                    Fill::Hidden,
                )?;
            }
        }
    }
    let mut merge = Merge::new(old, new, readable);
    merge.json_patch(&target, &write.takes)?;
    let body = Document::read(merge.finish(), Syntax::Json);
    let mut later = String::new();
    if !edits.is_empty() {
        let value = patch::applied(old.document.value(&target), &body);
        later = replaced(old.document, &target, &value.to_string());
    }
    Ok(Restored { body, later })
}

fn differ_in_id(old: View<'_>, stored: &Node, new: View<'_>, given: &Node) -> bool {
    let ids = (
        old.document.field(stored, "id"),
        new.document.field(given, "id"),
    );
    matches!(ids, (Some(own), Some(other)) if other.form != Form::Null && old.text(&own) != new.text(&other))
}

/// The stored document with `body` at `place`, and the members there that a write `keeps`. Takes
/// the words of what is overwritten out of `readable`.
fn overlaid(
    old: View<'_>,
    place: &Node,
    merged: &Document<'_>,
    body: &Node,
    keeps: impl Fn(&str) -> bool,
    readable: &mut Words,
) -> String {
    let stored = old.document;
    let mut value = merged.raw(body.value).to_owned();
    for field in stored.fields(place) {
        let is_kept = body.form == Form::Record
            && stored
                .name(&field)
                .is_some_and(|name| keeps(&name) && merged.field(body, &name).is_none());
        if is_kept {
            value.pop();
            value.extend([
                if value.len() > 1 { "," } else { "" },
                stored.raw(field.whole),
                "}",
            ]);
        } else if !old.is_removed(&field) {
            readable.add(old, &field, -1);
        }
    }
    replaced(stored, place, &value)
}

fn replaced(stored: &Document<'_>, place: &Node, value: &str) -> String {
    let (before, after) = (
        Span::new(0, place.value.start),
        Span::new(place.value.end, stored.source().len()),
    );
    [stored.raw(before), value, stored.raw(after)].concat()
}
