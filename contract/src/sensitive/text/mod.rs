//! Finds secrets inside free text. The entry point is [`secrets_in`].
//!
//! One pass walks the text. A notable byte may start a detector, and each detector
//! either looks a bounded distance or has the pass skip what it read, so the time is linear.

mod assignment;
mod numbers;
mod placeholder;
mod shapes;
#[cfg(test)]
mod tests;
mod value;

use std::ops::Range;

pub(super) use numbers::is_card_number;
pub use placeholder::{is_placeholder, is_remark};

/// Pushes the byte ranges of the secret values in `text`. They lie on character boundaries, and
/// may overlap.
pub fn secrets_in(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut scan = Scan {
        text,
        bytes,
        found,
        pair_until: 0,
    };
    let mut from = 0;
    while let Some(offset) = bytes[from..]
        .iter()
        .position(|&byte| class(byte) & NOTABLE != 0)
    {
        let at = from + offset;
        let mut next = at + 1;
        let read_to = match bytes[at] {
            b':' if bytes[next..].starts_with(b"//") => scan.url(next + 2),
            b':' | b'=' => scan.assignment(at),
            b'<' => scan.element(at),
            b'$' => scan.password_hash(at),
            b'.' => scan.dotted_token(at),
            _ => {
                next = skip(bytes, at, is_word);
                scan.word(skip_back(bytes, at, offset, is_word)..next)
            }
        };
        from = read_to.map_or(next, |end| end.max(next));
    }
}

/// A pass over one text. Its detectors return where the pass should go on, if they read ahead.
struct Scan<'a> {
    text: &'a str,
    bytes: &'a [u8],
    found: &'a mut Vec<Range<usize>>,
    /// Up to here, a `value` belongs to a secret `name` that was just seen.
    pair_until: usize,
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
                b':' | b'=' | b'<' | b'$' | b'.' => NOTABLE,
                _ => 0,
            };
            byte += 1;
        }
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
