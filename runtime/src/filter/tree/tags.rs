//! The tokens of XML and HTML. Whatever is no tag is text, so any input has tokens.

use memchr::memmem;

use super::{Span, skip};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Text,
    /// CDATA, with what it holds.
    Data(Span),
    /// A comment, a declaration or a processing instruction, with what it holds.
    Comment(Span),
    Start {
        name: Span,
        is_empty: bool,
    },
    End {
        name: Span,
    },
    /// A tag that the text ends in.
    CutOff,
}

pub(super) struct Attribute {
    pub name: Span,
    /// With its quotes.
    pub value: Span,
    pub is_quoted: bool,
}

/// Whether a tag has one of some names, which stand between spaces.
pub(super) fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|own| own.eq_ignore_ascii_case(name))
}

/// The token that starts at `start`, and where it ends.
pub(super) fn token(bytes: &[u8], start: usize) -> (Token, usize) {
    match &bytes[start..] {
        rest if rest.starts_with(b"<![CDATA[") => enclosed(bytes, start + 9, "]]>", Token::Data),
        [b'<', b'!', b'-', b'-', ..] => enclosed(bytes, start + 4, "-->", Token::Comment),
        [b'<', b'!' | b'?', ..] => enclosed(bytes, start + 2, ">", Token::Comment),
        [b'<', b'/', first, ..] if starts_name(*first) => end_tag(bytes, start),
        [b'<', first, ..] if starts_name(*first) => start_tag(bytes, start),
        _ => match memchr::memchr(b'<', &bytes[start + 1..]) {
            Some(length) => (Token::Text, start + 1 + length),
            None => (Token::Text, bytes.len()),
        },
    }
}

/// A tag that the text ends in, with what closes it.
pub(super) fn completed(rest: &str) -> Option<String> {
    if rest.is_empty() || token(rest.as_bytes(), 0).0 != Token::CutOff {
        return None;
    }
    let mut tags = [">", "\">", "'>"]
        .into_iter()
        .map(|end| [rest, end].concat());
    tags.find(|tag| token(tag.as_bytes(), 0).0 != Token::CutOff)
}

fn enclosed(bytes: &[u8], from: usize, closing: &str, token: fn(Span) -> Token) -> (Token, usize) {
    match memmem::find(&bytes[from..], closing.as_bytes()) {
        Some(length) => (
            token(Span::new(from, from + length)),
            from + length + closing.len(),
        ),
        None => (token(Span::new(from, bytes.len())), bytes.len()),
    }
}

fn end_tag(bytes: &[u8], start: usize) -> (Token, usize) {
    let name = Span::new(start + 2, skip(bytes, start + 2, is_in_name));
    let end = skip(bytes, name.end, |byte| byte.is_ascii_whitespace());
    match bytes.get(end) {
        Some(b'>') => (Token::End { name }, end + 1),
        _ => (Token::Text, end),
    }
}

fn start_tag(bytes: &[u8], start: usize) -> (Token, usize) {
    let name = Span::new(start + 1, skip(bytes, start + 1, is_in_name));
    let mut at = name.end;
    // Not `<ada@example.com>` or `<https://example.com>`.
    if bytes
        .get(at)
        .is_some_and(|byte| !byte.is_ascii_whitespace() && *byte != b'>')
        && !bytes[at..].starts_with(b"/>")
    {
        return (Token::Text, at);
    }
    while attribute(bytes, &mut at).is_some() {}
    match bytes[at..] {
        [b'>', ..] => (
            Token::Start {
                name,
                is_empty: false,
            },
            at + 1,
        ),
        [b'/', b'>', ..] => (
            Token::Start {
                name,
                is_empty: true,
            },
            at + 2,
        ),
        [] => (Token::CutOff, at),
        _ => (Token::Text, at),
    }
}

/// The attribute after `at`, which moves past it, or else to what ends the attributes.
pub(super) fn attribute(bytes: &[u8], at: &mut usize) -> Option<Attribute> {
    let start = skip(bytes, *at, |byte| byte.is_ascii_whitespace());
    let name = Span::new(
        start,
        skip(bytes, start, |byte| {
            is_bare(byte) && !b"=/\"'".contains(&byte)
        }),
    );
    *at = name.end;
    if name.is_empty() {
        return None;
    }
    let (mut value, mut is_quoted) = (Span::new(name.end, name.end), false);
    let sign = skip(bytes, name.end, |byte| byte.is_ascii_whitespace());
    if bytes.get(sign) == Some(&b'=') {
        let start = skip(bytes, sign + 1, |byte| byte.is_ascii_whitespace());
        value = Span::new(start, skip(bytes, start, is_bare));
        if let Some(&quote @ (b'"' | b'\'')) = bytes.get(start) {
            let Some(length) = memchr::memchr(quote, &bytes[start + 1..]) else {
                *at = bytes.len();
                return None;
            };
            (value.end, is_quoted) = (start + length + 2, true);
        }
    }
    *at = value.end;
    Some(Attribute {
        name,
        value,
        is_quoted,
    })
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii()
}

fn is_in_name(byte: u8) -> bool {
    starts_name(byte) || byte.is_ascii_digit() || matches!(byte, b'-' | b'.' | b':')
}

fn is_bare(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && byte != b'<' && byte != b'>'
}
