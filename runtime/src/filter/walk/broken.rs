//! What follows the place where a document is broken or cut off.

use openapi2mcp_contract::{Shape, Treatment};

use super::level::Level;
use super::{Certainty, Place, Reading, Walk, mentions};
use crate::filter::edit::{Change, Edits};
use crate::filter::tree::{Document, Health, Node, Quoting, Syntax};

impl<'a> Walk<'_, 'a> {
    pub(super) fn unread(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) {
        let document = reading.document;
        let rest = document.raw(node.value);
        // A line that is no JSON may follow lines that are.
        let is_after_the_end = document.syntax == Syntax::Json && document.is_outside(node);
        let starts_line = document.source()[..node.whole.start]
            .trim_end_matches(' ')
            .ends_with('\n');
        if is_after_the_end && reading.is_extra {
            return;
        }
        let is_too_deep = matches!(document.health, Health::TooDeepAt(_));
        if is_too_deep
            || (!(is_after_the_end && starts_line) && self.could_hold_hidden(rest, &level.holders))
        {
            return reading.mark(node.value);
        }
        if reading.is_extra {
            return;
        }
        // With its name, which may be what shows a secret.
        let span = match reading.edits.list.last() {
            Some(last) if last.span.end > node.whole.start => node.value,
            _ => node.whole,
        };
        let mut edits = self.nested(document.raw(span), |walk, text| {
            walk.lines(text, level, place)
        });
        let within = self.cut_off(document, node, level, place);
        edits.merge(within.moved(node.value.start - span.start));
        if !edits.is_empty() {
            reading
                .edits
                .push(span, Change::Within(Quoting::Plain, Box::new(edits)));
        }
    }

    /// Reads a string or a tag that lacks only its end.
    fn cut_off(
        &mut self,
        document: &Document<'_>,
        rest: &Node,
        level: &Level<'a>,
        place: Place<'_>,
    ) -> Edits {
        let Some(completed) = document.completed(rest) else {
            return Edits::default();
        };
        let mut edits = self.nested(&completed, |walk, text| {
            let document = Document::read(text, document.syntax);
            let mut reading = Reading::new(&document, Certainty::Possible, place.scrutiny);
            walk.read_apart(&mut reading, level, place)
        });
        for edit in &mut edits.list {
            edit.span.end = edit.span.end.min(rest.value.len());
        }
        edits
    }

    /// Whether the name of a field that a rule or the spec hides could be anywhere in `text`.
    pub(super) fn could_hold_hidden(&self, text: &str, holders: &[&Shape]) -> bool {
        let ruled = self
            .policy
            .ruled_names()
            .filter(|(treatment, _)| *treatment != Treatment::Allow);
        let declared = holders.iter().flat_map(|shape| shape.sensitive_names());
        mentions(text, ruled.map(|(_, name)| name).chain(declared))
    }
}
