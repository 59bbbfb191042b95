//! The result of a call, with the server's remarks, within the size that hosts accept.

use serde_json::{Value, json};

use super::part::{self, Finder, Part, RESULT, View};
use super::remarks::Remarks;
use super::tree::{Document, Form, Syntax};
use super::{Filter, Filtered, Kept, fit};
use crate::error::Error;
use openapi2mcp_contract::naming::{API_SUFFIX, NEXT, OWN_KEYS};
use openapi2mcp_contract::size::{MAX_RESULT_BYTES, json_size};

const GET_LESS: &str = "Ask for less: filter, page, or name _fields.";
const NO_MORE: &str = "Do not repeat a write to see the rest.";
const CHANGED: &str =
    "The reply has changed since the part before, so something may be missing or come twice.";
const NO_ROOM: &str = "There are more items, but no room for a cursor.";
/// A cursor gives way to so many bytes of the reply.
const LEAST_BUDGET: usize = 100;

/// What a tool returned, as the model sees it.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) body: Body,
    is_error: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// An object, and the same as compact JSON.
    Data(Value, String),
    /// The text, and the server's remarks on it.
    Text(String, Option<String>),
    Bytes {
        media_type: String,
        bytes: Vec<u8>,
        remarks: Option<String>,
    },
}

/// How a read goes on where a result ends.
pub(crate) struct Reading<'a> {
    pub view: &'a View,
    /// The name of the tool that takes a cursor.
    pub tool: &'a str,
    /// Makes the cursor for another view of the same reply.
    pub cursor: &'a dyn Fn(View) -> Option<String>,
}

impl Output {
    /// Whether the call failed.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The structured result. Text and binary replies have none.
    pub fn data(&self) -> Option<&Value> {
        match &self.body {
            Body::Data(data, _) => Some(data),
            _ => None,
        }
    }

    /// The result as text. A binary reply has none.
    pub fn text(&self) -> Option<&str> {
        match &self.body {
            Body::Data(_, text) | Body::Text(text, _) => Some(text),
            Body::Bytes { .. } => None,
        }
    }

    /// Without `reading`, what is cut is not to be had.
    pub(crate) fn success(
        mut reply: Filtered,
        max_bytes: Option<usize>,
        reading: Option<&Reading<'_>>,
    ) -> Self {
        let mut result = Draft::new(max_bytes);
        result.reading = reading;
        result.remarks = reply.take_remarks();
        let body = match reply.into_parts().0 {
            Kept::Json(json) => result.json(json),
            Kept::Status(status) => result.json(Document::of_value(&status)),
            Kept::Text(text) => result.text(text),
            Kept::Bytes { media_type, bytes } => Body::Bytes {
                media_type,
                bytes,
                remarks: result.remarks.block(),
            },
        };
        Self {
            body,
            is_error: false,
        }
    }

    pub(crate) fn failure(error: Error, filter: &Filter<'_>, max_bytes: Option<usize>) -> Self {
        let mut failure = json!({"error": filter.message(error.message)});
        if let Some(status) = error.status {
            failure["status"] = status.into();
        }
        let mut failure = failure.to_string();
        if let Some(body) = error.body {
            failure.pop();
            failure.extend([",\"body\":", &body, "}"]);
        }
        Self {
            body: Draft::new(max_bytes).json(Document::read(failure, Syntax::Json)),
            is_error: true,
        }
    }

    /// An answer made from the contracts alone, which hold no secret.
    pub(crate) fn from_contracts(answer: Value) -> Self {
        Self {
            body: Draft::new(None).json(Document::of_value(&answer)),
            is_error: false,
        }
    }
}

struct Draft<'a> {
    max_bytes: usize,
    remarks: Remarks,
    reading: Option<&'a Reading<'a>>,
}

impl Draft<'_> {
    fn new(max_bytes: Option<usize>) -> Self {
        Self {
            max_bytes: max_bytes.unwrap_or(MAX_RESULT_BYTES),
            remarks: Remarks::default(),
            reading: None,
        }
    }

    fn json(mut self, mut json: Document<'static>) -> Body {
        let view = self.view();
        let digest = self.check_digest(json.source(), &view);
        if let Some(wanted) = &view.find {
            let mut finder = Finder::new(wanted);
            json = finder.in_json(&json);
            self.note_matches(&finder);
        }
        self.remarks
            .make_way(|key| json.field(&json.root, key).is_some());
        let frame = match json.root.form {
            Form::Record => renaming_size(&json),
            _ => r#"{"":}"#.len() + RESULT.len(),
        };
        // Writing JSON anew never doubles it, so a small reply need not be measured.
        let size = match json.source().len() {
            length if length <= self.max_bytes / 8 => 2 * length + frame,
            _ => json.size(&json.root, self.max_bytes) + frame,
        };
        let value = if view.start.is_none() && self.make_room(size) {
            json.value(&json.root)
        } else {
            let size = |value: &Value| json_size(value, usize::MAX) + frame;
            self.cut(digest, size, |budget| part::of_json(&json, &view, budget))
        };
        let mut value = as_object(value);
        if let Value::Object(members) = &mut value {
            members.extend(self.remarks.members());
        }
        // `Display` passes every piece through a formatter, which takes half as long again.
        let text = serde_json::to_string(&value).unwrap_or_default();
        Body::Data(value, text)
    }

    fn text(mut self, mut text: String) -> Body {
        let view = self.view();
        let digest = self.check_digest(&text, &view);
        if let Some(wanted) = &view.find {
            let mut finder = Finder::new(wanted);
            text = finder.in_text(&text);
            self.note_matches(&finder);
        }
        if view.start.is_some() || !self.make_room(text.len()) {
            let size = |value: &Value| value.as_str().map_or(0, str::len);
            let piece = self.cut(digest, size, |budget| part::of_text(&text, &view, budget));
            text = piece.as_str().unwrap_or_default().to_owned();
        }
        Body::Text(text, self.remarks.block())
    }

    fn view(&self) -> View {
        self.reading
            .map(|reading| reading.view.clone())
            .unwrap_or_default()
    }

    /// Gives the digest of a reply that may need one.
    fn check_digest(&mut self, reply: &str, view: &View) -> Option<u32> {
        if view.digest.is_none() && reply.len() < fit::budget(self.max_bytes) {
            return None;
        }
        let digest = Some(part::digest(reply));
        if view.digest.is_some() && view.digest != digest {
            self.remarks.notices.push(CHANGED.to_owned());
        }
        digest
    }

    fn note_matches(&mut self, finder: &Finder) {
        self.remarks.notices.push(match finder.matches {
            0 => "Nothing here holds the text to find.".to_owned(),
            count => format!("Only the items or lines that hold the text to find: {count} in all."),
        });
    }

    /// Whether a whole reply of this size fits, once the remarks have given way where they may.
    fn make_room(&mut self, size: usize) -> bool {
        let max_bytes = self.max_bytes;
        let withheld = &mut self.remarks.withheld;
        while json_size(withheld, max_bytes) > max_bytes / 4 && withheld.pop().is_some() {}
        if size + self.remarks.size() <= max_bytes {
            return true;
        }
        let mut remarks = self.remarks.clone();
        let is_short = size <= fit::budget(max_bytes);
        // The items of pages were gathered to fit beside their cursor.
        if is_short || remarks.next.is_some() {
            remarks.trim(max_bytes.saturating_sub(size));
        }
        if is_short && size + remarks.size() > max_bytes && remarks.next.is_some() {
            remarks = self.remarks.clone();
            remarks.next = None;
            remarks.notices.insert(0, NO_ROOM.to_owned());
            remarks.trim(max_bytes - size);
        }
        if size + remarks.size() > max_bytes {
            return false;
        }
        self.remarks = remarks;
        true
    }

    /// The largest part that leaves room for the remarks on it, which it puts in place.
    fn cut(
        &mut self,
        digest: Option<u32>,
        size: impl Fn(&Value) -> usize,
        part: impl Fn(usize) -> Part,
    ) -> Value {
        let (mut budget, mut has_cursor) = (fit::budget(self.max_bytes), true);
        loop {
            let part = part(budget);
            let room = self.max_bytes.saturating_sub(size(&part.value));
            let mut remarks = self.remarks_on(&part, digest, has_cursor, room);
            remarks.trim(room);
            let excess = remarks.size().saturating_sub(room);
            if excess > 0 && budget >= LEAST_BUDGET + excess {
                budget -= excess;
                continue;
            }
            if excess > 0 && has_cursor && remarks.next.is_some() {
                (budget, has_cursor) = (fit::budget(self.max_bytes), false);
                continue;
            }
            if excess > 0 {
                remarks = Remarks::default();
                remarks
                    .notices
                    .push("Cut to fit; there are more items.".to_owned());
            }
            self.remarks = remarks;
            return part.value;
        }
    }

    fn remarks_on(
        &self,
        part: &Part,
        digest: Option<u32>,
        has_cursor: bool,
        room: usize,
    ) -> Remarks {
        let mut remarks = self.remarks.clone();
        let mut advice = String::new();
        match (&part.next, self.reading) {
            (Some(start), Some(reading)) if has_cursor => {
                remarks.next = (reading.cursor)(View {
                    start: Some(start.clone()),
                    digest,
                    ..reading.view.clone()
                });
                advice = format!(
                    " Give {NEXT} to {} to read on, search or see the end.",
                    reading.tool
                );
            }
            (Some(_), None) => advice = format!(" {NO_MORE}"),
            (Some(_), _) => advice = format!(" {GET_LESS}"),
            (None, _) => {}
        }
        if !has_cursor && remarks.next.take().is_some() {
            advice = format!(" {NO_ROOM}");
        }
        if part.notes.0.is_empty() && advice.is_empty() {
            return remarks;
        }
        let mut notice = format!("Cut to fit: {}.{advice}", part.notes.0.join("; "));
        if part.notes.0.is_empty() || notice.len() > room / 3 {
            notice = format!("Cut to fit.{advice}");
        }
        if remarks.next.is_some() && notice.len() > room / 3 {
            notice = "Cut to fit.".to_owned();
        }
        remarks.notices.push(notice);
        remarks
    }
}

/// Wraps what is no object, and moves the API's keys out of the way of the server's own.
fn as_object(value: Value) -> Value {
    let Value::Object(mut members) = value else {
        return json!({RESULT: value});
    };
    if !members.keys().any(|key| key.starts_with('_')) {
        return members.into();
    }
    for own in OWN_KEYS {
        if let Some(member) = members.shift_remove(own) {
            let mut key = format!("{own}{API_SUFFIX}");
            while members.contains_key(&key) {
                key += API_SUFFIX;
            }
            members.insert(key, member);
        }
    }
    members.into()
}

/// The most that [`as_object`] adds to an object.
fn renaming_size(json: &Document<'_>) -> usize {
    let own = json.fields(&json.root).filter(|member| {
        json.name(member)
            .is_some_and(|name| OWN_KEYS.iter().any(|own| name.starts_with(own)))
    });
    own.take(OWN_KEYS.len() * 4).count().pow(2) * API_SUFFIX.len()
}
