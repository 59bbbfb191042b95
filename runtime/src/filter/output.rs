//! The result of a call, with the server's remarks, within the size that hosts accept.

use serde_json::{Map, Value, json};

use super::fit;
use super::tree::{Document, Form, Syntax};
use super::{Filter, Filtered, Kept};
use crate::error::Error;
use openapi2mcp_contract::naming::{API_SUFFIX, NEXT, NOTICE, OWN_KEYS, WITHHELD, clip};
use openapi2mcp_contract::size::{MAX_RESULT_BYTES, json_size};

const RESULT: &str = "result";
const GET_LESS: &str = "Ask for less: filter, page, or name _fields.";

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
    },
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

    pub(crate) fn success(mut reply: Filtered, max_bytes: Option<usize>) -> Self {
        let max_bytes = max_bytes.unwrap_or(MAX_RESULT_BYTES);
        let (notices, next) = (std::mem::take(&mut reply.notices), reply.next.take());
        let (kept, mut withheld) = reply.into_parts();
        while json_size(&withheld, max_bytes) > max_bytes / 4 && withheld.pop().is_some() {}
        let mut remarks = Map::new();
        remarks.extend((!withheld.is_empty()).then(|| (WITHHELD.into(), withheld.into())));
        remarks.extend(next.map(|next| (NEXT.into(), next.into())));
        let body = match kept {
            Kept::Json(json) => data(&json, remarks, notices, max_bytes),
            Kept::Status(status) => data(&Document::of_value(&status), remarks, notices, max_bytes),
            Kept::Text(content) => text(content, &remarks, notices, max_bytes),
            Kept::Bytes { media_type, bytes } => Body::Bytes { media_type, bytes },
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
            body: data(
                &Document::read(failure, Syntax::Json),
                Map::new(),
                Vec::new(),
                max_bytes.unwrap_or(MAX_RESULT_BYTES),
            ),
            is_error: true,
        }
    }

    /// An answer made from the contracts alone, which hold no secret.
    pub(crate) fn from_contracts(answer: Value) -> Self {
        Self {
            body: data(
                &Document::of_value(&answer),
                Map::new(),
                Vec::new(),
                MAX_RESULT_BYTES,
            ),
            is_error: false,
        }
    }
}

/// Wraps what is no object, and moves the API's keys out of the way of the server's own.
fn as_object(value: Value) -> Value {
    let Value::Object(mut members) = value else {
        return json!({RESULT: value});
    };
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

/// The remarks go in a block of their own, under the keys that they have in structured results.
fn text(
    mut text: String,
    remarks: &Map<String, Value>,
    mut notices: Vec<String>,
    max_bytes: usize,
) -> Body {
    let block = |notices: &[String]| {
        let mut remarks = remarks.clone();
        remarks.extend((!notices.is_empty()).then(|| (NOTICE.into(), notices.join(" ").into())));
        (!remarks.is_empty()).then(|| Value::from(remarks).to_string())
    };
    let room = |notices: &[String]| {
        max_bytes.saturating_sub(block(notices).map_or(0, |block| block.len()))
    };
    if text.len() > room(&notices) {
        notices.push(format!(
            "The text is cut from {} bytes. Ask for less.",
            text.len()
        ));
        let start = clip(&text, room(&notices));
        let line_end = start.rfind('\n').filter(|&end| end > start.len() / 2);
        text.truncate(line_end.unwrap_or(start.len()));
    }
    Body::Text(text, block(&notices))
}

/// The bytes that are kept for the notice of a cut.
pub(crate) fn cut_notice_room(max_bytes: usize) -> usize {
    (max_bytes / 3).clamp(100, 400)
}

fn data(
    json: &Document<'_>,
    mut remarks: Map<String, Value>,
    mut notices: Vec<String>,
    max_bytes: usize,
) -> Body {
    let notice_size = |notices: &[String]| {
        if notices.is_empty() {
            0
        } else {
            json_size(notices, max_bytes) + NOTICE.len() + 4
        }
    };
    let room = max_bytes.saturating_sub(
        json_size(&remarks, max_bytes) - 2
            + usize::from(!remarks.is_empty())
            + notice_size(&notices),
    );
    let (path, frame) = match json.root.form {
        Form::Record => ("", renaming_size(json)),
        _ => (RESULT, r#"{"":}"#.len() + RESULT.len()),
    };
    let room = room.saturating_sub(frame);
    let value;
    if json.size(&json.root, room) <= room {
        value = json.value(&json.root);
    } else {
        let (reserve, cuts);
        reserve = cut_notice_room(max_bytes);
        (value, cuts) = fit::shrink(json, room.saturating_sub(reserve), path);
        let told = [
            format!("Cut to fit: {}. {GET_LESS}", cuts.join("; ")),
            format!("Cut to fit. {GET_LESS}"),
        ];
        notices.extend(
            told.into_iter()
                .find(|notice| notice_size(std::slice::from_ref(notice)) <= reserve),
        );
    }
    remarks.extend((!notices.is_empty()).then(|| (NOTICE.into(), notices.join(" ").into())));
    let mut value = as_object(value);
    if let Value::Object(members) = &mut value {
        members.extend(remarks);
    }
    let text = value.to_string();
    Body::Data(value, text)
}
