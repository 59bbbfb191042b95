//! Finds where the value of a secret name ends. The entry point is [`Scan::value`].

use std::ops::Range;

use super::assignment::is_withheld;
use super::{Scan, is_blank, is_word, skip, skip_back};
use crate::naming::MARK;
use crate::sensitive::Kind;
use crate::words::packed::{Word, WordSet};

/// Where an assignment stands, which decides how far a value without quotes runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// `?name=value`: to the next parameter.
    Query,
    /// `NAME=value`: to a space, or to the next setting.
    Setting,
    /// `name: value` at the start of a line, as in YAML or a header: to the end of the line.
    Line { indent: usize },
    /// `name: value` anywhere else: one word.
    Sentence,
}

/// Words that go on with a sentence or name a type: "password: must not be empty".
static REMARKS: WordSet = WordSet::new(
    "is are was must should can cannot may has does not no the a an this your it please too required \
     optional invalid missing expired incorrect wrong empty unknown revoked field value expected \
     to and or flag option string str text int integer number boolean bool object provided given \
     click contact see try enter",
);

/// Values that stand for the lack of one.
const BLANKS: [&str; 9] = [
    "null",
    "nil",
    "none",
    "undefined",
    "true",
    "false",
    "~",
    MARK,
    "[redacted]",
];

/// The schemes of an `Authorization` header, which stand before the secret.
const SCHEMES: [&str; 12] = [
    "bearer ",
    "basic ",
    "token ",
    "digest ",
    "apikey ",
    "api-key ",
    "key ",
    "jwt ",
    "oauth ",
    "bot ",
    "ssws ",
    "negotiate ",
];

impl Scan<'_> {
    /// Withholds the value that follows the sign of an assignment.
    pub(super) fn value(&mut self, name: &str, after_sign: usize, place: Place) -> Option<usize> {
        let start = skip(self.bytes, after_sign, is_blank);
        // In `href="?token=">` the quote closes the text around an empty value.
        if matches!(place, Place::Query | Place::Setting)
            && matches!(self.ahead(start, 2), [b'"' | b'\'', b' ' | b'>' | b')'])
        {
            return None;
        }
        if let Some((inside, end)) = self.quoted(start) {
            self.withhold_unless_placeholder(inside);
            return Some(end);
        }
        match (self.byte(start)?, place) {
            (_, Place::Query | Place::Setting) if start > after_sign => None,
            (b'[', Place::Line { .. } | Place::Sentence) => self.inline_list(start, place),
            (b'{', Place::Line { .. } | Place::Sentence) => None,
            (b'\n' | b'\r', Place::Line { indent }) => self.lines_below(name, start, indent),
            (b'|' | b'>', Place::Line { indent }) if self.line_end(start) - start <= 3 => {
                self.block(start, indent)
            }
            _ => self.bare(name, start, place),
        }
    }

    fn withhold_unless_placeholder(&mut self, value: Range<usize>) {
        if !is_placeholder(&self.bytes[value.clone()]) {
            self.withhold(value);
        }
    }

    /// The inside of a quoted value, and the end of its closing quote. In JSON inside JSON the
    /// quotes are escaped, and a quote of the value itself has still more backslashes.
    fn quoted(&self, start: usize) -> Option<(Range<usize>, usize)> {
        let open = skip(self.bytes, start, |byte| byte == b'\\');
        let quote = self.byte(open).filter(|byte| b"\"'`".contains(byte))?;
        let (escapes, inside) = (open - start, open + 1);
        let mut from = inside;
        while let Some(offset) = memchr::memchr(quote, &self.bytes[from..]) {
            let at = from + offset;
            let backslashes = at - skip_back(self.bytes, at, offset, |byte| byte == b'\\');
            if quote == b'\'' && self.byte(at + 1) == Some(quote) {
                from = at + 2;
            } else if backslashes % (2 * escapes + 2) <= escapes {
                return Some((inside..at - backslashes.min(escapes), at + 1));
            } else {
                from = at + 1;
            }
        }
        Some((inside..self.bytes.len(), self.bytes.len()))
    }

    fn bare(&mut self, name: &str, start: usize, place: Place) -> Option<usize> {
        let has_scheme = |scheme: &&str| {
            self.ahead(start, scheme.len())
                .eq_ignore_ascii_case(scheme.as_bytes())
        };
        let scheme = SCHEMES.into_iter().find(has_scheme);
        let start = start + scheme.map_or(0, str::len);
        let word = start..self.word_end(start, place);
        let value = &self.bytes[word.clone()];
        let is_count = value.iter().all(u8::is_ascii_digit)
            && value.len() < 6
            && !is_withheld(name, Kind::Number);
        let is_remark = !matches!(place, Place::Query | Place::Setting)
            && value.iter().all(u8::is_ascii_alphabetic)
            && REMARKS.has(Word::new(&self.text[word.clone()]));
        if is_count || is_remark || is_placeholder(value) {
            return Some(word.end);
        }
        match place {
            Place::Line { .. } => self.withhold(start..self.line_end(start)),
            _ => self.withhold(word),
        }
    }

    /// The end of a value without quotes. Punctuation inside a password is part of it, unless
    /// another setting or the end of the word follows.
    fn word_end(&self, start: usize, place: Place) -> usize {
        if self.bytes[start..].starts_with(MARK.as_bytes()) && self.ends_word(start + MARK.len()) {
            return start + MARK.len();
        }
        let ends_at = |at: usize| match self.bytes[at] {
            b'&' | b'#' | b')' | b'\'' | b'"' | b'<' | b'>' | b'\\' if place == Place::Query => {
                true
            }
            b'&' | b';' | b',' if self.starts_setting(at + 1) => true,
            b';' | b',' | b')' | b']' | b'"' | b'\'' | b'`' => self.ends_word(at + 1),
            b'}' if self.bytes[start] != b'{' && self.bytes[start] != b'$' => {
                self.ends_word(at + 1)
            }
            b'\\' => matches!(self.byte(at + 1), Some(b'n' | b'r' | b'"')) && at > start,
            b'<' => self.byte(at + 1) == Some(b'/'),
            byte => byte.is_ascii_whitespace(),
        };
        (start..self.bytes.len())
            .find(|&at| ends_at(at))
            .unwrap_or(self.bytes.len())
    }

    fn ends_word(&self, at: usize) -> bool {
        self.byte(at)
            .is_none_or(|next| next.is_ascii_whitespace() || b",.}]\"`".contains(&next))
    }

    fn starts_setting(&self, at: usize) -> bool {
        let ahead = self.ahead(at, 40);
        let end = skip(ahead, 0, |byte| is_word(byte) || b" .%[]".contains(&byte));
        end > 0 && ahead.get(end) == Some(&b'=')
    }

    /// `["a", "b"]`. A list of objects is left to the pass, which judges their members.
    fn inline_list(&mut self, open: usize, place: Place) -> Option<usize> {
        let mut at = open + 1;
        loop {
            at = skip(self.bytes, at, |byte| {
                byte.is_ascii_whitespace() || byte == b','
            });
            let bare = || at..skip(self.bytes, at, |byte| !b",[]{}\n".contains(&byte));
            let (item, end) = match self.quoted(at) {
                Some(quoted) => quoted,
                None if place == Place::Sentence
                    || ["", "withheld"].contains(&&self.text[bare()]) =>
                {
                    return Some(at);
                }
                None => (bare(), bare().end),
            };
            self.withhold_unless_placeholder(item);
            at = end;
        }
    }

    /// A YAML block scalar: the following lines that are indented further than the name.
    fn block(&mut self, header: usize, indent: usize) -> Option<usize> {
        let (first, _) = self
            .next_line(header)
            .filter(|&(_, depth)| depth > indent)?;
        let mut end = self.line_end(first);
        while let Some((start, _)) = self.next_line(end).filter(|&(_, depth)| depth > indent) {
            end = self.line_end(start);
        }
        self.withhold(first..end)
    }

    /// A YAML list of scalars, a scalar on a line of its own, or a map that holds only secrets.
    /// Any other mapping is left to the pass.
    fn lines_below(&mut self, name: &str, mut end: usize, indent: usize) -> Option<usize> {
        while let Some((start, depth)) = self.next_line(end) {
            let line = &self.text[start..self.line_end(start)];
            let item = match line.strip_prefix("- ") {
                Some(item) if depth >= indent => item,
                None if depth > indent => line,
                _ => break,
            };
            let item = match item.split_once(": ") {
                Some((_, value)) if item == line && is_withheld(name, Kind::Map) => value,
                None if !item.ends_with(':') => item,
                _ => break,
            };
            end = start + line.len();
            self.withhold_unless_placeholder(end - item.len()..end);
        }
        Some(end)
    }

    /// Where the text of the next line that has any starts, and how far it is indented.
    fn next_line(&self, from: usize) -> Option<(usize, usize)> {
        let start = skip(self.bytes, self.line_end(from), |byte| {
            byte.is_ascii_whitespace()
        });
        self.byte(start)?;
        Some((start, start - skip_back(self.bytes, start, start, is_blank)))
    }
}

/// Whether the value only shows where a secret would go: `null`, `***`, `${TOKEN}`, `<password>`.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        name.iter()
            .all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
    };
    match value {
        [b'$', b'{', ..] | [b'{', b'{', ..] => true,
        [b'$', name @ ..] if is_variable(name) => true,
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] => !name.iter().any(u8::is_ascii_digit),
        _ => {
            value.iter().all(|byte| b"*.".contains(byte))
                || BLANKS
                    .iter()
                    .any(|blank| value.eq_ignore_ascii_case(blank.as_bytes()))
        }
    }
}
