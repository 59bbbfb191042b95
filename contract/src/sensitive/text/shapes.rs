//! Secrets that are known by their look alone: JSON Web Tokens, private keys, password hashes.
//! The entry point is [`Scan::word`], which also hands words on to the other detectors.

use std::ops::Range;

use memchr::memmem;

use super::encoded::{decode, is_base64};
use super::literal::{Look, is_plain_phrase, look_of};
use super::{Scan, is_placeholder, is_word, skip, skip_back};
use crate::sensitive::is_page_token;

/// The ids of password hashes in the `$id$...` format.
const HASHES: [&str; 14] = [
    "1$", "2a$", "2b$", "2x$", "2y$", "5$", "6$", "7$", "y$", "P$", "apr1$", "argon2", "scrypt$",
    "pbkdf2",
];

/// A shorter word is no token, unless its prefix says so.
const LONG_WORD: usize = 16;

impl Scan<'_> {
    /// Looks at a word that is more than small letters.
    #[inline]
    pub(super) fn word(&mut self, mut word: Range<usize>) -> Option<usize> {
        let before = self.byte_before(word.start);
        // In escaped text a word may follow the `n` of a line break, or an escape such as `%3D`.
        match (before, &self.bytes[word.clone()]) {
            (Some(b'\\'), [b'n' | b'r' | b't', _, ..]) => word.start += 1,
            (Some(b'%'), [b'0'..=b'3', _, _, ..]) => word.start += 2,
            _ => {}
        }
        if let Some(end) = self.issued_token(word.start) {
            return Some(end);
        }
        if before == Some(b' ')
            && let Some(end) = self.unsigned_value(word.clone())
        {
            return Some(end);
        }
        let read_to = match &self.bytes[word.clone()] {
            b"Bearer" | b"Basic" => return self.authorization(word),

            [b'0'..=b'9', _, _, ..] => self.number(word.clone()),
            [b'e', b'y', b'J', ..] => self.jwt(word.clone()),
            [.., b'-', b'B', b'E', b'G', b'I', b'N'] => self.private_key(word.clone()),
            [b'-', ..] => self.flag(word.clone()),
            [b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', _, _, ..] => {
                self.lettered_number(word.clone())
            }
            b"ENV" => self.docker_variable(word.end),
            _ => None,
        };
        if read_to.is_some() || word.len() < LONG_WORD {
            return read_to;
        }
        self.marked_token(word.clone())
            .or_else(|| self.link_step(word.clone()))
            .or_else(|| self.encoded(word.start))
    }

    /// A JSON Web Token has three parts or more. One part alone is often a page cursor.
    fn jwt(&mut self, header: Range<usize>) -> Option<usize> {
        if header.len() < 10 {
            return None;
        }
        let end = self.dotted_end(header.end);
        let dots = memchr::memchr_iter(b'.', &self.bytes[header.end..end]).count();
        if is_page_token(self.name_of(header.start), &self.text[header.start..end]) {
            Some(end)
        } else if dots >= 2 {
            self.withhold(header.start..end)
        } else {
            None
        }
    }

    /// The end of a run of words with dots between them. A full stop after it is left out.
    pub(super) fn dotted_end(&self, from: usize) -> usize {
        let end = skip(self.bytes, from, |byte| is_word(byte) || byte == b'.');
        skip_back(self.bytes, end, end - from, |byte| byte == b'.')
    }

    /// The value after `Bearer` or `Basic`, unless it reads as the next word of a sentence.
    pub(super) fn authorization(&mut self, scheme: Range<usize>) -> Option<usize> {
        let start = scheme.end + 1;
        if self.byte(scheme.end)? != b' ' {
            return None;
        }
        let end = skip(self.bytes, start, |byte| {
            is_word(byte) || b".~+/".contains(&byte)
        });
        let end = skip(
            self.bytes,
            skip_back(self.bytes, end, end - start, |byte| byte == b'.'),
            |byte| byte == b'=',
        );
        let value = &self.bytes[start..end];
        let is_credential = match &self.bytes[scheme] {
            b"Basic" => is_basic_credential(value),
            _ => {
                // A challenge has parameters there: `Bearer error="invalid_token"`.
                value.len() >= 8 && is_bearer_token(self.text[start..end].trim_end_matches('='))
            }
        };
        if is_credential {
            self.withhold(start..end)
        } else {
            None
        }
    }

    /// A PEM or PGP block of a private key. One that was cut short runs to the end of the text.
    fn private_key(&mut self, begin: Range<usize>) -> Option<usize> {
        let label = self
            .ahead(begin.end, 40)
            .split(|&byte| byte == b'-')
            .next()?;
        memmem::find(label, b"PRIVATE KEY")?;
        if !starts_key(self.ahead(begin.end + label.len(), 120)) {
            return None;
        }
        let end = match memmem::find(&self.bytes[begin.end..], b"-END ") {
            Some(offset) => {
                let label = begin.end + offset + 1;
                let dashes = skip(self.bytes, label, |byte| {
                    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
                });
                skip(self.bytes, dashes, |byte| byte == b'-')
            }
            None => self.bytes.len(),
        };
        let dashes = skip_back(self.bytes, begin.end - "BEGIN".len(), 5, |byte| {
            byte == b'-'
        });
        self.withhold(dashes..end)
    }

    pub(super) fn password_hash(&mut self, dollar: usize) -> Option<usize> {
        HASHES
            .iter()
            .find(|id| self.bytes[dollar + 1..].starts_with(id.as_bytes()))?;
        let end = skip(self.bytes, dollar, |byte| {
            is_word(byte) || b"$./+=,".contains(&byte)
        });
        let hash = &self.bytes[dollar..end];
        let end = end - usize::from(hash.ends_with(b","));
        if hash.len() >= 30 {
            self.withhold(dollar..end)
        } else {
            None
        }
    }
}

/// Whether a key follows the first line of a block. A program that reads keys has that line alone.
fn starts_key(text: &[u8]) -> bool {
    let mut at = skip(text, 0, |byte| byte == b'-');
    let mut is_quoted = false;
    loop {
        match &text[at..] {
            [b'\\', b'n' | b'r', ..] => at += 1,
            [b'"' | b'\'' | b'`', ..] => is_quoted = true,
            [byte, ..] if !byte.is_ascii_alphanumeric() => {}
            _ => break,
        }
        at += 1;
    }
    let length = skip(text, at, is_base64) - at;
    length >= 20 || length >= 4 && !is_quoted
}

fn is_bearer_token(value: &str) -> bool {
    look_of(value) == Look::Opaque && !is_placeholder(value) && !is_plain_phrase(value)
}

/// Whether this is `user:password` in base64.
fn is_basic_credential(value: &[u8]) -> bool {
    let text = decode(value);
    value.len() >= 8 && text.len() + 2 >= value.len() * 3 / 4 && text.contains(':')
}
