//! Finds the names that text gives values to: `NAME=x`, `name: x`, `"name": "x"` and
//! `<name>x</name>`. The entry points are [`Scan::assignment`] and [`Scan::element`].

use std::ops::Range;

use memchr::memmem;

use super::label::Label;
use super::literal::{Look, is_quoted_secret, look_of};
use super::value::Place;
use super::{Scan, is_blank, is_placeholder, is_word, skip, skip_back, starts_like};
use crate::sensitive::{is_pair_name, is_pair_value};
use crate::words::packed::{WordSet, words};

/// How far a name, or the space around it, is followed.
pub(super) const LONGEST_NAME: usize = 80;

/// How far the value of a name/value pair may be from its name.
const PAIR_REACH: usize = 120;

static SESSIONS: WordSet = WordSet::new("session sessionid sess sid auth");

impl<'a> Scan<'a> {
    /// Looks at a `:` or `=`.
    #[inline]
    pub(super) fn assignment(&mut self, sign: Range<usize>) -> Option<usize> {
        // This spares every time of day a judgement.
        if matches!(self.behind(sign.start, 2), [b'0'..=b'9', b'0'..=b'9'])
            && self.bytes[sign.start] == b':'
            && self.byte(sign.end)?.is_ascii_digit()
        {
            return None;
        }
        self.named_value(sign)
    }

    fn named_value(&mut self, sign: Range<usize>) -> Option<usize> {
        let name = self.name_before(sign.start)?;
        let (start, place) = match self.ahead(sign.start, 3) {
            [b':', b':', ..] => return None,
            b"===" => (sign.end + 2, Place::Code),
            b":**" => (sign.end + 2, Place::Sentence),
            // A shell's default: `${PASSWORD:-x}`.
            [b':', b'-', ..] if self.behind(name.start, 2) == b"${" => (sign.end + 1, Place::Flag),
            [b'=', b'=', ..] => (sign.end + 1, Place::Code),
            [b'=', b'>', ..] | [b':', b'=', ..] => (sign.end + 1, Place::Sentence),
            _ => (sign.end, self.place(&name, &sign)?),
        };
        let word = &self.text[name.clone()];
        if place == Place::Query {
            // A badge's token is made to be published.
            let is_badge = self.behind(name.start, 10) == b"badge.svg?";
            if word.eq_ignore_ascii_case("token") && (is_badge || self.is_page_link(name.start)) {
                return None;
            }
            if self.link_parameter(name.clone()) {
                return self.value(Label::doubtful(word), start, place);
            }
        }
        if let Some(label) = self.label(word, start) {
            return self.value(label, start, place);
        }
        if self.is_session_cookie(name.clone()) {
            return self.value(Label::doubtful(word), start, place);
        }
        if self.bytes[sign.start] == b'=' {
            return self.typed_declaration(name.start, start);
        }
        self.value(self.long_label(name)?, start, Place::Sentence)
    }

    /// Elsewhere, a session's id is often only the id of a record.
    fn is_session_cookie(&self, name: Range<usize>) -> bool {
        if !matches!(self.behind(name.start, 2), b"; " | b": ") || self.byte(name.end) != Some(b'=')
        {
            return false;
        }
        let line = skip_back(self.bytes, name.start, 400, |byte| byte != b'\n');
        SESSIONS.has_any(words(&self.text[name.clone()]))
            && memmem::find(&self.bytes[line..name.start], b"ookie: ").is_some()
    }

    /// In `password: &str = "x"` and `var password string = "x"` a type stands before the sign.
    fn typed_declaration(&mut self, kind: usize, start: usize) -> Option<usize> {
        if !matches!(
            self.ahead(start, 3),
            [b' ', b'"' | b'\'', _] | [b' ', b'b', b'"']
        ) {
            return None;
        }
        let is_type = |byte| is_word(byte) || b" &'[<".contains(&byte);
        let colon = skip_back(self.bytes, kind, 24, is_type);
        let end = match self.byte_before(colon) {
            Some(b':') => colon - 1,
            _ if self.bytes[kind..].starts_with(b"string") => kind,
            _ => return None,
        };
        let label = Label::of(&self.text[self.name_before(end)?])?;
        self.value(label, start, Place::Code)
    }

    /// Looks at a `<`.
    pub(super) fn element(&mut self, open: usize) -> Option<usize> {
        let name = open + 1..skip(self.bytes, open + 1, |byte| is_word(byte) || byte == b':');
        if name.is_empty() || name.len() > LONGEST_NAME {
            return None;
        }
        let close = name.end + memchr::memchr2(b'>', b'<', &self.bytes[name.end..])?;
        let name = &self.text[name];
        if self.bytes[close] != b'>' || self.bytes[close - 1] == b'/' {
            return None;
        }
        let label = self.label(name, close + 1)?;
        let start = skip(self.bytes, close + 1, |byte| byte.is_ascii_whitespace());
        if let Some(data) = self.bytes[start..].strip_prefix(b"<![CDATA[") {
            let start = self.bytes.len() - data.len();
            return self.withhold(start..start + memmem::find(data, b"]]>").unwrap_or(data.len()));
        }
        // Without its end tag, `<password>` is a placeholder in a sentence.
        let end = start + memchr::memchr(b'<', &self.bytes[start..])?;
        let value = self.text[start..end].trim_ascii_end();
        let is_closed = self.bytes[end + 1..]
            .strip_prefix(b"/")?
            .starts_with(name.as_bytes());
        let is_secret = is_quoted_secret(label, value)
            || look_of(value) == Look::Word && !is_placeholder(value);
        if is_closed && is_secret {
            // The pass goes on through the attributes.
            self.withhold(start..start + value.len());
        }
        None
    }

    /// What the value at `start` is withheld as: under its own name, or as the end of a pair.
    fn label(&mut self, name: &'a str, start: usize) -> Option<Label<'a>> {
        if let Some(label) = Label::of(name) {
            return Some(label);
        }
        if let Some((label, named_at)) = self.pair
            && start < named_at + PAIR_REACH
            && is_pair_value(name)
        {
            self.pair = None;
            // The next item of a YAML list has a name of its own.
            let mut lines = self.text.get(named_at..start)?.lines().skip(1);
            let is_next_item = lines.any(|line| line.trim_start().starts_with("- "));
            return (!is_next_item).then_some(label);
        }
        if is_pair_name(name) {
            let ahead = self.ahead(start, LONGEST_NAME);
            let from = skip(ahead, 0, |byte| is_blank(byte) || is_quote(byte));
            let named = self
                .text
                .get(start + from..start + skip(ahead, from, is_name));
            self.pair = named.and_then(Label::of).map(|label| (label, start));
        }
        None
    }

    /// A label of several words in another language: "mot de passe", "секретный ключ".
    fn long_label(&self, name: Range<usize>) -> Option<Label<'a>> {
        let before = self.behind(name.start, 4);
        let is_joined = [b" de ", b" da ", b" do ", b" du "]
            .iter()
            .any(|joint| before == *joint);
        if !before.ends_with(b" ")
            || before.is_ascii() && !is_joined && self.text[name.clone()].is_ascii()
        {
            return None;
        }
        let gap = name.start - if is_joined { 4 } else { 1 };
        Label::of(&self.text[self.name_start(gap)..name.end])
    }

    /// The name that is given the value at `start`, or nothing.
    pub(super) fn name_of(&self, start: usize) -> &'a str {
        let end = skip_back(self.bytes, start, 8, |byte| {
            is_blank(byte) || is_quote(byte)
        });
        if !matches!(self.byte_before(end), Some(b'=' | b':' | b'>')) {
            return "";
        }
        self.name_before(end - 1)
            .map_or("", |name| &self.text[name])
    }

    pub(super) fn name_before(&self, sign: usize) -> Option<Range<usize>> {
        let end = skip_back(self.bytes, sign, LONGEST_NAME, is_blank);
        let end = skip_back(self.bytes, end, 8, |byte| {
            is_quote(byte) || b"[]*`".contains(&byte)
        });
        let mut start = self.name_start(end);
        // In escaped text a name may follow the `n` of a line break.
        if self.byte_before(start) == Some(b'\\') && b"nrt".contains(&self.bytes[start]) {
            start += 1;
        }
        (start < end).then(|| self.with_qualifier(start)..end)
    }

    fn name_start(&self, end: usize) -> usize {
        let start = skip_back(self.bytes, end, LONGEST_NAME, is_name);
        if self.byte_before(start).is_none_or(|byte| byte.is_ascii()) {
            return start;
        }
        let letters = self.text[..start].chars().rev().take(24);
        let letters = letters.take_while(|&c| c.is_alphanumeric() || c == '_');
        start - letters.map(char::len_utf8).sum::<usize>()
    }

    /// Takes in the word before a name, for labels such as "API key" and "page token".
    fn with_qualifier(&self, start: usize) -> usize {
        let rest = &self.bytes[start..];
        if self.byte_before(start) != Some(b' ')
            || !["key", "token", "code", "number"]
                .iter()
                .any(|head| starts_like(rest, head))
        {
            return start;
        }
        let qualifier = skip_back(self.bytes, start - 1, 20, |byte| byte.is_ascii_alphabetic());
        if qualifier == start - 1 {
            start
        } else {
            qualifier
        }
    }

    fn place(&self, name: &Range<usize>, sign: &Range<usize>) -> Option<Place> {
        let before = self.byte_before(name.start);
        let is_equals = self.bytes[sign.start] == b'=';
        if is_equals && !is_blank(self.bytes[sign.start - 1]) {
            let in_query = matches!(before, Some(b'?' | b'&' | b'#'))
                || self.behind(name.start, 5) == b"&amp;";
            return Some(if in_query {
                Place::Query
            } else {
                Place::Setting { after: before }
            });
        }
        let is_spaced = sign.len() > 1
            || self
                .byte(sign.end)
                .is_none_or(|byte| byte.is_ascii_whitespace() || is_quote(byte));
        // These are steps of an ARN, a path or a scope, not names: `arn:aws:secret:db`.
        if !is_spaced && matches!(before, Some(b':' | b'/' | b'$' | b'`' | b'{')) {
            return None;
        }
        // The colon of `is_set ? "password" : "text"` gives nothing a value.
        if !is_equals && self.behind(name.start, 3).contains(&b'?') {
            return None;
        }
        if !is_spaced || !self.starts_line(name.start) {
            return Some(Place::Sentence);
        }
        let indent = name.start - self.margin(name.start);
        Some(if is_equals {
            Place::Property
        } else {
            Place::Line { indent }
        })
    }

    pub(super) fn starts_line(&self, at: usize) -> bool {
        matches!(
            self.byte_before(self.margin(at)),
            None | Some(b'\n' | b'\r')
        )
    }

    /// Where the indentation before `at` starts. The marks of lists, diffs and dumps are part of it.
    fn margin(&self, at: usize) -> usize {
        skip_back(self.bytes, at, LONGEST_NAME, |byte| {
            is_blank(byte) || b"-+<>".contains(&byte)
        })
    }
}

fn is_name(byte: u8) -> bool {
    is_word(byte) || byte == b'.'
}

/// A quote, or the backslash that escapes one.
pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\')
}
