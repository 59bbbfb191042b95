//! How text is written inside a document: read it, write it, and change a part of it in place.

use std::borrow::Cow;

use super::{Span, base64};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quoting {
    Plain,
    /// As in JSON.
    Backslash,
    /// Two of this quote stand for one, as in CSV.
    Doubled(char),
    /// As in XML and HTML.
    Entities,
    CData,
    /// As in a form.
    Percent,
    /// Each line after the first starts with `data:`.
    Event,
    /// Each line after the first starts with this many spaces, as in a block of YAML.
    Indented(u16),
    Base64,
}

/// How many bytes stand for one character.
struct Escape(usize, char);

impl Quoting {
    #[inline]
    pub fn decode(self, raw: &str) -> Cow<'_, str> {
        match self {
            Self::Base64 => base64::decode(raw).unwrap_or_default().into(),
            _ if self.find_escape(raw.as_bytes()).is_none() => raw.into(),
            _ => self.unescape(raw).into(),
        }
    }

    fn unescape(self, raw: &str) -> String {
        let (mut text, mut rest) = (String::with_capacity(raw.len()), raw);
        while let Some(start) = self.find_escape(rest.as_bytes()) {
            let Escape(length, character) = self.escape_at(&rest[start..]);
            text += &rest[..start];
            text.push(character);
            rest = &rest[start + length..];
        }
        text + rest
    }

    /// Adds to `out` the text `raw` with some parts of what it says replaced, and every other byte
    /// as it is. The spans are those of the decoded text, in order.
    pub fn splice<'r>(
        self,
        raw: &str,
        parts: impl IntoIterator<Item = (Span, Cow<'r, str>)>,
        out: &mut String,
    ) {
        if self == Self::Base64 {
            let mut text = String::new();
            Self::Plain.splice(&self.decode(raw), parts, &mut text);
            *out += &base64::encode_like(raw, &text);
            return;
        }
        let (mut rest, mut at) = (raw, 0);
        for (span, replacement) in parts {
            let (kept, after) = rest.split_at(self.raw_length(rest, span.start - at));
            *out += kept;
            self.encode(&replacement, out);
            (rest, at) = (&after[self.raw_length(after, span.len())..], span.end);
        }
        *out += rest;
    }

    /// `text` in base64, written in the manner of `model`.
    pub fn encode_base64(model: &str, text: &str) -> String {
        base64::encode_like(model, text)
    }

    /// How many bytes at the start of `raw` spell `length` bytes of text.
    fn raw_length(self, raw: &str, length: usize) -> usize {
        let (mut at, mut left) = (0, length);
        while let Some(start) = self.find_escape(&raw.as_bytes()[at..raw.len().min(at + left)]) {
            let Escape(length, character) = self.escape_at(&raw[at + start..]);
            at += start + length;
            left = left.saturating_sub(start + character.len_utf8());
        }
        raw.len().min(at + left)
    }

    pub fn encode(self, text: &str, out: &mut String) {
        match self {
            Self::Plain | Self::Base64 => *out += text,
            Self::Backslash => {
                let quoted = serde_json::Value::from(text).to_string();
                *out += &quoted[1..quoted.len() - 1];
            }
            Self::Doubled(quote) => *out += &text.replace(quote, &format!("{quote}{quote}")),
            Self::Entities => *out += &quick_xml::escape::escape(text),
            Self::CData => *out += &text.replace("]]>", "]]]]><![CDATA[>"),
            Self::Percent => {
                let encoded: String =
                    url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
                // The mark stays readable.
                *out += &encoded.replace("%5B", "[").replace("%5D", "]");
            }
            Self::Event => *out += &text.replace('\n', "\ndata: "),
            Self::Indented(width) => {
                *out += &text.replace('\n', &format!("\n{}", " ".repeat(width.into())));
            }
        }
    }

    #[inline]
    fn find_escape(self, raw: &[u8]) -> Option<usize> {
        let first = match self {
            Self::Plain | Self::CData | Self::Base64 => return None,
            Self::Percent => return memchr::memchr2(b'%', b'+', raw),
            Self::Backslash => b'\\',
            Self::Doubled('"') => b'"',
            Self::Doubled(_) => b'\'',
            Self::Entities => b'&',
            Self::Event | Self::Indented(_) => b'\n',
        };
        if raw.len() < 16 {
            return raw.iter().position(|&byte| byte == first);
        }
        memchr::memchr(first, raw)
    }

    /// What is no proper escape stands for itself.
    fn escape_at(self, raw: &str) -> Escape {
        let escape = match self {
            Self::Backslash => backslash(raw),
            Self::Doubled(quote) if raw[1..].starts_with(quote) => Some(Escape(2, quote)),
            Self::Entities => reference(raw),
            Self::Percent if raw.starts_with('+') => Some(Escape(1, ' ')),
            Self::Percent => percent(raw),
            Self::Event if raw.starts_with("\ndata: ") => Some(Escape(7, '\n')),
            Self::Event if raw.starts_with("\ndata:") => Some(Escape(6, '\n')),
            Self::Indented(width) => {
                let spaces = raw[1..].bytes().take(width.into());
                Some(Escape(
                    1 + spaces.take_while(|&byte| byte == b' ').count(),
                    '\n',
                ))
            }
            _ => None,
        };
        escape.unwrap_or(Escape(1, char::from(raw.as_bytes()[0])))
    }
}

fn backslash(raw: &str) -> Option<Escape> {
    let character = match raw.as_bytes().get(1)? {
        b'u' => return unicode(raw),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        &same @ (b'"' | b'\\' | b'/') => char::from(same),
        _ => return None,
    };
    Some(Escape(2, character))
}

/// Text that JavaScript cut in the middle of an emoji is valid JSON, but not Unicode.
fn unicode(raw: &str) -> Option<Escape> {
    let unit = |at: usize| u16::try_from(hex(raw.get(at..at + 6)?.strip_prefix("\\u")?)?).ok();
    let units = [unit(0)?, unit(6).unwrap_or_default()];
    Some(match char::decode_utf16(units).next()? {
        Ok(character) => Escape(6 * character.len_utf16(), character),
        Err(_) => Escape(6, char::REPLACEMENT_CHARACTER),
    })
}

fn reference(raw: &str) -> Option<Escape> {
    let length = raw.bytes().take(12).position(|byte| byte == b';')?;
    Some(Escape(length + 1, entity(&raw[1..length])?))
}

/// The character that `&name;` stands for. Of HTML's names, those that a secret may be written with.
pub(crate) fn entity(name: &str) -> Option<char> {
    const NAMES: &str = "amp lt gt quot apos excl num dollar percnt lpar rpar ast plus comma \
                         period sol colon semi equals quest commat lsqb bsol rsqb Hat lowbar grave \
                         lcub vert rcub nbsp";
    const CHARACTERS: &str = "&<>\"'!#$%()*+,./:;=?@[\\]^_`{|}\u{a0}";
    match name.strip_prefix('#') {
        Some(digits) if let Some(digits) = digits.strip_prefix(['x', 'X']) => {
            char::from_u32(hex(digits)?)
        }
        Some(digits) => char::from_u32(digits.parse().ok()?),
        None => CHARACTERS
            .chars()
            .nth(NAMES.split(' ').position(|own| own == name)?),
    }
}

fn percent(raw: &str) -> Option<Escape> {
    let mut bytes = [0; 4];
    for count in 1..=bytes.len() {
        let digits = raw.get(count * 3 - 3..count * 3)?.strip_prefix('%')?;
        bytes[count - 1] = u8::try_from(hex(digits)?).ok()?;
        if let Ok(text) = str::from_utf8(&bytes[..count]) {
            return Some(Escape(count * 3, text.chars().next()?));
        }
    }
    None
}

fn hex(digits: &str) -> Option<u32> {
    if digits.starts_with('+') {
        return None;
    }
    u32::from_str_radix(digits, 16).ok()
}
