//! Takes a value out of a document, in the way that its format allows.

use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive;

use super::level::{Action, Member};
use super::{Reading, Scrutiny, Walk};
use crate::filter::edit::Change;
use crate::filter::tree::{Document, Form, Health, Node, Span, Syntax};

/// Removes fields with the commas that they leave over.
#[derive(Default)]
pub(super) struct Cutter {
    /// Where the field before ends, once one was kept.
    after: Option<usize>,
    /// The last edit removed a first field, and takes the comma after it.
    is_open: bool,
}

impl Cutter {
    #[inline]
    pub fn reach(&mut self, reading: &mut Reading<'_>, node: &Node) {
        if std::mem::take(&mut self.is_open)
            && let Some(last) = reading.edits.list.last_mut()
        {
            last.span.end = node.whole.start;
        }
    }

    #[inline]
    pub fn keep(&mut self, node: &Node) {
        self.after = Some(node.whole.end);
    }

    pub fn remove(&mut self, reading: &mut Reading<'_>, node: &Node) {
        let mut span = node.whole;
        match &mut self.after {
            _ if reading.document.is_markup() => {}
            Some(after) => span.start = std::mem::replace(after, span.end),
            None => self.is_open = true,
        }
        reading.edits.push(span, Change::Remove);
    }
}

impl Reading<'_> {
    /// Elsewhere the mark takes a value's place, so that a line or a row keeps its shape.
    pub fn may_remove(&self, member: &Member) -> bool {
        let is_field = member.slot.is_some() && member.column.is_none();
        is_field && self.removes() && self.document.syntax != Syntax::Csv
    }

    pub fn removes(&self) -> bool {
        let has_strict_syntax = matches!(
            self.document.syntax,
            Syntax::Json | Syntax::Xml | Syntax::Csv
        );
        has_strict_syntax && self.document.health == Health::Sound && !self.is_extra
    }

    pub fn mark_value(&mut self, node: &Node) {
        match node.form {
            Form::Record | Form::List if self.document.is_markup() => self.mark(node.whole),
            _ => self.cover(node, MARK),
        }
    }

    fn cover(&mut self, node: &Node, text: &str) {
        let (mut span, mut cover) = (node.value, String::new());
        match (self.document.syntax, node.form) {
            (Syntax::Yaml, _) => {
                let is_parted =
                    self.document.source()[..span.start].ends_with([' ', '\t', '\n', '[']);
                cover.extend([
                    if is_parted || span.start == 0 {
                        ""
                    } else {
                        " "
                    },
                    text,
                ]);
            }
            (_, Form::Text(quoting)) => {
                span = node.inner;
                quoting.encode(text, &mut cover);
            }
            (Syntax::Json, form) if form != Form::Unread => {
                cover = serde_json::Value::from(text).to_string();
            }
            _ => cover += text,
        }
        match &*cover {
            MARK => self.mark(span),
            _ => self.edits.push(span, Change::Cover(cover.into())),
        }
    }
}

impl Walk<'_, '_> {
    /// Puts the mark in a value's place.
    pub(super) fn hide(&mut self, reading: &mut Reading<'_>, node: &Node, action: Action) {
        let document = reading.document;
        let is_masked_list = node.form == Form::List && action == Action::Mask;
        if node.has_fields() && (document.is_markup() || is_masked_list) && self.descend(1) {
            for field in document.fields(node) {
                // A cell's attributes say only how it looks.
                if !(document.is_cell(node) && document.is_attribute(&field)) {
                    self.hide(reading, &field, action);
                }
            }
            self.depth -= 1;
            return;
        }
        // An element with no content may still have attributes.
        let is_empty = node.inner.is_empty() && !(document.is_markup() && node.has_fields());
        if node.form == Form::Null || (is_empty && document.syntax != Syntax::Json) {
            return;
        }
        if node.has_fields() || action == Action::Withhold || node.form == Form::Unread {
            return reading.mark_value(node);
        }
        let text = document.text(node);
        let masked = self.masked(text.trim());
        // A task's `output` may pass on what is masked already.
        if masked != text {
            reading.cover(node, &masked);
        }
    }

    /// The mark, with the last four characters of a value that has eight or more.
    fn masked(&mut self, value: &str) -> String {
        let mut found = Vec::new();
        self.own.find(value, &mut found);
        let hidden = value.chars().count().saturating_sub(4);
        if hidden < 4 || !found.is_empty() || value.ends_with(MARK) {
            return MARK.to_owned();
        }
        MARK.chars().chain(value.chars().skip(hidden)).collect()
    }

    /// Notes the values in a field that is hidden, which must not come back elsewhere.
    pub(super) fn remember(&mut self, document: &Document<'_>, node: &Node, is_complaint: bool) {
        if node.has_fields() {
            if !self.descend(1) {
                return;
            }
            for field in document.fields(node) {
                if !document
                    .name(&field)
                    .is_some_and(|name| sensitive::is_pair_name(&name) && name != "key")
                {
                    self.remember(document, &field, is_complaint);
                }
            }
            self.depth -= 1;
            return;
        }
        let text = document.text(node);
        // Under `errors`, a field holds a complaint that others may share.
        if is_complaint && text.contains(' ') {
            return;
        }
        self.known.add(text.trim());
        if document.syntax == Syntax::Yaml && text.contains('\n') {
            text.lines().for_each(|line| self.known.add(line.trim()));
        }
    }

    #[inline]
    pub(super) fn number(&mut self, reading: &mut Reading<'_>, node: &Node) {
        if self.own.is_empty() && !self.erases_known {
            return;
        }
        let digits = reading.document.raw(node.value);
        let whole = Span::new(0, digits.len());
        let found = self.search(digits, Scrutiny::Known, &[]);
        if found.list.iter().any(|edit| edit.span == whole) {
            reading.mark_value(node);
        }
    }
}
