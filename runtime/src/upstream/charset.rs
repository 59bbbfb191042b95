//! The charsets that media types and XML declarations name.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::encode::style::Problem;

/// A charset other than UTF-8 that a request is declared to have.
#[derive(Clone, Copy)]
pub(super) struct Charset {
    encoding: &'static Encoding,
    /// The web reads ASCII and Latin-1 as windows-1252, which has more.
    highest: char,
    has_order_mark: bool,
}

impl Charset {
    pub fn of(media_type: &str) -> Option<Self> {
        Self::named(in_media_type(media_type)?)
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let encoding = Encoding::for_label_no_replacement(name.as_bytes())?;
        if encoding == UTF_8 {
            return None;
        }
        let highest = match &*name {
            "us-ascii" | "ascii" => '\x7f',
            "iso-8859-1" | "iso8859-1" | "latin1" => '\u{ff}',
            _ => char::MAX,
        };
        Some(Self {
            encoding,
            highest,
            has_order_mark: name == "utf-16",
        })
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, Problem> {
        let units = self.has_order_mark.then_some(0xFEFF).into_iter();
        let units = units.chain(text.encode_utf16());
        if self.encoding == UTF_16LE {
            return Ok(units.flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(units.flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, is_lossy) = self.encoding.encode(text);
        if is_lossy || text.contains(|character| character > self.highest) {
            return Err("holds a character that the API's charset lacks");
        }
        Ok(bytes.into_owned())
    }

    /// JSON has escapes for whatever a charset lacks.
    pub fn encode_json(self, json: &str) -> Result<Vec<u8>, Problem> {
        let mut ascii = String::with_capacity(json.len());
        for unit in json.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
                _ => ascii += &format!("\\u{unit:04x}"),
            }
        }
        self.encode(&ascii)
    }

    /// Takes a form whose escapes are of UTF-8, and gives one whose escapes are of this charset.
    pub fn encode_form(self, form: &str) -> Result<Vec<u8>, Problem> {
        let mut recoded = String::with_capacity(form.len());
        let mut rest = form;
        while let Some(first) = rest.chars().next() {
            let triples = rest.as_bytes().chunks_exact(3);
            let length = 3 * triples.take_while(|triple| is_high_escape(triple)).count();
            if length == 0 {
                recoded.push(first);
                rest = &rest[first.len_utf8()..];
                continue;
            }
            let (run, after) = rest.split_at(length);
            match percent_decode_str(run).decode_utf8() {
                Ok(text) => recoded.extend(percent_encode(&self.encode(&text)?, NON_ALPHANUMERIC)),
                // `allowReserved` has let through what was escaped in this charset already.
                Err(_) => recoded += run,
            }
            rest = after;
        }
        Ok(recoded.into_bytes())
    }
}

fn is_high_escape(triple: &[u8]) -> bool {
    matches!(triple, [b'%', b'8' | b'9' | b'A'..=b'F', last] if last.is_ascii_hexdigit())
}

pub(super) fn in_media_type(media_type: &str) -> Option<&str> {
    let parameters = media_type.split(';').skip(1);
    let (_, name) = parameters
        .filter_map(|parameter| parameter.split_once('='))
        .find(|(key, _)| key.trim().eq_ignore_ascii_case("charset"))?;
    Some(name.trim().trim_matches('"'))
}

/// The `encoding` of the declaration that XML starts with. It counts where the media type names no
/// charset (RFC 7303, 3.2).
pub(super) fn in_xml(bytes: &[u8]) -> Option<&str> {
    let rest = bytes.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = str::from_utf8(&rest[..memchr::memchr(b'>', rest)?]).ok()?;
    let (_, value) = declaration.split_once("encoding")?;
    value.split(['"', '\'']).nth(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;
    use crate::upstream::encode::style::escape;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn text_decodes_to_itself_or_is_refused(
            text in "[aE9 %&=\"é€Ж表😀]{0,4}",
            name in prop::sample::select(&["US-ASCII", "ISO-8859-1", "windows-1251", "Shift_JIS", "GBK", "utf-16", "UTF-16BE"]),
        ) {
            let charset = Charset::of(&format!("text/plain; Charset=\"{name}\"")).unwrap();
            let decode = |bytes: &[u8]| charset.encoding.decode(bytes).0.into_owned();
            let json = charset.encode_json(&json!(text).to_string()).unwrap();
            prop_assert_eq!(serde_json::from_str::<Value>(&decode(&json)).unwrap(), json!(text));
            let Ok(bytes) = charset.encode(&text) else {
                prop_assert!(!text.is_ascii() && charset.encode_form(&escape(&text)).is_err());
                return Ok(());
            };
            prop_assert_eq!(decode(&bytes), &*text);
            if charset.encoding.is_ascii_compatible() {
                let form = charset.encode_form(&escape(&text)).unwrap();
                prop_assert!(!form.contains(&b'&') && !form.contains(&b'='));
                prop_assert_eq!(Vec::from_iter(percent_encoding::percent_decode(&form)), bytes);
            }
        }
    }
}
