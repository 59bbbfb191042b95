//! Merges a value that is given in another form than the API gave it in: a record as JSON text,
//! JSON text as a record, or a text as a list of its lines.

use serde_json::Value;

use super::Doubt;
use super::merge::{Fill, Merge, restore_text};
use super::takes::Takes;
use super::view::View;
use crate::filter::tree::{Document, Form, Health, Node, Quoting, Syntax, sniff, text_in_base64};

/// The JSON document of this form that a text holds, perhaps in base64.
pub(super) fn json_in(text: &str, form: Form) -> Option<Document<'static>> {
    let json = match text_in_base64(text) {
        Some((_, decoded)) => decoded,
        None => text.to_owned(),
    };
    if !json.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let document = Document::read(json, Syntax::Json);
    (document.root.form == form).then_some(document)
}

impl Merge<'_> {
    /// The stored value has fields. Any other text than JSON takes the place of all of them.
    pub(super) fn fields_as_text(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
    ) -> Result<(), Doubt> {
        let Form::Text(quoting) = given.form else {
            return Ok(());
        };
        if !self.stored.is_json() || !self.stored.hides_part_of(stored) {
            return Ok(());
        }
        let text = self.given.text(given);
        let Some(document) = json_in(&text, stored.form) else {
            return Ok(());
        };
        if document.health != Health::Sound {
            return Err(Doubt::Broken(self.place()));
        }
        let mut inner = Merge::new(self.stored, View::whole(&document), self.readable);
        inner.path.clone_from(&self.path);
        inner.fields(stored, &document.root, &takes.anything(), Fill::Hidden)?;
        let mut restored = inner.finish();
        if let Some((span, _)) = text_in_base64(&text) {
            let encoded = Quoting::encode_base64(&text[span.range()], &restored);
            restored = [&text[..span.start], &encoded, &text[span.end..]].concat();
        }
        let mut raw = String::new();
        quoting.encode(&restored, &mut raw);
        self.patches.push((given.inner, raw));
        Ok(())
    }

    /// The stored value is a text, and the given one has fields.
    pub(super) fn text_as_fields(
        &mut self,
        stored: &Node,
        given: &Node,
        takes: &Takes<'_>,
    ) -> Result<(), Doubt> {
        let Some(edits) = self.stored.edits_within(stored) else {
            return Ok(());
        };
        let whole = self.stored.document.text(stored);
        let is_json = json_in(&whole, given.form).is_some();
        let text = if is_json {
            self.given.document.raw(given.value).to_owned()
        } else if let Some(lines) = joined(self.given, given) {
            lines
        } else {
            return Ok(());
        };
        let mut restored = restore_text(&whole, edits, sniff(&whole), &text, takes, self.readable)
            .map_err(|doubt| doubt.within(&self.path))?;
        if restored == text {
            return Ok(());
        }
        if !is_json {
            restored = Value::from_iter(restored.split_inclusive('\n')).to_string();
        } else if let Some((_, decoded)) = text_in_base64(&restored) {
            restored = decoded;
        }
        self.patches.push((given.value, restored));
        Ok(())
    }
}

/// A list of lines as one text. Each but the last ends in its line break, as in a notebook.
fn joined(view: View<'_>, list: &Node) -> Option<String> {
    let mut text = String::new();
    for item in view.fields(list) {
        let follows_break = text.is_empty() || text.ends_with('\n');
        if list.form != Form::List || !matches!(item.form, Form::Text(_)) || !follows_break {
            return None;
        }
        text += &view.text(&item);
    }
    (!text.is_empty()).then_some(text)
}
