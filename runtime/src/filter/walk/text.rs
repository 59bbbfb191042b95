//! Text: a document of its own, or else something to search.

use std::borrow::Cow;

use memchr::memmem;
use openapi2mcp_contract::sensitive;

use super::level::Level;
use super::{Certainty, Place, Reading, Scrutiny, Walk, mentions};
use crate::filter::edit::{Change, Edit, Edits};
use crate::filter::tree::{
    Document, Form, Health, Node, Quoting, Span, Syntax, sniff, text_in_base64,
};

/// A document inside a string counts as this many levels.
const LEVELS_OF_A_DOCUMENT: usize = 24;

impl<'a> Walk<'_, 'a> {
    #[inline]
    pub(super) fn scalar(
        &mut self,
        reading: &mut Reading<'_>,
        node: &Node,
        quoting: Quoting,
        level: &mut Level<'a>,
        mut place: Place<'_>,
    ) {
        let document = reading.document;
        let text = quoting.decode(document.raw(node.inner));
        if matches!(
            (&text, quoting),
            (
                Cow::Owned(_),
                Quoting::Doubled(_) | Quoting::Percent | Quoting::Event
            )
        ) {
            self.has_opaque_text = true;
        }
        if sensitive::is_page_token(place.name(), &text) {
            place.scrutiny = Scrutiny::Known;
        }
        let is_searched_whole = reading.is_extra || document.syntax == Syntax::Yaml;
        if is_searched_whole && place.scrutiny != reading.scrutiny && !reading.is_extra {
            reading.allowed.push(node.whole);
        }
        let edits = if reading.is_extra {
            // Several readings that each went into every string would multiply the work.
            let is_document = sniff(&text).is_some()
                || text_in_base64(&text).is_some()
                || (document.syntax == Syntax::Json && may_have_fields(&text));
            if is_document && self.could_hold_hidden(&text, &[]) {
                return reading.mark_value(node);
            }
            Edits::default()
        } else if is_searched_whole && quoting == Quoting::Plain {
            reading.has_loose_documents |= text.contains("{\"") || text.contains("</");
            self.as_document(&text, level, place).unwrap_or_default()
        } else {
            self.text(&text, level, place)
        };
        if !edits.is_empty() {
            reading
                .edits
                .push(node.inner, Change::Within(quoting, Box::new(edits)));
        } else if let Some(lines) = document.lines_in(node) {
            let certainty = std::mem::replace(&mut reading.certainty, Certainty::Prose);
            self.fields(reading, &lines, level, place, None);
            reading.certainty = certainty;
        }
    }

    #[inline]
    pub(super) fn text(&mut self, text: &str, level: &mut Level<'a>, place: Place<'_>) -> Edits {
        match self.as_document(text, level, place) {
            Some(edits) => edits,
            None => self.lines(text, level, place),
        }
    }

    /// `None` if the text is no document that starts in a telling way.
    #[inline]
    fn as_document(
        &mut self,
        text: &str,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> Option<Edits> {
        match place.scrutiny {
            Scrutiny::Known => return None,
            Scrutiny::Rules if self.policy.ruled_names().next().is_none() => return None,
            _ => {}
        }
        let Some(syntax) = sniff(text) else {
            return self.as_base64(text, level, place);
        };
        Some(self.nested(text, |walk, text| {
            let document = Document::read(text, syntax);
            let certainty = match (syntax, document.health) {
                (Syntax::Json | Syntax::Xml | Syntax::Csv | Syntax::Form, Health::Sound) => {
                    Certainty::Likely
                }
                _ => Certainty::Possible,
            };
            walk.read_apart(
                &mut Reading::new(&document, certainty, place.scrutiny),
                level,
                place,
            )
        }))
    }

    #[inline]
    fn as_base64(&mut self, text: &str, level: &mut Level<'a>, place: Place<'_>) -> Option<Edits> {
        let (span, decoded) = text_in_base64(text)?;
        self.has_opaque_text = true;
        let mut edits = Edits::default();
        if self.own.is_in(text.as_bytes()) {
            edits.push(span, Change::Mark);
            return Some(edits);
        }
        let within = self.nested(&decoded, |walk, text| walk.text(text, level, place));
        // It may still be a token that happens to be base64 of text.
        if within.is_empty() {
            return None;
        }
        edits.push(span, Change::Within(Quoting::Base64, Box::new(within)));
        Some(edits)
    }

    /// Text that is no document, unless it is YAML.
    #[inline]
    pub(super) fn lines(&mut self, text: &str, level: &mut Level<'a>, place: Place<'_>) -> Edits {
        let is_ruled =
            place.scrutiny != Scrutiny::Known && self.policy.ruled_names().next().is_some();
        let has_lines = place.scrutiny == Scrutiny::Full
            && text.len() > 8
            && memchr::memchr(b'\n', text.as_bytes()).is_some();
        let is_declared = place.scrutiny == Scrutiny::Full && !level.holders.is_empty();
        if !(is_ruled || has_lines || is_declared) || !may_have_fields(text) {
            return self.search(text, place.scrutiny, &[]);
        }
        let document = Document::read(text, Syntax::Yaml);
        let certainty = match document.health {
            Health::Sound => Certainty::Possible,
            _ if is_declared || text.contains("kind: ") => Certainty::Prose,
            _ if is_ruled && self.mentions_a_rule(text) => Certainty::Prose,
            _ => return self.search(text, place.scrutiny, &[]),
        };
        self.nested(text, |walk, _| {
            let mut reading = Reading::new(&document, certainty, place.scrutiny);
            walk.read_apart(&mut reading, level, place)
        })
    }

    pub(super) fn mentions_a_rule(&self, text: &str) -> bool {
        mentions(text, self.policy.ruled_names().map(|(_, name)| name))
    }

    /// Applies the curation's rules to JSON and markup in the middle of other text.
    pub(super) fn documents_in(
        &mut self,
        text: &str,
        level: &mut Level<'a>,
        place: Place<'_>,
    ) -> Vec<Edit> {
        let mut edits = Vec::new();
        if text.contains("</") {
            edits = self
                .read_extra(&Document::read(text, Syntax::Xml), level, place)
                .list;
        }
        let mut at = 0;
        while let Some(length) = text[at..].find('{') {
            let start = at + length;
            at = start + 1;
            if !text[at..].trim_ascii_start().starts_with('"') {
                continue;
            }
            let document = Document::read(&text[start..], Syntax::Json);
            edits.extend(self.read_extra(&document, level, place).moved(start));
            // One that is broken inside has had all the rest judged.
            match document.fields(&document.root).last() {
                Some(rest) if rest.form == Form::Unread && document.is_lines() => {
                    at = start + rest.whole.start
                }
                _ => break,
            }
        }
        edits
    }

    fn read_extra(
        &mut self,
        document: &Document<'_>,
        level: &Level<'a>,
        place: Place<'_>,
    ) -> Edits {
        let mut reading = Reading::new(document, Certainty::Prose, Scrutiny::Rules);
        reading.is_extra = true;
        self.read_apart(&mut reading, level, place)
    }

    /// Reads a document inside another, whose verdicts it does not share.
    pub(super) fn read_apart(
        &mut self,
        reading: &mut Reading<'_>,
        level: &Level<'a>,
        mut place: Place<'_>,
    ) -> Edits {
        let mut own = Level::new(level.holders.clone());
        place.columns = None;
        self.read(reading, &mut own, place);
        self.forget(&mut own);
        std::mem::take(&mut reading.edits)
    }

    /// Goes into text that is inside other text. Past the limits, it is withheld.
    pub(super) fn nested(
        &mut self,
        text: &str,
        walk: impl FnOnce(&mut Self, &str) -> Edits,
    ) -> Edits {
        let size = text.len() / 2;
        if size > self.room || !self.descend(LEVELS_OF_A_DOCUMENT) {
            let mut edits = Edits::default();
            edits.push(Span::new(0, text.len()), Change::Mark);
            return edits;
        }
        self.room -= size;
        let edits = walk(self, text);
        self.room += size;
        self.depth -= LEVELS_OF_A_DOCUMENT;
        edits
    }

    /// Marks known values, and with full scrutiny whatever looks like a secret and is not allowed.
    #[inline]
    pub(super) fn search(&mut self, text: &str, scrutiny: Scrutiny, allowed: &[Span]) -> Edits {
        if scrutiny == Scrutiny::Full {
            sensitive::secrets_in(text, &mut self.found);
            if !allowed.is_empty() {
                self.found
                    .retain(|found| !is_within(allowed, found.clone().into()));
            }
        }
        if !self.own.is_empty() {
            self.own.find(text, &mut self.found);
        }
        if self.erases_known {
            self.known.find(text, &mut self.found);
        }
        let mut edits = Edits::default();
        if !self.found.is_empty() {
            edits.merge(self.found.drain(..).map(Edit::mark));
        }
        edits
    }
}

fn may_have_fields(text: &str) -> bool {
    let bytes = text.as_bytes();
    let parts_a_name = |colon: usize| {
        bytes.get(colon + 1).is_some_and(u8::is_ascii_whitespace)
            || bytes[..colon].ends_with(b"\"")
            || bytes[..colon].ends_with(b"'")
    };
    memchr::memchr_iter(b':', bytes).any(parts_a_name) || memmem::find(bytes, b"</").is_some()
}

fn is_within(spans: &[Span], inner: Span) -> bool {
    let after = spans.partition_point(|span| span.start <= inner.start);
    after > 0 && spans[after - 1].contains(inner)
}
