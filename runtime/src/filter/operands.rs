//! A reply as expressions read it: whole, or as the filter has left it.

use std::mem::replace;

use openapi2mcp_contract::expression::Operand;
use openapi2mcp_contract::naming::{HEADERS, STATUS};
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, LOCATION, SET_COOKIE};
use serde_json::{Map, Value, json};

use super::{Content, Filter, Filtered, Kept, Reply};
use crate::error::Error;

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
