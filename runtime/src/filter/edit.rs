//! What the walk took from a text, and from where.

use std::borrow::Cow;

use openapi2mcp_contract::naming::MARK;

use super::tree::{Quoting, Span};

/// The changes to one text, in order. None overlaps another.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    pub list: Vec<Edit>,
}

#[derive(Debug)]
pub(crate) struct Edit {
    pub span: Span,
    pub change: Change,
}

#[derive(Debug)]
pub(crate) enum Change {
    /// A field goes, with what parts it from its neighbour.
    Remove,
    Mark,
    /// The mark with something around it: quotes, or the end of a masked value.
    Cover(Box<str>),
    /// The span is quoted text, and what it says is changed.
    Within(Quoting, Box<Edits>),
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether something is gone with no mark in its place.
    pub fn has_removals(&self) -> bool {
        self.list.iter().any(Edit::has_removals)
    }

    pub fn push(&mut self, span: Span, change: Change) {
        self.list.push(Edit { span, change });
    }

    /// The text as it may be shown, or `None` if that is as it is.
    pub fn applied(&self, text: &str) -> Option<String> {
        (!self.is_empty()).then(|| self.apply(text))
    }

    pub fn apply(&self, text: &str) -> String {
        let mut shown = String::with_capacity(text.len());
        self.apply_within(Quoting::Plain, text, &mut shown);
        shown
    }

    fn apply_within(&self, quoting: Quoting, raw: &str, out: &mut String) {
        // Only a change within a change needs to know what the text says.
        let is_nested = self
            .list
            .iter()
            .any(|edit| matches!(edit.change, Change::Within(..)));
        let text = if is_nested {
            quoting.decode(raw)
        } else {
            "".into()
        };
        let parts = self
            .list
            .iter()
            .map(|edit| (edit.span, edit.replacement(&text)));
        quoting.splice(raw, parts, out);
    }

    /// The changes to a part of a text, as changes to the whole.
    pub fn moved(self, start: usize) -> impl Iterator<Item = Edit> {
        self.list.into_iter().map(move |edit| Edit {
            span: Span::new(start + edit.span.start, start + edit.span.end),
            ..edit
        })
    }

    /// Adds changes that were found another way. Where two overlap, both stretches are withheld,
    /// unless one lies within the other.
    pub fn merge(&mut self, others: impl IntoIterator<Item = Edit>) {
        let before = self.list.len();
        self.list.extend(others);
        if self.list.len() == before {
            return;
        }
        self.list
            .sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
        self.list.dedup_by(|later, earlier| {
            if later.span.start >= earlier.span.end {
                return false;
            }
            let is_covered = match (&earlier.change, &later.change) {
                // That text was walked by itself, but not as the value of a name.
                (Change::Within(..), Change::Mark) if earlier.span == later.span => false,
                _ => earlier.span.contains(later.span),
            };
            if !is_covered {
                earlier.span.end = earlier.span.end.max(later.span.end);
                earlier.change = Change::Mark;
            }
            true
        });
    }
}

impl Edit {
    pub fn mark(span: impl Into<Span>) -> Self {
        Self {
            span: span.into(),
            change: Change::Mark,
        }
    }

    pub fn has_removals(&self) -> bool {
        match &self.change {
            Change::Remove => true,
            Change::Within(_, edits) => edits.has_removals(),
            Change::Mark | Change::Cover(_) => false,
        }
    }

    /// What is shown in place of this edit's part of `text`.
    pub fn replacement(&self, text: &str) -> Cow<'_, str> {
        match &self.change {
            Change::Remove => "".into(),
            Change::Mark => MARK.into(),
            Change::Cover(cover) => Cow::Borrowed(cover),
            Change::Within(quoting, edits) => {
                let mut shown = String::with_capacity(self.span.len());
                edits.apply_within(*quoting, &text[self.span.range()], &mut shown);
                shown.into()
            }
        }
    }
}
