//! The filter's way back: puts what it would take from a stored resource into a write of it.
//!
//! [`Filter::restore`] walks the stored document again, [`merge`]s it with the given one, and then
//! filters the outcome to prove that nothing in it could be read that cannot be read now.

mod cut;
mod doubt;
mod fields;
mod items;
mod lines;
mod merge;
mod patch;
mod places;
mod recast;
mod rows;
mod takes;
mod texts;
mod view;

use std::sync::Mutex;

use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::{Policy, Shape, Text};
use serde_json::{Value, json};

pub(crate) use merge::Fill;
pub(crate) use takes::Takes;
pub(crate) use texts::each_plain;

use super::edit::{Change, Edit, Edits};
use super::select::Paths;
use super::tree::{Document, Form, Node, Span, Syntax};
use super::walk::Scrutiny;
use super::{Content, Filter, Known, Reply, document_of};
use crate::error::Error;
use crate::sync::lock;
use doubt::Doubt;
use merge::{Merge, restore_text};
use texts::Words;
use view::View;

/// A write, and how the model came to see what it overwrites.
pub(crate) struct Write<'w> {
    pub body: BodyKind,
    pub takes: Takes<'w>,
    pub fill: Fill,
    /// The paths that every tool which reads the resource keeps. Empty for all.
    pub selected: Vec<&'w str>,
    /// Where those tools cut a result.
    pub max_bytes: usize,
    /// What a later call starts with, as it reads what was written.
    pub known_later: Known,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BodyKind {
    Fields,
    JsonPatch,
    /// The body is the resource's own text, perhaps in base64.
    Text,
}

impl<'a> Filter<'a> {
    /// `given`, with what the model could not see of `current`.
    pub fn restore(
        &self,
        mut current: Reply<'_>,
        given: Value,
        write: Write<'_>,
    ) -> Result<Value, Error> {
        if let Some(envelope) = current.envelope.take() {
            let policy = self.policy.enveloped(envelope);
            return Filter { policy, ..*self }.restore(current, given, write);
        }
        let shapes = self.policy.shapes_of_reply(current.shapes);
        let (text, syntax) = match current.content {
            Content::Json(json) if write.body != BodyKind::Text => {
                return self.restore_fields(&json, &shapes, &given, write);
            }
            Content::Json(json) => (json.into_source().into_owned(), Some(Syntax::Json)),
            Content::Text(text, syntax) => (text, syntax),
            Content::Nothing | Content::Bytes { .. } => return without_marks(given, ""),
        };
        if !given.is_string()
            && let Some(syntax) = syntax
            && let Some(json) = Document::read(&*text, syntax).to_json()
        {
            return self.restore_fields(&json, &shapes, &given, write);
        }
        self.restore_file(&text, syntax, &shapes, given, write)
    }

    /// The same filter, under the rules of the tools that show a resource.
    pub fn of_readers(&self, policy: Policy<'a>) -> Self {
        Self { policy, ..*self }
    }

    /// Whether a member of this name is withheld from replies of these shapes.
    pub fn withholds(&self, name: &str, shapes: &[Text]) -> bool {
        let probe = Document::of_value(&json!({name: "text"}));
        let shapes = self.policy.shapes(shapes.iter().map(|shape| &**shape));
        let edits = self.edits_of(&probe, &shapes);
        matches!(
            edits.list[..],
            [Edit {
                change: Change::Remove,
                ..
            }]
        )
    }

    fn restore_fields(
        &self,
        stored: &Document<'_>,
        shapes: &[&'a Shape],
        given: &Value,
        write: Write<'_>,
    ) -> Result<Value, Error> {
        let edits = self.edits_of(stored, shapes);
        let given = document_of(given)?;
        let (old, new) = (View::new(stored, &edits), View::whole(&given));
        let (place, body, takes, path) = match write.body {
            BodyKind::JsonPatch => (stored.root, given.root, write.takes.clone(), Vec::new()),
            _ => locate(old, new, &write.takes),
        };
        if write.body == BodyKind::Fields {
            cut::check(stored, &edits, &path, new, &body, &write)?;
        }

        let mut readable = Words::of(new, &given.root);
        let selected = Paths::new(write.selected.iter().copied());
        let mut merge = Merge::new(old, new, &mut readable);
        merge.path = path;
        merge.selected = (!write.selected.is_empty()).then_some(&selected);
        match write.body {
            BodyKind::JsonPatch => merge.json_patch(&takes)?,
            _ => merge.node(&place, &body, &takes, write.fill)?,
        }
        let is_changed = !merge.patches.is_empty();
        let merged = Document::read(merge.finish(), Syntax::Json);
        let value = without_marks(serde_json::from_str(merged.source())?, stored.source())?;
        if is_changed && differ_in_id(old, &place, new, &body) {
            return Err(Doubt::OtherResource.into());
        }
        if edits.is_empty() {
            return Ok(value);
        }
        self.remember_marked(stored.source(), &edits);

        // What the API will hold, as far as that can be told from here.
        readable.add(old, &stored.root, 1);
        let later = match write.body {
            BodyKind::JsonPatch => patch::applied(stored, &merged, old, &mut readable),
            _ => {
                let body = given
                    .name(&body)
                    .and_then(|name| merged.field(&merged.root, &name));
                let keeps =
                    |name: &str| write.fill == Fill::Nothing || takes.member(name).is_none();
                overlaid(
                    old,
                    &place,
                    &merged,
                    &body.unwrap_or(merged.root),
                    keeps,
                    &mut readable,
                )
            }
        };
        let later = Document::read(later, Syntax::Json);
        let known = Mutex::new(write.known_later);
        let later_edits = self.with_known(&known).edits_of(&later, shapes);
        let mut hidden = Words::of(View::whole(stored), &stored.root);
        hidden.add(old, &stored.root, -1);
        if Words::of(View::new(&later, &later_edits), &later.root).exceed(&readable, &hidden) {
            return Err(Doubt::Readable.into());
        }
        Ok(value)
    }

    /// The resource is a text, which the body is, or has in a member.
    fn restore_file(
        &self,
        stored: &str,
        syntax: Option<Syntax>,
        shapes: &[&'a Shape],
        mut given: Value,
        write: Write<'_>,
    ) -> Result<Value, Error> {
        let Some(text) = file_in(&mut given) else {
            return without_marks(given, stored);
        };
        let walked = self.walk(stored, |walk| walk.any_text(stored, syntax, shapes));
        let shown = walked.shown.as_deref().unwrap_or(stored);
        cut::check_text(shown, text, write.max_bytes)?;
        let mut readable = Words::default();
        readable.add_text(text, 1);
        let restored = restore_text(
            stored,
            &walked.edits,
            syntax,
            text,
            &write.takes,
            &mut readable,
        )?;
        if restored != *text {
            self.remember_marked(stored, &walked.edits);
            let decoded = super::tree::text_in_base64(&restored).map(|(_, decoded)| decoded);
            let later = decoded.as_deref().unwrap_or(&restored);
            let known = Mutex::new(write.known_later);
            let walked = self
                .with_known(&known)
                .walk(later, |walk| walk.any_text(later, syntax, shapes));
            let (mut hidden, mut read) = (Words::default(), Words::default());
            hidden.add_text(stored, 1);
            hidden.add_text(shown, -1);
            read.add_text(walked.shown.as_deref().unwrap_or(later), 1);
            if read.exceed(&readable, &hidden) {
                return Err(Doubt::Readable.into());
            }
        }
        *text = restored;
        without_marks(given, stored)
    }

    fn edits_of(&self, json: &Document<'_>, shapes: &[&'a Shape]) -> Edits {
        self.walk(json.source(), |walk| {
            walk.document(json, shapes, Scrutiny::Full)
        })
        .edits
    }

    fn with_known<'k>(&'k self, known: &'k Mutex<Known>) -> Filter<'k> {
        let policy = self.policy.clone();
        Filter {
            policy,
            known,
            ..*self
        }
    }

    /// The API may quote what it was sent, without the name that gave it away.
    fn remember_marked(&self, text: &str, edits: &Edits) {
        for edit in &edits.list {
            let raw = &text[edit.span.range()];
            match &edit.change {
                Change::Mark => lock(self.known).add(raw),
                Change::Within(quoting, within) => {
                    self.remember_marked(&quoting.decode(raw), within)
                }
                Change::Remove | Change::Cover(_) => {}
            }
        }
    }
}

/// The stored record and the given one that are the same thing, what the schema takes there, and
/// the path to the stored one. Many APIs wrap it on one side only: `{"data": {...}}`.
fn locate<'t>(
    old: View<'_>,
    new: View<'_>,
    takes: &Takes<'t>,
) -> (Node, Node, Takes<'t>, Vec<String>) {
    let (stored, given) = (old.document.root, new.document.root);
    let shares = |stored: &Node, given: &Node, takes: &Takes<'_>| {
        let mut names = old
            .document
            .fields(stored)
            .filter_map(|field| old.document.name(&field));
        names.any(|name| takes.declares(&name) || new.document.field(given, &name).is_some())
    };
    let mut inner = Vec::new();
    if !shares(&stored, &given, takes) {
        for field in old.fields(&stored) {
            let is_same = shares(&field, &given, takes)
                || (field.form, given.form) == (Form::List, Form::List);
            if let (Some(name), true) = (old.name(&field), is_same) {
                inner.push((field, given, takes.clone(), vec![name.into_owned()]));
            }
        }
        for field in new.fields(&given) {
            if let Some(within) = new.name(&field).and_then(|name| takes.member(&name))
                && shares(&stored, &field, &within)
            {
                inner.push((stored, field, within, Vec::new()));
            }
        }
    }
    match inner.pop() {
        Some(only) if inner.is_empty() => only,
        _ => (stored, given, takes.clone(), Vec::new()),
    }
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
    let (before, after) = (
        Span::new(0, place.value.start),
        Span::new(place.value.end, stored.source().len()),
    );
    [stored.raw(before), &value, stored.raw(after)].concat()
}

/// The body if it is text, or else its member that has a mark, or else its longest.
fn file_in(body: &mut Value) -> Option<&mut String> {
    match body {
        Value::String(text) => Some(text),
        Value::Object(members) => {
            let texts = members.values_mut().filter_map(file_in);
            texts.max_by_key(|text| (stray_mark(text, "").is_some(), text.len()))
        }
        _ => None,
    }
}

/// Refuses a body in which a mark is left.
pub(crate) fn without_marks(body: Value, stored: &str) -> Result<Value, Error> {
    let text = body
        .as_str()
        .map_or_else(|| body.to_string(), str::to_owned);
    match stray_mark(&text, stored) {
        Some(line) => Err(Doubt::Mark(line).into()),
        None => Ok(body),
    }
}

/// A line with the mark, unless the API's own text has that line.
fn stray_mark(text: &str, stored: &str) -> Option<String> {
    let marked_lines = |text| {
        let mut lines = Vec::new();
        each_plain(text, &mut |plain| {
            lines.extend(
                plain
                    .lines()
                    .filter(|line| line.contains(MARK))
                    .map(str::to_owned),
            )
        });
        lines
    };
    let lines = marked_lines(text);
    if lines.is_empty() {
        return None;
    }
    let own = marked_lines(stored);
    lines.into_iter().find(|line| !own.contains(line))
}
