//! The parameter styles of OpenAPI, which follow RFC 6570.

use std::borrow::Cow;

use percent_encoding::{
    AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_decode_str, utf8_percent_encode,
};
use serde_json::Value;

use crate::value::plain;
use openapi2mcp_contract::{Format, Input, Place, Style};

/// Everything but the unreserved characters.
const STRICT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// Names such as `$top` are often matched before they are decoded.
const NAME: &AsciiSet = &STRICT.remove(b'$');
/// `allowReserved` spares the characters that cannot end a value.
const RESERVED: &AsciiSet = &NAME
    .remove(b':')
    .remove(b'@')
    .remove(b'!')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b'=');
/// Outside a path it spares two more.
const RESERVED_IN_QUERY: &AsciiSet = &RESERVED.remove(b'/').remove(b'?');

/// Completes "Argument `x` ...".
pub(crate) type Problem = &'static str;

/// One `key=value` of a query, a form or a cookie, already escaped.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pair(String);

impl Pair {
    pub fn new(key: &str, value: &str) -> Self {
        Self(format!(
            "{}={}",
            utf8_percent_encode(key, NAME),
            escape(value)
        ))
    }

    pub fn split(query: &str) -> impl Iterator<Item = Self> {
        query
            .split('&')
            .filter(|pair| !pair.is_empty())
            .map(|pair| Self(pair.to_owned()))
    }

    pub fn join(pairs: &[Self], separator: &str) -> String {
        pairs
            .iter()
            .map(|pair| &*pair.0)
            .collect::<Vec<_>>()
            .join(separator)
    }

    pub fn name(&self) -> Cow<'_, str> {
        percent_decode_str(self.0.split('=').next().unwrap_or_default()).decode_utf8_lossy()
    }

    pub fn value(&self) -> Cow<'_, str> {
        percent_decode_str(self.0.split_once('=').unwrap_or_default().1).decode_utf8_lossy()
    }
}

pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, STRICT).into()
}

/// How one input is written.
#[derive(Clone, Copy)]
pub(super) struct Spelling<'a> {
    name: &'a str,
    place: Place,
    /// `None` for a member of a form that the spec gives no style: an object is then JSON.
    style: Option<Style>,
    explode: bool,
    reserved: bool,
    slashes: bool,
    format: Option<Format>,
}

impl<'a> Spelling<'a> {
    pub fn of(input: &'a Input) -> Self {
        let is_styled = input.place != Place::Member || input.explode.is_some();
        let style = input.style.or(is_styled.then(|| input.place.usual_style()));
        // In a form, a style wins over a media type.
        let media_type = match (input.place, style) {
            (Place::Member, Some(_)) => None,
            _ => input.media_type.as_deref(),
        };
        Self {
            name: &input.wire,
            place: input.place,
            style,
            explode: input.explode.unwrap_or(style.is_none_or(Style::explodes)),
            reserved: input.reserved,
            slashes: input.slashes,
            format: media_type.map(Format::of),
        }
    }

    pub fn path(self, value: &Value) -> Result<String, Problem> {
        let value = self.serialized(value);
        let name = escape(self.name);
        let parts = self.parts(&value)?;
        if parts.iter().all(String::is_empty) {
            return Ok(String::new());
        }
        Ok(match (self.style, self.explode) {
            (Some(Style::Label), explode) => {
                format!(".{}", parts.join(if explode { "." } else { "," }))
            }
            (Some(Style::Matrix), true) if value.is_object() => format!(";{}", parts.join(";")),
            (Some(Style::Matrix), true) => format!(";{name}={}", parts.join(&format!(";{name}="))),
            (Some(Style::Matrix), false) => format!(";{name}={}", parts.join(",")),
            _ => parts.join(self.delimiter().1),
        })
    }

    pub fn header(self, value: &Value) -> Result<Option<String>, Problem> {
        let parts = self.parts(&self.serialized(value))?;
        Ok((!parts.is_empty()).then(|| parts.join(self.delimiter().0)))
    }

    pub fn pairs(self, value: &Value) -> Result<Vec<Pair>, Problem> {
        let value = self.serialized(value);
        let mut pairs = Vec::new();
        match (&*value, self.style) {
            (Value::String(text), _) if self.place == Place::QueryString => {
                pairs.push(Pair(escape(text).into()))
            }
            (_, Some(Style::DeepObject)) => self.nest(self.name, &value, &mut pairs)?,
            (Value::Array(items), _) if self.explode => {
                for item in items.iter().filter(|item| !item.is_null()) {
                    pairs.push(self.pair(self.name, &self.escape(&plain(item))?)?);
                }
            }
            (Value::Object(_), None) => pairs.push(Pair::new(self.name, &plain(&value))),
            (Value::Object(members), _) if self.explode => {
                for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                    let style = if member.is_object() {
                        Style::DeepObject
                    } else {
                        self.style.unwrap_or(Style::Form)
                    };
                    pairs.extend(
                        Spelling {
                            name: key,
                            place: Place::Query,
                            style: Some(style),
                            format: None,
                            ..self
                        }
                        .pairs(member)?,
                    );
                }
            }
            _ => {
                let parts = self.parts(&value)?;
                if !parts.is_empty() {
                    pairs.push(self.pair(self.name, &parts.join(self.delimiter().1))?);
                }
            }
        }
        Ok(pairs)
    }

    /// `items[0][sku]`, to any depth.
    fn nest(self, key: &str, value: &Value, pairs: &mut Vec<Pair>) -> Result<(), Problem> {
        match value {
            Value::Array(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| self.nest(&format!("{key}[{index}]"), item, pairs)),
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                if name.is_empty() || name.contains(['[', ']']) {
                    return Err("must not have a key that is empty or holds a square bracket");
                }
                self.nest(&format!("{key}[{name}]"), member, pairs)
            }),
            scalar => {
                pairs.push(self.pair(key, &self.escape(&plain(scalar))?)?);
                Ok(())
            }
        }
    }

    fn pair(self, key: &str, escaped: &str) -> Result<Pair, Problem> {
        Ok(Pair(match self.style {
            Some(Style::Cookie) if key.contains('=') => {
                return Err("must not have a key that holds `=`");
            }
            Some(Style::Cookie) => format!("{}={escaped}", self.escape(key)?),
            _ => format!("{}={escaped}", utf8_percent_encode(key, NAME)),
        }))
    }

    /// A value that has a media type is one string in that type.
    fn serialized(self, value: &Value) -> Cow<'_, Value> {
        match self.format {
            Some(Format::Json) => Cow::Owned(value.to_string().into()),
            _ => Cow::Borrowed(value),
        }
    }

    /// The escaped pieces that delimiters go between.
    fn parts(self, value: &Value) -> Result<Vec<String>, Problem> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.piece(&plain(item))).collect(),
            Value::Object(members) => {
                let between = if self.explode {
                    "="
                } else {
                    self.delimiter().1
                };
                let member = |(key, member): (&String, _)| {
                    Ok([self.piece(key)?, self.piece(&plain(member))?].join(between))
                };
                members.iter().map(member).collect()
            }
            scalar => Ok(vec![self.escape(&plain(scalar))?]),
        }
    }

    /// One of several pieces, which must not look like two.
    fn piece(self, text: &str) -> Result<String, Problem> {
        let (delimiter, _) = self.delimiter();
        let is_escaped =
            delimiter == "," && self.place != Place::Header && self.style != Some(Style::Cookie);
        let is_spelled =
            self.reserved && percent_decode_str(text).any(|byte| [byte] == delimiter.as_bytes());
        if !is_escaped && (text.contains(delimiter) || is_spelled) {
            return Err("has an item that holds the character which separates its items");
        }
        let escaped = self.escape(text)?;
        Ok(match self.style {
            _ if self.place == Place::Header => escaped,
            Some(Style::Label) => escaped.replace('.', "%2E"),
            _ if self.reserved => escaped.replace(',', "%2C").replace('=', "%3D"),
            _ => escaped,
        })
    }

    /// As it is, and as it stands in a URL.
    fn delimiter(self) -> (&'static str, &'static str) {
        match self.style {
            Some(Style::SpaceDelimited) => (" ", "%20"),
            Some(Style::PipeDelimited) => ("|", "%7C"),
            Some(Style::TabDelimited) => ("\t", "%09"),
            _ => (",", ","),
        }
    }

    fn escape(self, text: &str) -> Result<String, Problem> {
        if self.style == Some(Style::Cookie) && text.contains(|c: char| c == ';' || c.is_control())
        {
            return Err("must not hold a semicolon or a control character");
        }
        if self.place == Place::Header || self.style == Some(Style::Cookie) {
            return Ok(text.to_owned());
        }
        let mut escaped = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(at) = self.kept_escape(rest) {
            escaped.extend([&self.escape_all(&rest[..at]), &rest[at..at + 3]]);
            rest = &rest[at + 3..];
        }
        Ok(escaped + &self.escape_all(rest))
    }

    fn escape_all(self, text: &str) -> String {
        let set = match (self.reserved, self.place) {
            (false, _) => STRICT,
            (true, Place::Path) => RESERVED,
            (true, _) => RESERVED_IN_QUERY,
        };
        let escaped = utf8_percent_encode(text, set).to_string();
        if self.slashes {
            return escaped.replace("%2F", "/");
        }
        escaped
    }

    /// Where the first escape is that `allowReserved` lets through (RFC 6570, 3.2.3).
    fn kept_escape(self, text: &str) -> Option<usize> {
        if !self.reserved {
            return None;
        }
        text.as_bytes().windows(3).position(|triple| {
            let mut decoded = percent_decode(triple);
            let (Some(byte), None) = (decoded.next(), decoded.next()) else {
                return false;
            };
            // In a path these could spell a way out of it, for a server that decodes first.
            self.place != Place::Path || !(b"./\\;%".contains(&byte) || byte.is_ascii_control())
        })
    }
}

#[cfg(test)]
#[path = "style_tests.rs"]
mod tests;
