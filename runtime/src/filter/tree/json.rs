//! Reads JSON, and several values in a row as a list.

use super::{Document, Form, Health, MAX_DEPTH, Node, Quoting, Span, skip};

/// A shorter record or list is read again to find its end.
const LARGE: usize = 192;
/// The end of what the text leaves open.
const UNCLOSED: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    Value,
    ValueOrEnd,
    Name,
    NameOrEnd,
    Colon,
    CommaOrEnd,
}

/// Checks the text, and notes where its large records and lists end.
pub(super) fn survey(document: &mut Document<'_>) {
    let bytes = document.text.as_bytes();
    let mut open: Vec<usize> = Vec::new();
    let (mut at, mut expect, mut values) = (0, Expect::Value, 0);
    document.health = loop {
        at = skip(bytes, at, is_blank);
        let Some(&byte) = bytes.get(at) else {
            break if open.is_empty() {
                Health::Sound
            } else {
                Health::BrokenAt(at)
            };
        };
        let in_record = open.last().is_some_and(|&start| bytes[start] == b'{');
        let (end, next) = match (byte, expect) {
            (b'"', Expect::Name | Expect::NameOrEnd) => (string_end(bytes, at), Expect::Colon),
            (b':', Expect::Colon) => (Some(at + 1), Expect::Value),
            (b',', Expect::CommaOrEnd) if in_record => (Some(at + 1), Expect::Name),
            (b',', Expect::CommaOrEnd) => (Some(at + 1), Expect::Value),
            (b'}' | b']', Expect::CommaOrEnd | Expect::NameOrEnd | Expect::ValueOrEnd)
                if in_record == (byte == b'}') =>
            {
                if let Some(start) = open.pop()
                    && at - start >= LARGE
                {
                    document.ends.insert(start, at + 1);
                }
                (Some(at + 1), Expect::CommaOrEnd)
            }
            (b'{' | b'[', Expect::Value | Expect::ValueOrEnd) => {
                if open.len() == MAX_DEPTH {
                    break Health::TooDeepAt(at);
                }
                open.push(at);
                let next = if byte == b'{' {
                    Expect::NameOrEnd
                } else {
                    Expect::ValueOrEnd
                };
                (Some(at + 1), next)
            }
            (_, Expect::Value | Expect::ValueOrEnd) => (scalar_end(bytes, at), Expect::CommaOrEnd),
            _ => (None, expect),
        };
        let Some(end) = end else {
            break Health::BrokenAt(at);
        };
        (at, expect) = (end, next);
        if open.is_empty() {
            (expect, values) = (Expect::Value, values + 1);
        }
    };
    for start in open {
        document.ends.insert(start, UNCLOSED);
    }
    document.root.form = Form::List;
    if values == 1 && document.health == Health::Sound {
        document.root = value_at(document, skip(bytes, 0, is_blank));
    }
}

#[inline]
pub(super) fn next(document: &Document<'_>, parent: &Node, at: &mut usize) -> Option<Node> {
    let bytes = &document.text.as_bytes()[..parent.inner.end];
    let start = skip(bytes, *at, |byte| is_blank(byte) || byte == b',');
    if start >= bytes.len() {
        return None;
    }
    let node = if document.read_to() <= bytes.len() && document.health != Health::Sound {
        field_near_break(document, parent, start)
    } else if parent.form == Form::Record {
        let name_end = string_end(bytes, start)?;
        let value = skip(bytes, name_end, |byte| is_blank(byte) || byte == b':');
        value_at(document, value).named(Span::new(start + 1, name_end - 1), start)
    } else {
        value_at(document, start)
    };
    *at = node.whole.end;
    Some(node)
}

/// As [`next`] reads a field, in a record or a list that the break is in.
fn field_near_break(document: &Document<'_>, parent: &Node, start: usize) -> Node {
    let (bytes, read_to) = (document.text.as_bytes(), document.read_to());
    let unread = |from| Node::plain(Span::new(from, parent.inner.end), Form::Unread);
    let (mut name, mut value_start) = (None, start);
    if parent.form == Form::Record && start < read_to {
        let name_end = string_end(bytes, start).unwrap_or(bytes.len());
        let colon = skip(bytes, name_end, is_blank);
        if colon >= read_to {
            return unread(start);
        }
        name = Some(Span::new(start + 1, name_end - 1));
        value_start = skip(bytes, colon + 1, is_blank);
    }
    let mut value = unread(value_start.min(parent.inner.end));
    if value_start < read_to {
        let read = value_at(document, value_start);
        // In `"a"b"` the value may well go on past its first closing quote.
        let runs_on = read.value.end == read_to && read_to < parent.inner.end;
        if read.has_fields() || !runs_on {
            value = read;
        }
    }
    match name {
        Some(name) => value.named(name, start),
        None => value,
    }
}

/// The value that starts at a place which [`survey`] has passed.
#[inline]
fn value_at(document: &Document<'_>, start: usize) -> Node {
    let bytes = document.text.as_bytes();
    let form = match bytes[start] {
        b'{' => Form::Record,
        b'[' => Form::List,
        b'"' => Form::Text(Quoting::Backslash),
        b't' | b'f' => Form::Boolean,
        b'n' => Form::Null,
        _ => Form::Number,
    };
    let end = match form {
        Form::Record | Form::List => match document.ends.get(&start) {
            Some(&end) => end,
            None => small_end(bytes, start),
        },
        _ => scalar_end(bytes, start).unwrap_or(bytes.len()),
    };
    match form {
        _ if end == UNCLOSED => Node::unclosed(Span::new(start, bytes.len()), form),
        Form::Record | Form::List | Form::Text(_) => Node::enclosed(Span::new(start, end), form),
        _ => Node::plain(Span::new(start, end), form),
    }
}

fn small_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut open) = (start, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at).unwrap_or(bytes.len()) - 1,
            b'{' | b'[' => open += 1,
            b'}' | b']' if open == 1 => return at + 1,
            b'}' | b']' => open -= 1,
            _ => {}
        }
        at += 1;
    }
    UNCLOSED
}

#[inline]
fn scalar_end(bytes: &[u8], start: usize) -> Option<usize> {
    let word = match bytes[start] {
        b'"' => return string_end(bytes, start),
        b't' => "true",
        b'f' => "false",
        b'n' => "null",
        _ => return number_end(bytes, start),
    };
    if !bytes[start..].starts_with(word.as_bytes()) {
        return None;
    }
    Some(start + word.len())
}

/// A string that the text ends in, with a closing quote.
pub(super) fn completed(rest: &str) -> Option<String> {
    if !rest.starts_with('"') || string_end(rest.as_bytes(), 0).is_some() {
        return None;
    }
    Some(format!("{}\"", rest.trim_end_matches('\\')))
}

/// The place after the quote that closes the one at `start`.
#[inline]
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let mut at = start + 1;
    loop {
        // Most strings are too short for `memchr` to pay, so eight bytes are tested at once here.
        while let Some(chunk) = bytes.get(at..)?.first_chunk() {
            let word = u64::from_le_bytes(*chunk);
            let (quotes, slashes) = (word ^ (ONES * 0x22), word ^ (ONES * 0x5C));
            let zeros =
                (quotes.wrapping_sub(ONES) & !quotes) | (slashes.wrapping_sub(ONES) & !slashes);
            let found = zeros & (ONES << 7);
            if found != 0 {
                at += found.trailing_zeros() as usize / 8;
                break;
            }
            at += 8;
        }
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + usize::from(bytes[start] == b'-');
    let end = digits_end(bytes, at)?;
    if bytes[at] == b'0' && end > at + 1 {
        return None;
    }
    at = end;
    if bytes.get(at) == Some(&b'.') {
        at = digits_end(bytes, at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        let sign = usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-')));
        at = digits_end(bytes, at + 1 + sign)?;
    }
    // `1-2` is no two numbers.
    if bytes.get(at) == Some(&b'-') {
        return None;
    }
    Some(at)
}

fn digits_end(bytes: &[u8], start: usize) -> Option<usize> {
    let end = skip(bytes, start, |byte| byte.is_ascii_digit());
    (end > start).then_some(end)
}

/// A JSON text sequence (RFC 7464) has a record separator before each value.
#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0x1E)
}
