//! Finds where the value of a secret name ends. The entry point is [`Scan::value`].

use std::ops::Range;

use super::label::Label;
use super::literal::{Look, Setting, is_bare_secret, is_plain_phrase, is_quoted_secret, look_of};
use super::{Scan, is_blank, is_placeholder, is_remark, is_word, skip, skip_back, starts_like};
use crate::sensitive::Kind;

/// Where a value stands, which decides how far it runs without quotes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// `?name=value`: to the next parameter.
    Query,
    /// `NAME=value`, and the byte before the name: to a space, or to the next setting.
    Setting { after: Option<u8> },
    /// `--name value`: one word.
    Flag,
    /// `name: value` at the start of a line, as in YAML or a header: to the end of the line.
    Line { indent: usize },
    /// `name = value` at the start of a line, as in an INI file.
    Property,
    /// `name: value` or `name = value` anywhere else: one word.
    Sentence,
    /// Where only a value in quotes is a literal.
    Code,
}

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

/// What may stand before the quote of a literal in source code.
const OPENERS: [&str; 12] = [
    "b",
    "r",
    "u",
    "f",
    "L",
    "N",
    "@",
    "r#",
    "Some(",
    "String::from(",
    "SecretStr(",
    "[]byte(",
];

/// How far a line is read to tell what a value is.
const REACH: usize = 200;

impl Scan<'_> {
    /// Withholds the value that follows the sign of an assignment.
    pub(super) fn value(
        &mut self,
        mut label: Label,
        after_sign: usize,
        place: Place,
    ) -> Option<usize> {
        let start = skip(self.bytes, after_sign, is_blank);
        if let Some(quote) = self.quote_at(start) {
            // Manuals put names between backticks.
            label.is_certain &= self.bytes[quote.end - 1] != b'`';
            let (inside, _) = self.quoted(quote)?;
            return self.withhold_quoted(label, inside);
        }
        match (self.byte(start)?, place) {
            (_, Place::Code) => None,
            (_, Place::Query | Place::Setting { .. }) if start > after_sign => None,
            (b'[', Place::Line { .. } | Place::Property | Place::Sentence) => {
                self.inline_list(label, start)
            }
            (b'\n' | b'\r', Place::Line { indent }) => self.lines_below(label, start, indent),
            (b'\n' | b'\r', Place::Property) => {
                let (next, _) = self.next_line(start)?;
                let (inside, _) = self.quoted(self.quote_at(next)?)?;
                self.withhold_quoted(label, inside)
            }
            (b'|' | b'>', Place::Line { indent }) if self.rest_of_line(start).len() <= 3 => {
                self.block(start, indent)
            }
            _ => self.bare(label, start, place),
        }
    }

    /// The quote, with any backslashes before it, of a literal that starts at `start`.
    fn quote_at(&self, start: usize) -> Option<Range<usize>> {
        let rest = &self.bytes[start..];
        let opener = OPENERS.iter().find(|opener| {
            matches!(
                rest.strip_prefix(opener.as_bytes()),
                Some([b'"' | b'\'', ..])
            )
        });
        let start = start + opener.map_or(0, |opener| opener.len());
        let quote = start + skip(self.ahead(start, 16), 0, |byte| byte == b'\\');
        b"\"'`"
            .contains(&self.byte(quote)?)
            .then_some(start..quote + 1)
    }

    /// The inside of a quoted value, and the end of its closing quote. In JSON inside JSON the
    /// quotes are escaped, and a quote of the value itself has still more backslashes.
    fn quoted(&self, mut open: Range<usize>) -> Option<(Range<usize>, usize)> {
        let (quote, escapes) = (self.bytes[open.end - 1], open.len() - 1);
        if self.ahead(open.end, 2) == [quote; 2] {
            open.end += 2;
        } else if self.is_closing(&open) {
            return None;
        }
        let mut from = open.end;
        loop {
            let Some(offset) = memchr::memchr3(quote, b'\n', b'\r', &self.bytes[from..]) else {
                return Some((open.end..self.bytes.len(), self.bytes.len()));
            };
            let at = from + offset;
            let backslashes = at - skip_back(self.bytes, at, offset, |byte| byte == b'\\');
            if self.bytes[at] != quote {
                return Some((open.end..at, at));
            } else if quote == b'\'' && open.len() == 1 && self.byte(at + 1) == Some(quote) {
                from = at + 2;
            } else if backslashes % (2 * escapes + 2) <= escapes {
                return Some((open.end..at - backslashes.min(escapes), at + 1));
            } else {
                from = at + 1;
            }
        }
    }

    /// Whether this quote ends a text that the name is in, as in `input("Password: ")`.
    fn is_closing(&self, quote: &Range<usize>) -> bool {
        let mark = self.bytes[quote.end - 1];
        match self.byte(quote.end) {
            None | Some(b' ' | b'\n' | b'\r') => return true,
            Some(next) if !b"),;.+%]}>:|&\\/".contains(&next) => return false,
            Some(_) => {}
        }
        let start = skip_back(self.bytes, quote.start, REACH, |byte| byte != b'\n');
        let is_quote = |&at: &usize| {
            let is_escaped = self.byte_before(at) == Some(b'\\');
            self.bytes[at] == mark && is_escaped == (quote.len() > 1)
        };
        (start..quote.start).filter(is_quote).count() % 2 == 1
    }

    /// A literal that stays is left to the pass, since a token may be inside.
    fn withhold_quoted(&mut self, label: Label, inside: Range<usize>) -> Option<usize> {
        let start = self.after_scheme(inside.start).min(inside.end);
        if is_quoted_secret(label, self.sample(start..inside.end)) {
            self.withhold(start..inside.end)
        } else {
            None
        }
    }

    /// Enough of a value to judge it by.
    fn sample(&self, value: Range<usize>) -> &str {
        let end = self.text.floor_char_boundary(value.start + REACH);
        &self.text[value.start..value.end.min(end)]
    }

    fn rest_of_line(&self, from: usize) -> &str {
        let rest = self.sample(from..self.text.len());
        &rest[..memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())]
    }

    fn after_scheme(&self, start: usize) -> usize {
        let scheme = SCHEMES
            .iter()
            .find(|scheme| starts_like(&self.bytes[start..], scheme));
        start + scheme.map_or(0, |scheme| scheme.len())
    }

    fn bare(&mut self, label: Label, value: usize, place: Place) -> Option<usize> {
        let start = self.after_scheme(value);
        let end = self.word_end(start, place, start + REACH);
        let word = self.sample(start..end);
        let line = without_comment(self.rest_of_line(start));
        let after = line.get(word.len()..).unwrap_or_default();
        if is_placeholder(line) {
            return None;
        }
        if matches!(place, Place::Line { .. })
            && (after.starts_with(' ') || start > value && line.contains("=\""))
        {
            return self.phrase(label, start, start > value);
        }
        let is_alone = after.is_empty();
        let setting = match place {
            Place::Query => Setting::Data,
            _ if start > value && is_alone => Setting::Data,
            Place::Setting { after: before } => setting_of(label, before, after),
            Place::Flag if is_alone || after.starts_with(" -") => Setting::Config,
            Place::Line { .. } if is_alone && !self.closes_braces(end) => Setting::Yaml,
            Place::Property if is_alone => Setting::Config,
            _ => Setting::Other,
        };
        // A full stop ends the sentence, not the value.
        let word = if setting == Setting::Other {
            word.trim_end_matches(['.', ':'])
        } else {
            word
        };
        if !is_bare_secret(label, word, setting) {
            return None;
        }
        if end >= start + REACH {
            return self.withhold(start..self.word_end(start, place, usize::MAX));
        }
        self.withhold(start..start + word.len())
    }

    /// Several words after `name:`: a passphrase or a header's value, unless they are prose or code.
    fn phrase(&mut self, label: Label, start: usize, has_scheme: bool) -> Option<usize> {
        let whole = self.rest_of_line(start);
        let line = without_comment(whole);
        let (first, _) = line.split_once(' ')?;
        let is_header = has_scheme || label.name.to_ascii_lowercase().ends_with("authorization");
        let is_secret = if is_header && line.contains('=')
            || label.is_regulated && first.contains(|c: char| c.is_ascii_digit())
        {
            !is_remark(line) && line.contains(|c: char| c.is_ascii_digit())
        } else if is_bare_secret(label, first, Setting::Other) {
            if line.split(' ').skip(1).all(is_plain_phrase) {
                return self.withhold(start..start + first.len());
            }
            true
        } else {
            // "Password: reset mail never arrives" is a title.
            let is_title = label.name.starts_with(char::is_uppercase) && !label.is_capitals();
            label.is_certain
                && !is_title
                && !is_remark(line)
                && line.starts_with(char::is_lowercase)
                && line.chars().all(|c| c.is_alphanumeric() || c == ' ')
        };
        if !is_secret {
            return None;
        }
        let is_cut = line.len() == whole.len();
        self.withhold(
            start..if is_cut {
                self.line_end(start)
            } else {
                start + line.len()
            },
        )
    }

    /// The last member of an object in source code has no comma to tell it from YAML.
    fn closes_braces(&self, from: usize) -> bool {
        matches!(
            self.ahead(from, REACH).trim_ascii_start(),
            [b'}' | b')', ..]
        )
    }

    /// The end of a value without quotes, sought up to `limit`. Punctuation inside a password is
    /// part of it, unless another setting or the end of the word follows.
    fn word_end(&self, start: usize, place: Place, limit: usize) -> usize {
        let opens =
            |bracket: u8, at: usize| self.behind(at, (at - start).min(40)).contains(&bracket);
        let ends_at = |at: usize| match self.bytes[at] {
            b'&' | b'#' | b')' | b'\'' | b'"' | b'<' | b'>' | b'\\' | b'`'
                if place == Place::Query =>
            {
                true
            }
            b'&' | b';' | b',' if self.starts_setting(at + 1) => true,
            b';' | b',' | b'"' | b'\'' | b'`' => self.ends_word(at + 1),
            b')' => !opens(b'(', at) && self.ends_word(at + 1),
            b']' => !opens(b'[', at) && self.ends_word(at + 1),
            b'}' => !opens(b'{', at) && self.ends_word(at + 1),
            b'\\' => matches!(self.byte(at + 1), Some(b'n' | b'r' | b'"')) && at > start,
            b'<' => self.byte(at + 1) == Some(b'/'),
            // Chinese, Japanese and Korean go on without a space.
            0xe3..=0xef => true,
            byte => byte.is_ascii_whitespace(),
        };
        let limit = self.text.ceil_char_boundary(limit);
        (start..limit).find(|&at| ends_at(at)).unwrap_or(limit)
    }

    fn ends_word(&self, at: usize) -> bool {
        self.byte(at)
            .is_none_or(|next| next.is_ascii_whitespace() || b",.;:)}]\"'`".contains(&next))
    }

    fn starts_setting(&self, at: usize) -> bool {
        let ahead = self.ahead(at, 40);
        let end = skip(ahead, 0, |byte| is_word(byte) || b" .%[]".contains(&byte));
        end > 0 && ahead.get(end) == Some(&b'=')
    }

    /// `["a", "b"]` or `[a, b]`. It ends with the first item that is no secret.
    fn inline_list(&mut self, label: Label, open: usize) -> Option<usize> {
        let mut at = open + 1;
        loop {
            let start = skip(self.bytes, at, |byte| {
                byte.is_ascii_whitespace() || byte == b','
            });
            let next = match self.quote_at(start).and_then(|quote| self.quoted(quote)) {
                Some((inside, end)) => self.withhold_quoted(label, inside).and(Some(end)),
                None => {
                    let end = skip(self.bytes, start, is_word);
                    let is_item = matches!(self.byte(end), Some(b',' | b']'))
                        && is_bare_secret(label, self.sample(start..end), Setting::Other);
                    if is_item {
                        self.withhold(start..end)
                    } else {
                        None
                    }
                }
            };
            match next {
                Some(end) => at = end,
                None => return Some(at),
            }
        }
    }

    /// A YAML block scalar: the following lines that are indented further than the name.
    fn block(&mut self, header: usize, indent: usize) -> Option<usize> {
        let (first, _) = self
            .next_line(header)
            .filter(|&(_, depth)| depth > indent)?;
        let line = self.rest_of_line(first);
        if is_placeholder(line) || is_remark(line) {
            return None;
        }
        let mut end = self.line_end(first);
        while let Some((start, _)) = self.next_line(end).filter(|&(_, depth)| depth > indent) {
            end = self.line_end(start);
        }
        self.withhold(first..end)
    }

    /// A YAML list of scalars, a scalar on a line of its own, or a map that holds only secrets.
    /// Any other mapping is left to the pass.
    fn lines_below(&mut self, label: Label, mut end: usize, indent: usize) -> Option<usize> {
        while let Some((start, depth)) = self.next_line(end) {
            let line = self.text[start..self.line_end(start)].trim_end();
            let (item, setting) = match (line.strip_prefix("- "), line.split_once(": ")) {
                (Some(item), None) if depth >= indent => (item, Setting::Other),
                (None, Some((_, value))) if depth > indent && label.admits(Kind::Map) => {
                    (value, Setting::Yaml)
                }
                (None, None) if depth > indent => (line, Setting::Other),
                _ => break,
            };
            let item = start + line.len() - item.len()..start + line.len();
            let value = self.sample(item.clone());
            if let Some((inside, _)) = self
                .quote_at(item.start)
                .and_then(|quote| self.quoted(quote))
            {
                self.withhold_quoted(label, inside)?;
            } else if !value.contains(' ')
                && !value.ends_with(':')
                && is_bare_secret(label, value, setting)
            {
                self.withhold(item.clone());
            } else if !is_placeholder(value) && look_of(value) != Look::Word {
                break;
            }
            end = item.end;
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

/// What `name=value` stands in, by the byte before it and the rest of its line.
fn setting_of(label: Label, before: Option<u8>, after: &str) -> Setting {
    let is_argument = after.starts_with([',', ')']) || before == Some(b'(');
    let is_connection_string = before == Some(b';') && label.name.starts_with(char::is_uppercase);
    let is_property = matches!(before, None | Some(b'\n')) && after.is_empty();
    if !is_argument && (label.is_capitals() || is_connection_string || is_property) {
        Setting::Data
    } else {
        Setting::Config
    }
}

fn without_comment(line: &str) -> &str {
    line.split_once(" #")
        .map_or(line, |(value, _)| value)
        .trim_end()
}
