//! Finds the names that text gives values to, and judges them: `NAME=x`, `name: x`, `"name": "x"`
//! and `<name>x</name>`. The entry points are [`Scan::assignment`] and [`Scan::element`].

use std::ops::Range;

use memchr::memmem;

use super::value::{Place, is_placeholder};
use super::{Scan, is_blank, is_word, skip, skip_back};
use crate::sensitive::{Class, Kind, is_pair_name, is_pair_value, judge_name};

/// Parameters that are secrets in a URL, though not as the names of fields.
const URL_SECRETS: [&str; 7] = [
    "sig",
    "signature",
    "x-amz-signature",
    "x-goog-signature",
    "oauth_signature",
    "hmac",
    "auth",
];

/// How far a name, or the space around it, is followed.
const LONGEST_NAME: usize = 80;

/// How far the value of a name/value pair may be from its name.
const PAIR_REACH: usize = 120;

impl Scan<'_> {
    /// Looks at a `:` or `=`.
    pub(super) fn assignment(&mut self, sign: usize) -> Option<usize> {
        let name = self.name_before(sign)?;
        let start = self.after_sign(sign)?;
        let place = self.place(&name, sign)?;
        let name = &self.text[name];
        let is_signature = place == Place::Query
            && URL_SECRETS
                .iter()
                .any(|secret| name.eq_ignore_ascii_case(secret));
        if is_signature || self.names_a_secret(name, start) {
            self.value(name, start, place)
        } else {
            None
        }
    }

    /// Looks at a word such as `--password`, whose value follows a space.
    pub(super) fn flag(&mut self, word: Range<usize>) -> Option<usize> {
        let has_value = matches!(self.ahead(word.end, 2), [b' ', next] if *next != b'-');
        let name = &self.text[word.clone()];
        if has_value && is_withheld(name, Kind::Text) {
            self.value(name, word.end, Place::Sentence)
        } else {
            None
        }
    }

    /// Looks at a `<`.
    pub(super) fn element(&mut self, open: usize) -> Option<usize> {
        let name = open + 1..skip(self.bytes, open + 1, |byte| is_word(byte) || byte == b':');
        if name.is_empty() || name.len() > LONGEST_NAME {
            return None;
        }
        let close = name.end + memchr::memchr2(b'>', b'<', &self.bytes[name.end..])?;
        let name = &self.text[name];
        if self.bytes[close] != b'>'
            || self.bytes[close - 1] == b'/'
            || !self.names_a_secret(name, close + 1)
        {
            return None;
        }
        let start = skip(self.bytes, close + 1, |byte| byte.is_ascii_whitespace());
        if let Some(data) = self.bytes[start..].strip_prefix(b"<![CDATA[") {
            let start = self.bytes.len() - data.len();
            return self.withhold(start..start + memmem::find(data, b"]]>").unwrap_or(data.len()));
        }
        // Without its end tag, `<password>` is a placeholder in a sentence.
        let end = start + memchr::memchr(b'<', &self.bytes[start..])?;
        let value = self.bytes[start..end].trim_ascii_end();
        if self.bytes[end + 1..]
            .strip_prefix(b"/")?
            .starts_with(name.as_bytes())
            && !is_placeholder(value)
        {
            // The pass goes on through the attributes.
            self.withhold(start..start + value.len());
        }
        None
    }

    /// Whether the value at `start` is withheld under this name, alone or as the end of a pair.
    fn names_a_secret(&mut self, name: &str, start: usize) -> bool {
        if is_withheld(name, Kind::Text) {
            return true;
        }
        if start < self.pair_until && is_pair_value(name) {
            let named_at = std::mem::take(&mut self.pair_until) - PAIR_REACH;
            // The next item of a YAML list has a name of its own.
            let between = self.text.get(named_at..start).unwrap_or_default();
            let opens_item = |line: &str| line.trim_start().starts_with("- ");
            return !between.lines().skip(1).any(opens_item);
        }
        if is_pair_name(name) {
            let ahead = self.ahead(start, LONGEST_NAME);
            let from = skip(ahead, 0, |byte| is_blank(byte) || is_quote(byte));
            let named = self
                .text
                .get(start + from..start + skip(ahead, from, is_name));
            let is_secret = named.is_some_and(|named| is_withheld(named, Kind::Text));
            self.pair_until = if is_secret { start + PAIR_REACH } else { 0 };
        }
        false
    }

    /// The name that is given the value at `start`, or nothing.
    pub(super) fn name_of(&self, start: usize) -> &str {
        let end = skip_back(self.bytes, start, 8, |byte| {
            is_blank(byte) || is_quote(byte)
        });
        let sign = end
            .checked_sub(1)
            .filter(|&sign| b"=:>".contains(&self.bytes[sign]));
        sign.and_then(|sign| self.name_before(sign))
            .map_or("", |name| &self.text[name])
    }

    fn name_before(&self, sign: usize) -> Option<Range<usize>> {
        let end = skip_back(self.bytes, sign, LONGEST_NAME, is_blank);
        let end = skip_back(self.bytes, end, 8, |byte| {
            is_quote(byte) || byte == b']' || byte == b'*'
        });
        // No name ends in two digits, and this spares every time of day a judgement.
        if matches!(self.bytes[..end], [.., b'0'..=b'9', b'0'..=b'9'])
            && self.byte(sign + 1)?.is_ascii_digit()
        {
            return None;
        }
        let mut start = skip_back(self.bytes, end, LONGEST_NAME, is_name);
        // In escaped text a name may follow the `n` of a line break.
        start += usize::from(
            self.byte_before(start) == Some(b'\\') && b"nrt".contains(&self.bytes[start]),
        );
        (start + 2 <= end).then(|| self.with_qualifier(start)..end)
    }

    /// Takes in the word before a name, for labels such as "API key" and "page token".
    fn with_qualifier(&self, start: usize) -> usize {
        let is_short = |word: &&str| {
            self.ahead(start, word.len())
                .eq_ignore_ascii_case(word.as_bytes())
        };
        if self.byte_before(start) == Some(b' ')
            && ["key", "token", "code", "number"].iter().any(is_short)
        {
            skip_back(self.bytes, start - 1, 20, |byte| byte.is_ascii_alphabetic())
        } else {
            start
        }
    }

    /// Where the value starts, unless the sign is part of `==` or `::`.
    fn after_sign(&self, sign: usize) -> Option<usize> {
        match self.ahead(sign, 3) {
            [b'=', b'=', ..] | [b':', b':', ..] => None,
            [b'=', b'>', ..] | [b':', b'=', ..] | b":**" => {
                Some(sign + 2 + usize::from(self.bytes[sign + 1] == b'*'))
            }
            _ => Some(sign + 1),
        }
    }

    fn place(&self, name: &Range<usize>, sign: usize) -> Option<Place> {
        let before = self.byte_before(name.start);
        let is_spaced = self
            .byte(sign + 1)
            .is_none_or(|byte| byte.is_ascii_whitespace() || is_quote(byte) || byte == b'*');
        if self.bytes[sign] == b'=' && !is_blank(self.bytes[sign - 1]) {
            let in_query = matches!(before, Some(b'?' | b'&' | b'#'))
                || self.bytes[..name.start].ends_with(b"&amp;");
            return Some(if in_query {
                Place::Query
            } else {
                Place::Setting
            });
        }
        // These are steps of an ARN, a path or a scope, not names: `arn:aws:secret:db`.
        if !is_spaced && matches!(before, Some(b':' | b'/' | b'$' | b'`')) {
            return None;
        }
        let margin = skip_back(self.bytes, name.start, LONGEST_NAME, |byte| {
            is_blank(byte) || byte == b'-'
        });
        Some(match self.byte_before(margin) {
            None | Some(b'\n' | b'\r') if is_spaced => Place::Line {
                indent: name.start - margin,
            },
            _ => Place::Sentence,
        })
    }
}

pub(super) fn is_withheld(name: &str, kind: Kind) -> bool {
    judge_name(name, "", kind).is_some_and(|found| found.class != Class::Personal)
}

fn is_name(byte: u8) -> bool {
    is_word(byte) || byte == b'.'
}

/// A quote, or the backslash that escapes one.
fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\')
}
