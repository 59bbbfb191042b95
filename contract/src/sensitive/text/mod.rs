//! Finds secrets inside free text. The entry point is [`secrets_in`].
//!
//! One pass walks the text. A notable byte may start a detector, and each detector
//! either looks a bounded distance or has the pass skip what it read, so the time is linear.

mod argument;
mod assignment;
mod encoded;
mod ids;
mod issuers;
mod label;
mod links;
mod literal;
mod numbers;
mod placeholder;
mod shapes;
#[cfg(test)]
mod tests;
mod value;

use std::ops::Range;

pub(super) use links::is_link_with_token;
pub(super) use numbers::is_card_number;
pub use placeholder::{is_placeholder, is_remark};

/// No shorter text holds a secret and the name that tells of it.
const SHORTEST_TEXT: usize = "pw=1234".len();

const WIDE_COLON: &[u8] = "：".as_bytes();

/// Pushes the byte ranges of the secret values in `text`. They lie on character boundaries, and
/// may overlap.
#[inline]
pub fn secrets_in(text: &str, found: &mut Vec<Range<usize>>) {
    if text.len() >= SHORTEST_TEXT {
        Scan::new(text, found).run();
    }
}

/// A pass over one text. Its detectors return where the pass should go on, if they read ahead.
struct Scan<'a> {
    text: &'a str,
    bytes: &'a [u8],
    found: &'a mut Vec<Range<usize>>,
    /// The secret that a `name` just named, and where. A `value` may follow.
    pair: Option<(label::Label<'a>, usize)>,
    /// Up to here, nothing is decoded as base64.
    decoded_until: usize,
}

impl<'a> Scan<'a> {
    fn new(text: &'a str, found: &'a mut Vec<Range<usize>>) -> Self {
        Self {
            text,
            bytes: text.as_bytes(),
            found,
            pair: None,
            decoded_until: 0,
        }
    }

    fn run(&mut self) {
        let (bytes, mut from) = (self.bytes, 0);
        while let Some(at) = next_notable(bytes, from) {
            let mut next = at + 1;
            let read_to = match bytes[at] {
                byte if is_word(byte) => {
                    next = word_end(bytes, next);
                    self.word(skip_back(bytes, at, at - from, is_word)..next)
                }
                b':' if bytes[next..].starts_with(b"//") => self.url(next + 2),
                b':' | b'=' => self.assignment(at..next),
                b'"' | b'\'' => self.argument(at),
                b'<' => self.element(at),
                b'$' => self.password_hash(at),
                b'~' => self.entra_secret(at),
                _ if bytes[at..].starts_with(WIDE_COLON) => {
                    self.assignment(at..at + WIDE_COLON.len())
                }
                _ => None,
            };
            from = read_to.map_or(next, |end| end.max(next));
        }
    }
}

impl Scan<'_> {
    fn withhold(&mut self, range: Range<usize>) -> Option<usize> {
        let end = range.end;
        if !range.is_empty() {
            self.found.push(range);
        }
        Some(end)
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.bytes.get(at).copied()
    }

    fn byte_before(&self, at: usize) -> Option<u8> {
        self.byte(at.checked_sub(1)?)
    }

    /// The text from `at` on, cut at `limit` bytes.
    fn ahead(&self, at: usize, limit: usize) -> &[u8] {
        let rest = self.bytes.get(at..).unwrap_or_default();
        &rest[..rest.len().min(limit)]
    }

    /// The text up to `at`, cut at `limit` bytes.
    fn behind(&self, at: usize, limit: usize) -> &[u8] {
        &self.bytes[at.saturating_sub(limit)..at]
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.bytes[from..])
            .map_or(self.bytes.len(), |length| from + length)
    }
}

/// Letters, digits, `_` and `-`: what names and tokens are made of.
const WORD: u8 = 1;
/// Every secret has such a byte in it or before it. Most of a sentence has none.
const NOTABLE: u8 = 2;

fn class(byte: u8) -> u8 {
    static CLASSES: [u8; 256] = {
        let (mut classes, mut byte) = ([0; 256], 0u8);
        while byte.is_ascii() {
            classes[byte as usize] = match byte {
                b'a'..=b'z' => WORD,
                b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' => WORD | NOTABLE,
                b':' | b'=' | b'<' | b'$' | b'~' | b'"' | b'\'' => NOTABLE,
                _ => 0,
            };
            byte += 1;
        }
        classes[WIDE_COLON[0] as usize] = NOTABLE;
        classes
    };
    CLASSES[usize::from(byte)]
}

fn is_word(byte: u8) -> bool {
    class(byte) & WORD != 0
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The end of the run of bytes from `from` that pass the test.
fn skip(bytes: &[u8], from: usize, test: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| test(byte)).count()
}

/// The start of the run of at most `limit` bytes before `to` that pass the test.
fn skip_back(bytes: &[u8], to: usize, limit: usize, test: impl Fn(u8) -> bool) -> usize {
    to - bytes[..to]
        .iter()
        .rev()
        .take(limit)
        .take_while(|&&byte| test(byte))
        .count()
}

fn next_notable(bytes: &[u8], mut from: usize) -> Option<usize> {
    // Eight bytes share one branch.
    while let Some(chunk) = bytes[from..].first_chunk::<8>() {
        let notable = u64::from_le_bytes(chunk.map(|byte| class(byte) & NOTABLE));
        if notable != 0 {
            return Some(from + notable.trailing_zeros() as usize / 8);
        }
        from += 8;
    }
    (from..bytes.len()).find(|&at| class(bytes[at]) & NOTABLE != 0)
}

fn word_end(bytes: &[u8], mut from: usize) -> usize {
    while let Some(chunk) = bytes[from..].first_chunk::<8>() {
        let others = u64::from_le_bytes(chunk.map(|byte| !class(byte) & WORD));
        if others != 0 {
            return from + others.trailing_zeros() as usize / 8;
        }
        from += 8;
    }
    skip(bytes, from, is_word)
}

/// Whether the text starts with `prefix`, in any case.
fn starts_like(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}
