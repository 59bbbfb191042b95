//! The stage that nothing goes around. What an API sent reaches a result only as a [`Filtered`] or
//! in an error whose message has passed [`Filter::message`], and only this module makes a `Filtered`.
//!
//! Each format is read as a [`tree`], one [`walk`] judges it, and its [`edit`]s say what was taken
//! from where. What remains is narrowed ([`select`]) and cut to size ([`fit`], [`part`]).

mod edit;
mod filtered;
pub(crate) mod fit;
mod headers;
mod known;
mod operands;
pub(crate) mod output;
mod part;
mod remarks;
mod reply;
pub(crate) mod restore;
mod secrets;
mod select;
pub(crate) mod tree;
mod walk;

use std::sync::Mutex;

use openapi2mcp_contract::{Contracts, Policy, Shape, Text, Tool};
use reqwest::header::LOCATION;
use serde_json::{Value, json};

pub(crate) use filtered::{Filtered, Kept};
pub(crate) use headers::Head;
pub(crate) use known::Known;
pub use output::Output;
pub(crate) use part::{Finder, View, digest};
pub(crate) use reply::{Content, Reply};
pub(crate) use secrets::Secrets;

use crate::error::Error;
use crate::observe::Trail;
use crate::sync::lock;
use edit::Edits;
use tree::{Document, Syntax};
use walk::{MAX_PATHS, Report, Scrutiny, Walk};

const MAX_BINARY_BYTES: usize = 1 << 20;

pub(crate) struct Filter<'a> {
    policy: Policy<'a>,
    selects: bool,
    /// Text with fields becomes JSON.
    needs_fields: bool,
    /// Those that the curation asks for.
    headers: &'a [Text],
    secrets: &'a Secrets,
    known: &'a Mutex<Known>,
    trail: &'a Mutex<Trail>,
}

impl<'a> Filter<'a> {
    pub fn new(
        contracts: &'a Contracts,
        tool: Option<&'a Tool>,
        secrets: &'a Secrets,
        known: &'a Mutex<Known>,
        trail: &'a Mutex<Trail>,
    ) -> Self {
        Self {
            policy: match tool {
                Some(tool) => contracts.policy(tool),
                None => contracts.common_policy(),
            },
            selects: tool.is_some_and(|tool| !tool.select.is_empty()),
            needs_fields: tool.is_some_and(|tool| !tool.select.is_empty() || tool.paging.is_some()),
            headers: tool.map_or(&[], |tool| &tool.headers),
            secrets,
            known,
            trail,
        }
    }

    /// A reply's body, with the status and the headers that carry meaning.
    pub fn whole_reply(&self, reply: Reply<'_>) -> Result<Filtered, Error> {
        let (head, is_unfinished) = (self.head(&reply), reply.is_unfinished);
        let mut filtered = self.reply(reply)?;
        filtered.is_unfinished = is_unfinished;
        self.add_head(head, &mut filtered)?;
        Ok(filtered)
    }

    pub fn reply(&self, mut reply: Reply<'_>) -> Result<Filtered, Error> {
        if let Some(envelope) = reply.envelope.take() {
            let policy = self.policy.enveloped(envelope);
            return Filter { policy, ..*self }.reply(reply);
        }
        let shapes = self.policy.shapes_of_reply(reply.shapes);
        let kept = match reply.content {
            Content::Json(json) => return Ok(self.json(json, &shapes, Scrutiny::Full)),
            Content::Text(text, syntax) => return Ok(self.text(text, syntax, &shapes)),
            Content::Nothing => {
                let mut status = json!({"status": reply.status.as_u16()});
                if !self.selects
                    && let Some(location) = reply.headers.get(LOCATION)
                {
                    let location = String::from_utf8_lossy(location.as_bytes());
                    status["location"] = self.message(location.into_owned()).into();
                }
                Kept::Status(status)
            }
            Content::Bytes { bytes, .. } if bytes.len() > MAX_BINARY_BYTES => {
                return Err(Error::new(format!(
                    "The reply is {} bytes of binary data; a result holds up to 1 MiB.",
                    bytes.len()
                )));
            }
            Content::Bytes { bytes, .. } if self.holds_credential(&bytes) => {
                return Err(Error::new(
                    "The reply is binary data that holds a secret, so it is withheld.",
                ));
            }
            Content::Bytes { media_type, bytes } => Kept::Bytes {
                media_type: self.message(media_type),
                bytes,
            },
        };
        Ok(Filtered::new(kept, Vec::new()))
    }

    /// The result of hand-written code, judged like a reply that no spec declares.
    pub fn value(&self, value: &Value) -> Result<Filtered, Error> {
        Ok(self.json(document_of(value)?, &[], Scrutiny::Full))
    }

    /// JSON put together from filtered values, in which only known secrets could be new.
    pub fn assembled(&self, json: String) -> Result<Filtered, Error> {
        let json = sound(Document::read(json, Syntax::Json))?;
        Ok(self.json(json, &[], Scrutiny::Known))
    }

    /// A task's `output`. The curation chose its keys, so only the curation's rules judge them.
    pub fn output(&self, json: String) -> Result<Filtered, Error> {
        let json = sound(Document::read(json, Syntax::Json))?;
        Ok(self.json(json, &[], Scrutiny::Rules))
    }

    /// The error for a reply that is a failure.
    pub fn failure(&self, message: String, reply: Reply<'_>) -> Error {
        let status = Some(reply.status.as_u16());
        match self.reply(reply) {
            Ok(filtered) => Error {
                status,
                ..self.rejection(message, filtered)
            },
            Err(_) => Error {
                status,
                ..Error::new(message)
            },
        }
    }

    /// An error that shows a reply, as far as an error may.
    pub fn rejection(&self, message: String, reply: Filtered) -> Error {
        let body = match reply.into_parts().0 {
            Kept::Json(body) if self.selects => {
                select::code_and_message(&body).map(|body| body.to_string())
            }
            Kept::Json(body) if body.is_lines() => Some(format!("[{}]", body.joined_lines())),
            Kept::Json(body) => Some(body.into_source().into_owned()),
            Kept::Text(text) if !self.selects => Some(Value::from(text).to_string()),
            _ => None,
        };
        Error {
            body,
            ..Error::new(message)
        }
    }

    /// Takes a value that was worked out from whole replies, and the same from filtered ones.
    /// Where they differ it was made from a secret, and must not come back either.
    pub fn derived(&self, whole: &Value, filtered: &Value) {
        match whole {
            _ if whole == filtered => {}
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| self.derived(item, &filtered[index])),
            Value::Object(members) => members
                .iter()
                .for_each(|(key, member)| self.derived(member, &filtered[key])),
            Value::String(text) => lock(self.known).add_sent(text),
            Value::Number(number) => lock(self.known).add_sent(number.as_str()),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Text of our own that may quote something: an error, a question, a dry run.
    pub fn message(&self, text: String) -> String {
        let walked = self.walk(&text, |walk| walk.message(&text));
        walked.shown.unwrap_or(text)
    }

    pub fn holds_credential(&self, bytes: &[u8]) -> bool {
        self.secrets.known().is_in(bytes) || lock(self.known).is_in(bytes)
    }

    fn json(
        &self,
        mut json: Document<'static>,
        shapes: &[&'a Shape],
        scrutiny: Scrutiny,
    ) -> Filtered {
        let Walked { shown, report, .. } =
            self.walk(json.source(), |walk| walk.document(&json, shapes, scrutiny));
        if let Some(shown) = shown {
            let is_lines = json.is_lines();
            drop(json);
            json = Document::read(shown, Syntax::Json);
            if is_lines {
                json = json.into_lines();
            }
        }
        self.finish(Kept::Json(json), report)
    }

    fn text(&self, text: String, syntax: Option<Syntax>, shapes: &[&'a Shape]) -> Filtered {
        let Walked { shown, report, .. } =
            self.walk(&text, |walk| walk.any_text(&text, syntax, shapes));
        let text = shown.unwrap_or(text);
        if self.needs_fields
            && let Some(syntax) = syntax
            && let Some(json) = Document::read(&*text, syntax).to_json()
        {
            return self.finish(Kept::Json(json), report);
        }
        self.finish(Kept::Text(text), report)
    }

    fn walk(&self, source: &str, work: impl Fn(&mut Walk<'_, 'a>) -> Edits) -> Walked {
        let (own, mut known) = (self.secrets.known(), lock(self.known));
        let mut walk = Walk::new(&self.policy, &own, &mut known, source.len());
        let mut edits = work(&mut walk);
        let mut shown = edits.applied(source);
        let remaining = shown.as_deref().unwrap_or(source);
        if !walk.known.is_empty()
            && (walk.has_opaque_text || walk.known.is_in(remaining.as_bytes()))
        {
            drop((edits, shown));
            walk.erases_known = true;
            edits = work(&mut walk);
            shown = edits.applied(source);
        }
        let report = walk.report;
        Walked {
            edits,
            shown,
            report,
        }
    }

    fn finish(&self, kept: Kept, report: Report) -> Filtered {
        // A key may be a secret too.
        for path in report.audited {
            let path = self.message(path);
            let mut trail = lock(self.trail);
            if !trail.withheld.contains(&path) && trail.withheld.len() < MAX_PATHS {
                trail.withheld.push(path);
            }
        }
        let withheld = report.paths.into_iter().map(|path| self.message(path));
        Filtered::new(kept, withheld.collect())
    }
}

struct Walked {
    edits: Edits,
    /// `None` if nothing was taken.
    shown: Option<String>,
    report: Report,
}

fn document_of(value: &Value) -> Result<Document<'static>, Error> {
    sound(Document::of_value(value))
}

fn sound(json: Document<'static>) -> Result<Document<'static>, Error> {
    match json.fault() {
        Some(fault) => Err(Error::new(format!("The result {fault}."))),
        None => Ok(json),
    }
}
