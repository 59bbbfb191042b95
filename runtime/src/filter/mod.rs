//! The stage that nothing goes around. What an API sent reaches a result only as a [`Filtered`] or
//! in an error whose message has passed [`Filter::message`], and only this module makes a `Filtered`.
//!
//! Fields are judged by their declaration and by their name ([`json`], [`xml`], [`text`], [`lines`]), and
//! what remains is searched for secret values ([`known`]).

mod fit;
mod json;
mod known;
mod lines;
pub(crate) mod output;
mod reply;
mod secrets;
mod select;
mod text;
mod xml;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexSet;
use reqwest::header::LOCATION;
use serde_json::{Value, json};

pub(crate) use known::Known;
pub use output::Output;
pub(crate) use reply::{Content, Reply, Syntax};
pub(crate) use secrets::Secrets;
pub(crate) use select::{Filtered, Kept};

use crate::error::Error;
use crate::observe::Trail;
use crate::sync::lock;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive::{self, Kind};
use openapi2mcp_contract::{Contracts, Field, Policy, Shape, Tool, Verdict};

const MAX_BINARY_BYTES: usize = 1 << 20;
/// Reported paths; a map with data for keys could otherwise fill the result.
const MAX_PATHS: usize = 64;

pub(crate) struct Filter<'a> {
    policy: Policy<'a>,
    selects: bool,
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
            secrets,
            known,
            trail,
        }
    }

    pub fn reply(&self, reply: Reply<'_>) -> Result<Filtered, Error> {
        let mut pass = self.pass();
        let shapes = self.policy.shapes(reply.shapes);
        let content = match reply.content {
            // `select` needs fields, so what has fields is read as JSON.
            Content::Text(text, syntax) if self.selects => {
                text::as_json(&text, syntax).map_or(Content::Text(text, syntax), Content::Json)
            }
            content => content,
        };
        let kept = match content {
            Content::Nothing => {
                let mut status = json!({"status": reply.status.as_u16()});
                if !self.selects
                    && let Some(location) = reply.headers.get(LOCATION)
                {
                    status["location"] = pass
                        .text(String::from_utf8_lossy(location.as_bytes()).into_owned())
                        .into();
                }
                Kept::Status(status)
            }
            Content::Json(mut value) => {
                pass.json(&mut value, shapes);
                Kept::Json(value)
            }
            Content::Text(text, syntax) => {
                let text = pass.fields_of_text(text, syntax, &shapes);
                Kept::Text(pass.text(text))
            }
            Content::Bytes { bytes, .. } if bytes.len() > MAX_BINARY_BYTES => {
                return Err(Error::new(format!(
                    "The reply is {} bytes of binary data; a result holds up to 1 MiB.",
                    bytes.len()
                )));
            }
            Content::Bytes { bytes, .. } if pass.own.is_in(&bytes) || pass.known.is_in(&bytes) => {
                return Err(Error::new(
                    "The reply is binary data that holds a secret, so it is withheld.",
                ));
            }
            Content::Bytes { media_type, bytes } => Kept::Bytes {
                media_type: pass.text(media_type),
                bytes,
            },
        };
        Ok(self.finish(pass, kept))
    }

    /// The result of hand-written code, judged like a reply that no spec declares.
    pub fn value(&self, mut value: Value) -> Filtered {
        let mut pass = self.pass();
        pass.json(&mut value, Vec::new());
        self.finish(pass, Kept::Json(value))
    }

    /// A value put together from filtered ones, in which only known secrets could be new.
    pub fn assembled(&self, mut value: Value) -> Filtered {
        let mut pass = self.pass();
        pass.sweep(&mut value, true);
        self.finish(pass, Kept::Json(value))
    }

    /// A task's `output`. The curation chose its keys, so only the curation's rules judge them.
    pub fn output(&self, mut value: Value) -> Filtered {
        let mut pass = self.pass();
        pass.is_by_rule_alone = true;
        pass.json(&mut value, Vec::new());
        self.finish(pass, Kept::Json(value))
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
            Kept::Json(body) if self.selects => select::code_and_message(&body),
            Kept::Json(body) => Some(body),
            Kept::Text(text) if !self.selects => Some(text.into()),
            _ => None,
        };
        Error {
            body: body.map(Box::new),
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
        self.pass().text(text)
    }

    pub fn holds_credential(&self, bytes: &[u8]) -> bool {
        let pass = self.pass();
        pass.own.is_in(bytes) || pass.known.is_in(bytes)
    }

    fn pass(&self) -> Pass<'_> {
        Pass {
            policy: &self.policy,
            own: self.secrets.known(),
            known: lock(self.known),
            withheld: IndexSet::new(),
            audited: IndexSet::new(),
            found: Vec::new(),
            is_by_rule_alone: false,
        }
    }

    fn finish(&self, mut pass: Pass<'_>, kept: Kept) -> Filtered {
        let withheld: Vec<String> = std::mem::take(&mut pass.withheld)
            .into_iter()
            .map(|path| pass.text(path))
            .collect();
        let mut trail = lock(self.trail);
        for path in std::mem::take(&mut pass.audited) {
            let path = pass.text(path);
            if !trail.withheld.contains(&path) && trail.withheld.len() < MAX_PATHS {
                trail.withheld.push(path);
            }
        }
        Filtered::new(kept, withheld)
    }
}

/// The filter at work on one reply.
struct Pass<'a> {
    policy: &'a Policy<'a>,
    /// The server's credentials.
    own: Arc<Known>,
    /// What this call has withheld so far, and the caller's own credentials.
    known: MutexGuard<'a, Known>,
    withheld: IndexSet<String>,
    /// The same paths for the audit log, without the keys that are data.
    audited: IndexSet<String>,
    /// Kept between strings to spare the allocation.
    found: Vec<Range<usize>>,
    is_by_rule_alone: bool,
}

impl<'a> Pass<'a> {
    fn decide(&self, name: &str, kind: Kind, parents: &[&str], holders: &[&Shape]) -> Action {
        let field = Field {
            name,
            kind,
            parents,
            holders,
        };
        let verdict = if self.is_by_rule_alone {
            self.policy.ruled(&field).unwrap_or(Verdict::Allow)
        } else {
            self.policy.decide(&field)
        };
        match verdict {
            Verdict::Keep => Action::Keep,
            Verdict::Allow => Action::Allow,
            Verdict::Mask(_) => Action::Mask,
            Verdict::Withhold(_) => Action::Withhold,
        }
    }

    /// As `decide`, for a field of an object that may state its own kind, which is a parent too.
    fn decide_within(
        &self,
        subject: Option<&str>,
        name: &str,
        kind: Kind,
        parents: &[&str],
        holders: &[&Shape],
    ) -> Action {
        match (self.decide(name, kind, parents, holders), subject) {
            (Action::Keep, Some(subject)) => self.decide(name, kind, &[subject], holders),
            (action, _) => action,
        }
    }

    fn report(&mut self, parents: &[&str], name: &str) {
        if self.withheld.len() < MAX_PATHS {
            let keys = [parents, &[name]].concat();
            let names: Vec<_> = keys
                .iter()
                .map(|key| if is_name(key) { key } else { "*" })
                .collect();
            self.audited
                .insert(openapi2mcp_contract::naming::clip(&names.join("."), 200).to_owned());
            let path = keys.join(".");
            self.withheld.insert(if path.len() > 200 {
                format!("….{}", openapi2mcp_contract::naming::clip(name, 100))
            } else {
                path
            });
        }
    }

    fn fields_of_text(&mut self, text: String, syntax: Syntax, shapes: &[&'a Shape]) -> String {
        let filtered = match syntax {
            Syntax::Xml => self.xml(&text, shapes),
            Syntax::Csv => self.csv(&text, shapes),
            Syntax::Form => Some(self.form(&text, shapes)),
            Syntax::Lines => None,
        };
        filtered.unwrap_or_else(|| self.lines(&text, shapes))
    }

    /// The third layer, whole.
    fn text(&mut self, mut text: String) -> String {
        self.search(&mut text, true);
        self.replace_known(&mut text);
        text
    }

    /// Replaces credentials and, if asked, whatever looks like a secret. Both are found before
    /// either is replaced, so that one cannot break up the other.
    fn search(&mut self, text: &mut String, by_look: bool) {
        if by_look {
            sensitive::secrets_in(text, &mut self.found);
        }
        let looked = self.found.len();
        self.own.find(text, &mut self.found);
        if !self.found.is_empty() {
            self.known.find(text, &mut self.found);
            self.found[..looked]
                .iter()
                .for_each(|range| self.known.add(&text[range.clone()]));
            replace(text, &mut self.found);
        }
    }

    fn replace_known(&mut self, text: &mut String) {
        self.known.find(text, &mut self.found);
        replace(text, &mut self.found);
    }
}

/// A verdict without its reason. Of two for one field, the later one here wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Keep,
    Mask,
    Withhold,
    Allow,
}

/// Whether a key reads as a field's name, and not as an id, an address or a number.
fn is_name(key: &str) -> bool {
    key.chars()
        .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && key.matches(|c: char| c.is_ascii_digit()).count() <= 3
        && !key.starts_with(|c: char| c.is_ascii_digit())
}

/// Puts the mark in place of the ranges, which may overlap, and empties the list.
fn replace(text: &mut String, ranges: &mut Vec<Range<usize>>) {
    if ranges.is_empty() {
        return;
    }
    ranges.sort_unstable_by_key(|range| range.start);
    let mut clean = String::with_capacity(text.len());
    let mut end = 0;
    for range in ranges.drain(..) {
        if range.start >= end {
            clean.extend([&text[end..range.start], MARK]);
        }
        end = end.max(range.end);
    }
    *text = clean + &text[end..];
}

/// The text with each range replaced, or `None` if the ranges are out of order.
fn edited(text: &str, edits: Vec<(Range<usize>, String)>) -> Option<String> {
    let mut filtered = String::with_capacity(text.len());
    let mut end = 0;
    for (range, replacement) in edits {
        filtered.extend([text.get(end..range.start)?, &replacement]);
        end = range.end;
    }
    Some(filtered + &text[end..])
}

/// The mark, with the last four characters of a value that has eight or more.
fn masked(value: &str) -> String {
    let shown = value.chars().count().saturating_sub(4);
    if shown < 4 {
        return MARK.to_owned();
    }
    MARK.chars().chain(value.chars().skip(shown)).collect()
}

/// The kind that a value in untyped text would have in JSON.
fn kind_of_text(text: &str) -> Kind {
    match text.trim() {
        "true" | "false" => Kind::Boolean,
        digits if digits.len() < 4 && digits.parse::<u16>().is_ok() => Kind::Number,
        _ => Kind::Text,
    }
}
