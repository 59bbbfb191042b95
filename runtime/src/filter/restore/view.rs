//! A document as the model sees it: its tree, less what the walk took.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use openapi2mcp_contract::naming::MARK;

use crate::filter::edit::{Change, Edit, Edits};
use crate::filter::tree::{Document, Form, Node, Quoting, Span, Syntax};

#[derive(Clone, Copy)]
pub(super) struct View<'v> {
    pub document: &'v Document<'v>,
    edits: &'v [Edit],
}

impl<'v> View<'v> {
    pub fn new(document: &'v Document<'v>, edits: &'v Edits) -> Self {
        let edits = &edits.list;
        Self { document, edits }
    }

    /// Of a document that the model wrote.
    pub fn whole(document: &'v Document<'v>) -> Self {
        let edits = &[];
        Self { document, edits }
    }

    /// The edits that touch a span.
    fn edits_in(self, span: Span) -> &'v [Edit] {
        let first = self
            .edits
            .partition_point(|edit| edit.span.end <= span.start);
        let rest = &self.edits[first..];
        &rest[..rest.partition_point(|edit| edit.span.start < span.end)]
    }

    pub fn hides_part_of(self, node: &Node) -> bool {
        !self.edits_in(node.whole).is_empty() || self.is_covered(node)
    }

    pub fn is_removed(self, node: &Node) -> bool {
        let around = Span::new(node.whole.start, node.whole.end + 1);
        let removes =
            |edit: &Edit| matches!(edit.change, Change::Remove) && edit.span.contains(node.whole);
        self.edits_in(around).iter().any(removes)
    }

    /// The mark, or the mask, that stands for all of a value.
    fn cover(self, node: &Node) -> Option<&'v str> {
        // An empty string has no bytes for an edit to overlap.
        let first = self
            .edits
            .partition_point(|edit| edit.span.start < node.value.start);
        let edit = self.edits.get(first)?;
        let all = if node.has_fields() {
            node.value
        } else {
            node.inner
        };
        if !edit.span.contains(all) || !node.value.contains(edit.span) {
            return None;
        }
        match &edit.change {
            Change::Mark => Some(MARK),
            Change::Cover(cover) => Some(cover.trim_matches('"')),
            Change::Remove | Change::Within(..) => None,
        }
    }

    fn is_covered(self, node: &Node) -> bool {
        // An element's only field fills all of its content.
        !(self.document.is_markup() && node.has_fields()) && self.cover(node).is_some()
    }

    /// Whether the model sees fields there, and no single value.
    pub fn has_fields(self, node: &Node) -> bool {
        node.has_fields() && !self.is_covered(node)
    }

    pub fn fields(self, node: &Node) -> impl Iterator<Item = Node> + use<'v> {
        let fields = self.document.fields(node);
        fields.filter(move |field| !self.is_removed(field))
    }

    pub fn name(self, node: &Node) -> Option<Cow<'v, str>> {
        let span = node.name?;
        match self.edits_in(span) {
            [] => self.document.name(node),
            _ => Some(self.shown(span, self.document.name_quoting()).into()),
        }
    }

    /// What a value with no fields says.
    pub fn text(self, node: &Node) -> Cow<'v, str> {
        let quoting = match node.form {
            Form::Text(quoting) => quoting,
            _ => Quoting::Plain,
        };
        if let Some(cover) = self.cover(node) {
            return quoting.decode(cover);
        }
        match self.edits_in(node.inner) {
            [] => self.document.text(node),
            _ => self.shown(node.inner, quoting).into(),
        }
    }

    fn shown(self, span: Span, quoting: Quoting) -> String {
        let source = self.document.source();
        let (mut raw, mut at) = (String::new(), span.start);
        for edit in self.edits_in(span) {
            raw += &source[at..edit.span.start.max(at)];
            raw += &edit.replacement(source);
            at = edit.span.end.min(span.end);
        }
        raw += &source[at..span.end];
        quoting.decode(&raw).into_owned()
    }

    /// What was taken from inside a string.
    pub fn edits_within(self, node: &Node) -> Option<&'v Edits> {
        match self.edits_in(node.inner) {
            [
                Edit {
                    span,
                    change: Change::Within(_, edits),
                },
            ] if *span == node.inner => Some(edits),
            _ => None,
        }
    }

    /// Whether leaving it out cannot be a choice of the model: it is a value with something hidden
    /// in it, or it holds only hidden values.
    pub fn is_unseen(self, node: &Node) -> bool {
        if !self.hides_part_of(node) {
            return false;
        }
        !self.has_fields(node) || self.shows_nothing(node)
    }

    fn shows_nothing(self, node: &Node) -> bool {
        if !self.has_fields(node) {
            return self.is_covered(node);
        }
        self.fields(node).all(|field| self.shows_nothing(&field))
    }

    /// The same for values that look alike, however they are spelt and their members ordered.
    pub fn look(self, node: &Node) -> u64 {
        let hasher = FixedState::default();
        if !self.has_fields(node) {
            return hasher.hash_one(self.text(node));
        }
        let mut look = hasher.hash_one("");
        for field in self.fields(node) {
            look = match self.name(&field) {
                Some(name) => look.wrapping_add(hasher.hash_one((name, self.look(&field)))),
                None => hasher.hash_one((look, self.look(&field))),
            };
        }
        look
    }

    /// Visits each name and each value with no fields.
    pub fn each_text(self, node: &Node, visit: &mut dyn FnMut(&str)) {
        if let Some(name) = self.name(node) {
            visit(&name);
        }
        if !self.has_fields(node) {
            return visit(&self.text(node));
        }
        for field in self.fields(node) {
            self.each_text(&field, visit);
        }
    }

    pub fn is_json(self) -> bool {
        self.document.syntax == Syntax::Json
    }
}
