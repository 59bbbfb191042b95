//! The filter's way back: puts what it would take from a stored resource into a write of it.
//!
//! [`Filter::restore`] walks the stored document again, [`merge`]s it with the given one, and then
//! filters the outcome to prove that nothing in it could be read that cannot be read now.

mod cut;
mod doubt;
mod fields;
mod file;
mod items;
mod lines;
mod locate;
mod merge;
mod patch;
mod places;
mod recast;
mod record;
mod rows;
mod takes;
mod texts;
mod view;

use std::sync::Mutex;

use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::{Policy, Shape, Text};
use serde_json::{Map, Value};

pub(crate) use merge::Fill;
pub(crate) use takes::Takes;
pub(crate) use texts::each_plain;

use super::edit::{Change, Edits};
use super::tree::{Document, Syntax};
use super::walk::Scrutiny;
use super::{Content, Filter, Known, Reply};
use crate::error::Error;
use crate::sync::lock;
use doubt::Doubt;

/// A write, and how the model came to see what it overwrites.
pub(crate) struct Write<'w> {
    pub body: BodyKind,
    pub takes: Takes<'w>,
    pub fill: Fill,
    /// The paths that every tool which reads the resource keeps. Empty for all.
    pub selected: Vec<&'w str>,
    /// Where those tools cut a result.
    pub max_bytes: usize,
    /// The read gave only the first page of a list.
    pub is_first_page: bool,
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
            Content::Bytes { .. } if write.fill == Fill::All => return Err(Doubt::Unmatched.into()),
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

    /// Whether a member of this name is withheld from a record of these shapes that has `others`.
    pub fn withholds(&self, name: &str, others: &Map<String, Value>, shapes: &[Text]) -> bool {
        let mut probe = others.clone();
        probe.retain(|_, value| !value.is_object() && !value.is_array());
        probe.insert(name.to_owned(), "text".into());
        let probe = Document::of_value(&probe.into());
        let shapes = self.policy.shapes(shapes.iter().map(|shape| &**shape));
        let edits = self.edits_of(&probe, &shapes);
        let member = probe.field(&probe.root, name);
        member.is_some_and(|member| view::View::new(&probe, &edits).is_removed(&member))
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
