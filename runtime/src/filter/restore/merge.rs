//! Writes what was hidden in a stored document or text into the one that the model gave.

use openapi2mcp_contract::naming::MARK;

use super::takes::Takes;
use super::texts::Words;
use super::view::View;
use super::{Doubt, lines};
use crate::filter::edit::{Change, Edit, Edits};
use crate::filter::select::Paths;
use crate::filter::tree::{
    Document, Form, Health, Node, Quoting, Span, Syntax, sniff, text_in_base64,
};

/// One document's merge. [`fields`](super::fields) and [`rows`](super::rows) do part of its work.
pub(super) struct Merge<'m> {
    pub stored: View<'m>,
    pub given: View<'m>,
    /// The paths that the model was shown, where a curation selects some.
    pub selected: Option<&'m Paths<'m>>,
    /// The words that may be read afterwards. Those of values that go back are added as shown.
    pub readable: &'m mut Words,
    /// The names that lead to the place at hand.
    pub path: Vec<String>,
    /// Changes to the given text.
    pub patches: Vec<(Span, String)>,
}

/// Which members go back when the model leaves them out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    /// None at this level, as at the top of a PATCH.
    Nothing,
    /// Those that the model could not see or give.
    Hidden,
    All,
}

impl<'m> Merge<'m> {
    pub fn new(stored: View<'m>, given: View<'m>, readable: &'m mut Words) -> Self {
        Self {
            stored,
            given,
            selected: None,
            readable,
            path: Vec::new(),
            patches: Vec::new(),
        }
    }

    /// The given text with the changes made.
    pub fn finish(mut self) -> String {
        self.patches.sort_by_key(|(span, _)| (span.start, span.end));
        let patches = self
            .patches
            .into_iter()
            .map(|(span, text)| (span, text.into()));
        let mut out = String::new();
        Quoting::Plain.splice(self.given.document.source(), patches, &mut out);
        out
    }

    pub fn node(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
        fill: Fill,
    ) -> Result<(), Doubt> {
        if fill == Fill::All && !given.has_fields() && self.given.text(given) == MARK {
            self.readable.add(self.stored, stored, 1);
            self.put_value(stored, given);
            return Ok(());
        }
        if !self.stored.has_fields(stored) {
            return self.value(stored, given, takes);
        }
        // An element that was emptied reads as text.
        let is_emptied = self.given.document.is_markup() && given.inner.is_empty();
        if stored.form == given.form || is_emptied {
            return self.fields(stored, given, takes, fill);
        }
        if (stored.form, given.form) == (Form::Record, Form::List) && self.stored.is_json() {
            return self.record_as_list(stored, given, takes);
        }
        self.fields_as_text(stored, given, takes)
    }

    fn value(&mut self, stored: &Node, given: &Node, takes: &Takes<'_>) -> Result<(), Doubt> {
        if given.has_fields() && self.given.is_json() {
            return self.text_as_fields(stored, given, takes);
        }
        let Form::Text(quoting) = given.form else {
            return Ok(());
        };
        if !self.stored.hides_part_of(stored) {
            return Ok(());
        }
        let (shown, text) = (self.stored.text(stored), self.given.text(given));
        if text == shown || text == MARK {
            self.readable.add_text(&text, -1);
            self.readable.add_text(&shown, 1);
            self.put_value(stored, given);
            return Ok(());
        }
        let Some(edits) = self.stored.edits_within(stored) else {
            return Ok(());
        };
        let whole = self.stored.document.text(stored);
        let restored = restore_text(&whole, edits, sniff(&whole), &text, takes, self.readable)
            .map_err(|doubt| doubt.within(&self.path))?;
        if restored != text {
            let mut raw = String::new();
            quoting.encode(&restored, &mut raw);
            self.patches.push((given.inner, raw));
        }
        Ok(())
    }

    pub fn put_value(&mut self, stored: &Node, given: &Node) {
        let raw = self.stored.document.raw(stored.value);
        self.patches.push((given.value, raw.to_owned()));
    }

    pub fn place(&self) -> String {
        self.path.join(".")
    }
}

/// `given`, with what `edits` took from `stored`. A mark that has no place to go back to stays.
pub(super) fn restore_text(
    stored: &str,
    edits: &Edits,
    syntax: Option<Syntax>,
    given: &str,
    takes: &Takes<'_>,
    readable: &mut Words,
) -> Result<String, Doubt> {
    if edits.is_empty() {
        return Ok(given.to_owned());
    }
    if edits.apply(stored) == given {
        return Ok(stored.to_owned());
    }
    // A file may be read as text and saved as base64, or the other way round.
    let (mut stored, mut edits, mut syntax, mut manner) = (stored, edits, syntax, None);
    let decoded;
    if let [
        Edit {
            span,
            change: Change::Within(Quoting::Base64, within),
        },
    ] = &edits.list[..]
    {
        manner = Some(&stored[span.range()]);
        decoded = Quoting::Base64.decode(&stored[span.range()]);
        (stored, edits, syntax) = (&decoded, within, sniff(&decoded));
    }
    let Some((span, text)) = text_in_base64(given) else {
        return match manner {
            Some(_) => restore_text(stored, edits, syntax, given, takes, readable),
            None => restore_plain(stored, edits, syntax, given, takes, readable),
        };
    };
    let restored = restore_text(stored, edits, syntax, &text, takes, readable)?;
    if restored == text {
        return Ok(given.to_owned());
    }
    let encoded = Quoting::encode_base64(manner.unwrap_or(&given[span.range()]), &restored);
    Ok([&given[..span.start], &encoded, &given[span.end..]].concat())
}

/// Where the filter removes fields, they are matched as fields. Elsewhere it leaves marks in lines.
fn restore_plain(
    stored: &str,
    edits: &Edits,
    syntax: Option<Syntax>,
    given: &str,
    takes: &Takes<'_>,
    readable: &mut Words,
) -> Result<String, Doubt> {
    let Some(syntax @ (Syntax::Json | Syntax::Xml | Syntax::Csv | Syntax::Form | Syntax::Events)) =
        syntax
    else {
        return lines::restore(stored, edits, given);
    };
    let (mut old, mut new) = (
        Document::read(stored, syntax),
        Document::read(given, syntax),
    );
    if old.health != Health::Sound {
        return lines::restore(stored, edits, given);
    }
    if new.health != Health::Sound {
        // What was meant as the same kind of document would lose its hidden fields unnoticed.
        if given.trim_start().starts_with(['{', '[', '<']) && edits.has_removals() {
            return Err(Doubt::Broken(String::new()));
        }
        return lines::restore(stored, edits, given);
    }
    if syntax == Syntax::Json && (old.is_lines() || new.is_lines()) {
        (old, new) = (old.into_lines(), new.into_lines());
    }
    let mut merge = Merge::new(View::new(&old, edits), View::whole(&new), readable);
    match syntax {
        Syntax::Csv => merge.rows(&takes.anything())?,
        _ => merge.node(&old.root, &new.root, &takes.anything(), Fill::Hidden)?,
    }
    Ok(merge.finish())
}
