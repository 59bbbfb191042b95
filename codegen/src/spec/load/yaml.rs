//! YAML text to a tree: [`parse`].
//!
//! Reading the parser's events keeps every digit of a number and lets aliases share their target.
//! Scalars follow YAML 1.2, so `no` and `2026-01-01` are strings, and so is `007`.

use std::collections::HashMap;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, Span, StrInput};

use super::fault::{Cause, Fault, Limit};
use super::tree::{Builder, Json};

/// What a collection and a scalar count for each time an alias repeats them: about the memory that
/// later stages spend on one.
const COLLECTION_BYTES: u64 = 512;
const SCALAR_BYTES: u64 = 64;

const NO_BREAK_SPACE: char = '\u{a0}';
/// To this depth no key starts with a no-break space on purpose.
const STRUCTURE_DEPTH: usize = 3;

pub(super) fn parse(text: &str, builder: &mut Builder) -> Result<Json, Fault> {
    let events = events(text, builder.allowance.depth);
    let mut reader = Reader {
        events,
        builder,
        anchors: HashMap::new(),
        offset: 0,
    };
    let outcome = reader.document();
    // With no-break spaces after its colons, a whole file is one text.
    if matches!(outcome, Ok(Json::String(_)) | Err(Cause::Syntax { .. }))
        && let Some(offset) = no_break_space(text, reader.offset)
    {
        return Err(Fault {
            cause: Cause::NoBreakSpace,
            offset: Some(offset),
        });
    }
    outcome.map_err(|cause| Fault {
        cause,
        offset: Some(reader.offset),
    })
}

/// A no-break space that stands for indentation or follows a key, near where reading `stopped`.
fn no_break_space(text: &str, stopped: usize) -> Option<usize> {
    const LINES: usize = 3;
    let after = text.get(stopped..)?;
    let end = stopped + after.find('\n').unwrap_or(after.len());
    let (mut start, mut found) = (end, None);
    for line in text[..end].split_inclusive('\n').rev().take(LINES) {
        start -= line.len();
        let Some((lead, _)) = line.split_once(NO_BREAK_SPACE) else {
            continue;
        };
        let key = lead.trim_start_matches([' ', '-']);
        if key.is_empty() || (key.ends_with(':') && !key.contains(' ')) {
            found = Some(start + lead.len());
        }
    }
    found
}

pub(super) fn events(text: &str, depth: usize) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! {
        emit_comments: false,
        flow_nesting_limit: depth + 1,
        block_nesting_limit: depth + 1,
    };
    Parser::new_from_str_with_options(text, options)
}

pub(super) fn offset(span: &Span) -> usize {
    span.start.byte_offset().unwrap_or_default()
}

/// A value, with its size and height once aliases are expanded.
#[derive(Clone)]
struct Measured {
    value: Json,
    bytes: u64,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    builder: &'a mut Builder,
    anchors: HashMap<usize, Measured>,
    offset: usize,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Json, Cause> {
        let mut root = Json::Null;
        loop {
            match self.next()? {
                Event::StreamEnd { .. } => return Ok(root),
                event if !event.is_node() => {}
                event if matches!(root, Json::Null) => root = self.node(event)?.value,
                // A closing `---` starts an empty document, which is harmless.
                Event::Scalar { value, .. } if matches!(plain(&value), Json::Null) => {}
                _ => return Err(syntax("the file holds more than one document")),
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Cause> {
        match self
            .events
            .next()
            .ok_or_else(|| syntax("the file ends too early"))?
        {
            Ok((event, span)) => {
                self.offset = offset(&span);
                Ok(event)
            }
            Err(error) => {
                self.offset = error.marker().byte_offset().unwrap_or(self.offset);
                Err(match error.kind() {
                    ErrorKind::RecursionLimitExceeded => Cause::Limit(Limit::Depth),
                    _ => syntax(&error.info()),
                })
            }
        }
    }

    fn node(&mut self, event: Event<'a>) -> Result<Measured, Cause> {
        let anchor = event.anchor_id();
        let node = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id),
            Event::SequenceStart { .. } => self.sequence()?,
            Event::MappingStart { .. } => self.mapping()?,
            Event::Scalar {
                value, style, tag, ..
            } => {
                let is_text = match tag.as_ref().and_then(|tag| tag.core_suffix()) {
                    Some(suffix) => suffix == "str",
                    None => !matches!(style, ScalarStyle::Plain { .. }),
                };
                let bytes = SCALAR_BYTES + value.len() as u64;
                let value = if is_text {
                    Json::String(value.into())
                } else {
                    plain(&value)
                };
                Measured {
                    value,
                    bytes,
                    height: 0,
                }
            }
            _ => return Err(syntax("expected a value")),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize) -> Result<Measured, Cause> {
        let node = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| syntax("an alias is inside its own anchor"))?;
        if self.builder.depth() + node.height > self.builder.allowance.depth {
            return Err(Cause::Limit(Limit::Depth));
        }
        self.builder
            .allowance
            .spend(node.bytes)
            .map_err(Cause::Limit)?;
        Ok(node.clone())
    }

    fn sequence(&mut self) -> Result<Measured, Cause> {
        self.builder.open_array().map_err(Cause::Limit)?;
        let (mut bytes, mut height) = (COLLECTION_BYTES, 1);
        loop {
            let item = match self.next()? {
                Event::SequenceEnd { .. } => break,
                event => self.node(event)?,
            };
            bytes = bytes.saturating_add(item.bytes);
            height = height.max(item.height + 1);
            self.builder.item(item.value).map_err(Cause::Limit)?;
        }
        Ok(Measured {
            value: self.builder.close_array(),
            bytes,
            height,
        })
    }

    fn mapping(&mut self) -> Result<Measured, Cause> {
        self.builder.open_object().map_err(Cause::Limit)?;
        let (mut bytes, mut height) = (COLLECTION_BYTES, 1);
        let mut merged = Vec::new();
        loop {
            let (key, is_merge) = match self.next()? {
                Event::MappingEnd { .. } => break,
                event => {
                    let is_merge =
                        matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
                    (self.key(event)?, is_merge)
                }
            };
            let event = self.next()?;
            let member = self.node(event)?;
            bytes = bytes
                .saturating_add(member.bytes)
                .saturating_add(key.len() as u64);
            height = height.max(member.height + 1);
            match member.value {
                Json::Array(sources) if is_merge => merged.extend(sources.iter().cloned()),
                source if is_merge => merged.push(source),
                value => self.builder.member(key, value).map_err(Cause::Limit)?,
            }
        }
        if !merged
            .iter()
            .all(|source| matches!(source, Json::Object(_)))
        {
            return Err(syntax("`<<` can only merge mappings"));
        }
        Ok(Measured {
            value: self.builder.close_object(&merged),
            bytes,
            height,
        })
    }

    /// A key is its text as written, so `200` and `null` are keys like any other.
    fn key(&mut self, event: Event<'a>) -> Result<Rc<str>, Cause> {
        if let (Some((text, style)), None) = (event.scalar(), event.anchor_id()) {
            // As indentation it is valid YAML, and puts the key at another level.
            if text.starts_with(NO_BREAK_SPACE)
                && matches!(style, ScalarStyle::Plain { .. })
                && self.builder.depth() <= STRUCTURE_DEPTH
            {
                return Err(Cause::NoBreakSpace);
            }
            return Ok(self.builder.text(text));
        }
        let start = self.offset;
        match self.node(event)?.value {
            Json::String(text) | Json::Number(text) => Ok(text),
            Json::Bool(flag) => Ok(flag.to_string().into()),
            _ => {
                self.offset = start;
                Err(syntax(
                    "a key must be text; put a value that starts with `{` in quotes",
                ))
            }
        }
    }
}

fn syntax(detail: &str) -> Cause {
    Cause::Syntax {
        language: "YAML",
        detail: detail.to_owned(),
    }
}

fn plain(text: &str) -> Json {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Json::Null,
        "true" | "True" | "TRUE" => Json::Bool(true),
        "false" | "False" | "FALSE" => Json::Bool(false),
        _ => number(text).map_or_else(
            || Json::String(text.into()),
            |digits| Json::Number(digits.into()),
        ),
    }
}

/// A YAML number in JSON's syntax.
fn number(text: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix)
                .ok()
                .map(|number| number.to_string());
        }
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
    if digits.peek().is_none() || !digits.all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole = if whole.is_empty() { "0" } else { whole };
    let point = if fraction.is_empty() { "" } else { "." };
    let json = format!("{sign}{whole}{point}{fraction}{exponent}");
    json.parse::<serde_json::Number>().is_ok().then_some(json)
}
