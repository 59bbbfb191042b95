//! A reply as expressions read it: whole, or as the filter has left it.

use std::mem::replace;

use openapi2mcp_contract::expression::Operand;
use openapi2mcp_contract::naming::{HEADERS, STATUS};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, LOCATION, SET_COOKIE};
use serde_json::{Map, Value, json};

use super::{Content, Filter, Filtered, Kept, Reply, Walked};
use crate::error::Error;
use crate::sync::lock;

impl Reply<'_> {
    /// Its `_status` and `_headers`.
    pub fn head(&self) -> Operand {
        head(self.status, by_name(&self.headers).into())
    }

    /// Lets `work` read the whole reply. JSON is not copied for that.
    pub fn lend<T>(&mut self, work: impl FnOnce(Operand) -> T) -> T {
        let head = self.head();
        match replace(&mut self.content, Content::Nothing) {
            Content::Json(json) => {
                let (json, done) = json.lend(|body| work(body.with_head(head)));
                self.content = Content::Json(json);
                done
            }
            other => {
                self.content = other;
                work(self.body().with_head(head))
            }
        }
    }

    /// The whole body, to keep while the filter takes the reply.
    pub fn body(&self) -> Operand {
        match &self.content {
            Content::Json(json) => json.clone().into_operand(),
            Content::Text(text, _) => text.as_str().into(),
            Content::Bytes { .. } => Operand::Null,
            Content::Nothing => {
                let mut status = json!({"status": self.status.as_u16()});
                if let Some(location) = self.headers.get(LOCATION) {
                    status["location"] = String::from_utf8_lossy(location.as_bytes()).into();
                }
                (&status).into()
            }
        }
    }

    /// The bytes that [`Reply::body`] keeps.
    pub fn size(&self) -> usize {
        match &self.content {
            Content::Json(json) => json.source().len(),
            Content::Text(text, _) => text.len(),
            Content::Bytes { .. } | Content::Nothing => 0,
        }
    }
}

impl Filtered {
    pub fn body(&self) -> Operand {
        match self.kept() {
            Kept::Status(status) => status.into(),
            Kept::Json(json) => json.clone().into_operand(),
            Kept::Text(text) => text.as_str().into(),
            Kept::Bytes { .. } => Operand::Null,
        }
    }
}

impl Filter<'_> {
    /// What may be shown of a text that an expression has decoded.
    pub fn decoded(&self, text: &str) -> String {
        let Walked { shown, report, .. } = self.walk(text, |walk| walk.any_text(text, None, &[]));
        self.finish(Kept::Text(String::new()), report);
        shown.unwrap_or_else(|| text.to_owned())
    }

    /// Takes a text that was made from a secret and sent. The API may quote one value of it, such
    /// as a cookie's without its name. Those that are in `harmless` are none of the secret.
    pub fn sent_in_parts(&self, text: &str, harmless: &str) {
        const BETWEEN_VALUES: [char; 12] =
            [' ', '\r', '\n', ';', '&', ',', '@', '?', '{', '}', '[', ']'];
        let mut known = lock(self.known);
        for part in text.split(BETWEEN_VALUES) {
            let part = part.trim_end_matches('=');
            let pairs = [part.split_once(['=', ':']), part.rsplit_once(['=', ':'])];
            for value in pairs.map(|pair| pair.map_or(part, |(_, value)| value)) {
                let value = value.trim_matches(['"', '\'']);
                if !harmless.contains(value) {
                    known.add(value);
                }
            }
        }
    }

    /// What may be shown of a [`Reply::head`]. Headers are judged as fields, and no cookie is shown.
    pub fn shown_head(&self, whole: &Operand) -> Result<Operand, Error> {
        let mut head = whole.to_json();
        if let Value::Object(headers) = &mut head[HEADERS] {
            headers.shift_remove(SET_COOKIE.as_str());
        }
        head[HEADERS] = self.value(&head[HEADERS])?.body().to_json();
        Ok((&head).into())
    }
}

fn head(status: StatusCode, headers: Value) -> Operand {
    (&json!({STATUS: status.as_u16(), HEADERS: headers})).into()
}

fn by_name(headers: &HeaderMap) -> Map<String, Value> {
    let mut named = Map::new();
    for name in headers.keys() {
        let values = headers.get_all(name).iter();
        let values: Vec<_> = values
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        named.insert(name.to_string(), values.join(", ").into());
    }
    named
}
