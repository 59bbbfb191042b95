//! Undoes any mix of escapes and line breaks, however often a text was escaped.
//!
//! Each byte is pushed on a stack, and an escape that it completes is replaced there. So `%252B`
//! becomes `%2B` and then `+` in the one pass.

use std::ops::Range;

use crate::filter::tree::entity;

const WINDOW: usize = 16 * 1024;
/// The bytes that are tested for an escape at once.
const BLOCK: usize = 64;
/// No escape is longer.
const LONGEST_ESCAPE: usize = 12;

#[derive(Default)]
pub(super) struct Unescaped {
    bytes: Vec<u8>,
    /// What each byte was made from.
    places: Vec<Range<usize>>,
    read_to: usize,
    /// The indentation of a line that was joined to the one before is being passed over.
    is_after_break: bool,
}

#[inline]
pub(super) fn has_escape(bytes: &[u8]) -> bool {
    let is_escape = |&byte: &u8| matches!(byte, b'%' | b'&' | b'\\' | b'\n' | b'\r' | b'<');
    // Without an early exit, the compiler tests many bytes at once.
    bytes
        .chunks(BLOCK)
        .any(|chunk| chunk.iter().fold(false, |any, byte| any | is_escape(byte)))
}

pub(in crate::filter) fn unescaped(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut all = Unescaped::default();
    for (at, byte) in text.bytes().enumerate() {
        all.push(byte, at..at + 1);
        if all.bytes.len() > WINDOW {
            bytes.extend(all.keep_last(LONGEST_ESCAPE));
        }
    }
    bytes.extend(all.bytes);
    bytes
}

impl Unescaped {
    /// Shows the text around its escapes, unescaped, a part at a time. Any `overlap` bytes in a row
    /// that hold an escape are in one part.
    pub fn in_windows(text: &[u8], overlap: usize, mut look: impl FnMut(&Self)) {
        let reach = overlap + LONGEST_ESCAPE;
        let mut window = Self::default();
        for (index, block) in text.chunks(BLOCK).enumerate() {
            if !has_escape(block) {
                continue;
            }
            let start = (index * BLOCK).saturating_sub(reach);
            if start > window.read_to {
                look(&window);
                window.keep_last(0);
                window.read_to = start;
            }
            let end = text.len().min((index + 1) * BLOCK + reach);
            // Indentation that is passed over does not count.
            while window.read_to < end || (window.is_after_break && window.read_to < text.len()) {
                let at = window.read_to;
                window.push(text[at], at..at + 1);
                window.read_to += 1;
            }
            if window.bytes.len() > WINDOW.max(4 * reach) {
                look(&window);
                window.keep_last(reach);
            }
        }
        look(&window);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where some of the bytes are in the text.
    pub fn place_of(&self, range: Range<usize>) -> Range<usize> {
        self.places[range.start].start..self.places[range.end - 1].end
    }

    /// Whether two lines were joined at a place.
    pub fn is_seam(&self, at: usize) -> bool {
        self.places[at - 1].end != self.places[at].start
    }

    /// Gives the bytes before the last `count`, and forgets them.
    fn keep_last(&mut self, count: usize) -> Vec<u8> {
        let dropped = self.bytes.len() - count;
        self.places.drain(..dropped);
        self.bytes.drain(..dropped).collect()
    }

    #[inline]
    fn push(&mut self, mut byte: u8, mut place: Range<usize>) {
        loop {
            if matches!(byte, b'\n' | b'\r')
                || (self.is_after_break && matches!(byte, b' ' | b'\t'))
            {
                self.is_after_break = true;
                return;
            }
            self.is_after_break = false;
            self.bytes.push(byte);
            self.places.push(place.clone());
            let Some((length, meant)) = escape_at_end(&self.bytes) else {
                return;
            };
            let start = self.bytes.len() - length;
            place.start = self.places[start].start;
            self.bytes.truncate(start);
            self.places.truncate(start);
            byte = match meant {
                Meant::Byte(byte) => byte,
                Meant::Character(character) => self.push_all_but_last(character, &place),
            };
        }
    }

    fn push_all_but_last(&mut self, character: char, place: &Range<usize>) -> u8 {
        let mut buffer = [0; 4];
        let length = character.encode_utf8(&mut buffer).len();
        for &byte in &buffer[..length - 1] {
            self.bytes.push(byte);
            self.places.push(place.clone());
        }
        buffer[length - 1]
    }
}

enum Meant {
    Byte(u8),
    Character(char),
}

/// The length of the escape that `bytes` end in, and what it stands for.
#[inline]
fn escape_at_end(bytes: &[u8]) -> Option<(usize, Meant)> {
    Some(match *bytes {
        [.., b'\\', b'n' | b'r'] => (2, Meant::Byte(b'\n')),
        [.., b'\\', b't'] => (2, Meant::Byte(b'\t')),
        [.., b'\\', byte] if byte.is_ascii_punctuation() => (2, Meant::Byte(byte)),
        [.., b'%', high, low] if let Some(byte) = hex(&[high, low]) => (3, Meant::Byte(byte as u8)),
        [.., b'\\', b'x', high, low] => (4, Meant::Byte(hex(&[high, low])? as u8)),
        [.., b'\\', b'u', a, b, c, d] if let Some(unit) = hex(&[a, b, c, d]) => {
            (6, Meant::Character(char::from_u32(unit)?))
        }
        [.., b'<', b'b', b'r', b'>'] => (4, Meant::Byte(b'\n')),
        [.., b'<', b'w', b'b', b'r', b'>'] | [.., b'<', b'b', b'r', b'/', b'>'] => {
            (5, Meant::Byte(b'\n'))
        }
        [.., b';'] => {
            let length = bytes
                .iter()
                .rev()
                .take(LONGEST_ESCAPE)
                .position(|&byte| byte == b'&')?;
            let name = str::from_utf8(&bytes[bytes.len() - length..bytes.len() - 1]).ok()?;
            (length + 1, Meant::Character(entity(name)?))
        }
        _ => return None,
    })
}

fn hex(digits: &[u8]) -> Option<u32> {
    let mut number = 0;
    for &digit in digits {
        number = number * 16 + char::from(digit).to_digit(16)?;
    }
    Some(number)
}
