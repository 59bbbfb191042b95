//! Base64 inside text that holds a secret, such as a configuration or a key file.
//! The entry point is [`Scan::encoded`].

use super::{Scan, skip};
use crate::sensitive::is_page_token;

impl Scan<'_> {
    /// Looks at a long word. If it starts base64 of a text with a secret in it, all of that goes.
    pub(super) fn encoded(&mut self, start: usize) -> Option<usize> {
        // Nearly every other word fails here, before anything is allocated.
        if start < self.decoded_until || text_bytes(self.ahead(start, 16)).count() < 12 {
            return None;
        }
        let padding = skip(self.bytes, start, |byte| sextet(byte).is_some());
        let end = skip(self.bytes, padding, |byte| byte == b'=');
        self.decoded_until = end;
        if is_page_token(self.name_of(start), &self.text[start..end]) {
            return None;
        }
        let (text, mut found) = (decode(&self.bytes[start..end]), Vec::new());
        let mut inner = Scan::new(&text, &mut found);
        // One level is decoded, which bounds the time and the stack.
        inner.decoded_until = usize::MAX;
        inner.run();
        if found.is_empty() && !is_packed_credential(&text) {
            return None;
        }
        self.withhold(start..end)
    }
}

/// Credentials that are JSON with names of one letter, and a JSON Web Token that may be cut short.
fn is_packed_credential(text: &str) -> bool {
    let is_grafana_key = text.starts_with(r#"{"k":""#) && text.len() >= 50;
    let is_tunnel_token = text.starts_with(r#"{"a":""#) && text.contains(r#","s":""#);
    is_grafana_key || is_tunnel_token || text.starts_with("eyJhbGci")
}

/// The text that base64 starts with, up to the first byte that no ASCII text has.
pub(super) fn decode(base64: &[u8]) -> String {
    text_bytes(base64).map(char::from).collect()
}

fn text_bytes(base64: &[u8]) -> impl Iterator<Item = u8> {
    let (mut bits, mut count) = (0u32, 0);
    base64
        .iter()
        .map_while(|&letter| sextet(letter))
        .filter_map(move |sextet| {
            (bits, count) = (bits << 6 | u32::from(sextet), count + 6);
            count = u32::checked_sub(count, 8)?;
            Some((bits >> count) as u8)
        })
        .take_while(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

/// The value of a letter in either alphabet of RFC 4648.
fn sextet(letter: u8) -> Option<u8> {
    match letter {
        b'A'..=b'Z' => Some(letter - b'A'),
        b'a'..=b'z' => Some(letter - b'a' + 26),
        b'0'..=b'9' => Some(letter - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}
