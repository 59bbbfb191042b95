//! Reads JSON, and several values in a row as a list.

use foldhash::HashMap;

use super::{Document, Form, Health, MAX_DEPTH, Node, Quoting, Span, skip};

/// A shorter record or list is read again to find its end.
const LARGE: usize = 192;
/// The end of what the text leaves open.
const UNCLOSED: usize = usize::MAX;

/// Checks the text, and notes where its large records and lists end.
pub(super) fn survey(document: &mut Document<'_>) {
    let (bytes, mut open) = (document.text.as_bytes(), Vec::new());
    let values = count_values(bytes, &mut open, &mut document.ends);
    document.health = values.err().unwrap_or(Health::Sound);
    for start in open {
        document.ends.insert(start, UNCLOSED);
    }
    document.root.form = Form::List;
    if values == Ok(1) {
        document.root = value_at(document, skip(bytes, 0, is_blank));
    }
}

/// How many values follow each other in the text. `open` has the starts of what is not closed.
fn count_values(
    bytes: &[u8],
    open: &mut Vec<usize>,
    ends: &mut HashMap<usize, usize>,
) -> Result<usize, Health> {
    let (mut at, mut values) = (0, 0);
    loop {
        at = skip(bytes, at, is_blank);
        match bytes.get(at) {
            None if open.is_empty() => return Ok(values),
            None => return Err(Health::BrokenAt(at)),
            Some(b'{' | b'[') if open.len() == MAX_DEPTH => return Err(Health::TooDeepAt(at)),
            Some(&bracket @ (b'{' | b'[')) => {
                open.push(at);
                at = skip(bytes, at + 1, is_blank);
                match (bracket, bytes.get(at)) {
                    (b'{', Some(b'}')) | (b'[', Some(b']')) => {}
                    (b'{', _) => {
                        at = colon_end(bytes, at)?;
                        continue;
                    }
                    _ => continue,
                }
            }
            Some(_) => at = scalar_end(bytes, at).ok_or(Health::BrokenAt(at))?,
        }
        // What follows a value, up to the next one.
        while let Some(&start) = open.last() {
            at = skip(bytes, at, is_blank);
            match (bytes[start], bytes.get(at)) {
                (b'{', Some(b',')) => {
                    at = colon_end(bytes, skip(bytes, at + 1, is_blank))?;
                    break;
                }
                (b'[', Some(b',')) => {
                    at += 1;
                    break;
                }
                (b'{', Some(b'}')) | (b'[', Some(b']')) => {
                    open.pop();
                    if at - start >= LARGE {
                        ends.insert(start, at + 1);
                    }
                    at += 1;
                }
                _ => return Err(Health::BrokenAt(at)),
            }
        }
        values += usize::from(open.is_empty());
    }
}

/// The place after the name that must stand at `start`, and after its colon.
#[inline(always)]
fn colon_end(bytes: &[u8], start: usize) -> Result<usize, Health> {
    if bytes.get(start) != Some(&b'"') {
        return Err(Health::BrokenAt(start));
    }
    let name_end = string_end(bytes, start).ok_or(Health::BrokenAt(start))?;
    let colon = skip(bytes, name_end, is_blank);
    match bytes.get(colon) {
        Some(b':') => Ok(colon + 1),
        _ => Err(Health::BrokenAt(colon)),
    }
}

pub(super) fn next(document: &Document<'_>, parent: &Node, at: &mut usize) -> Option<Node> {
    let bytes = &document.text.as_bytes()[..parent.inner.end];
    let start = skip(bytes, *at, |byte| is_blank(byte) || byte == b',');
    if start >= bytes.len() {
        return None;
    }
    let node = if document.health != Health::Sound && document.read_to() <= bytes.len() {
        field_near_break(document, parent, start)
    } else {
        sound_field(document, parent, start)
    };
    *at = node.whole.end;
    Some(node)
}

/// Shows up to `count` fields, as [`next`] gives them. Where nothing is broken, no node has to be
/// copied out of a call, which would cost more than reading it.
#[inline(always)]
pub(super) fn each_sound(
    document: &Document<'_>,
    parent: &Node,
    at: &mut usize,
    count: usize,
    mut each: impl FnMut(Node),
) {
    let bytes = &document.text.as_bytes()[..parent.inner.end];
    for _ in 0..count {
        let start = skip(bytes, *at, |byte| is_blank(byte) || byte == b',');
        if start >= bytes.len() {
            return;
        }
        let node = sound_field(document, parent, start);
        *at = node.whole.end;
        each(node);
    }
}

#[inline(always)]
fn sound_field(document: &Document<'_>, parent: &Node, start: usize) -> Node {
    let (bytes, mut name, mut value) = (document.text.as_bytes(), None, start);
    if parent.form == Form::Record
        && let Some(name_end) = string_end(bytes, start)
    {
        name = Some(Span::new(start + 1, name_end - 1));
        value = skip(bytes, name_end, |byte| is_blank(byte) || byte == b':');
    }
    let node = value_at(document, value);
    Node {
        name,
        whole: Span::new(start, node.whole.end),
        ..node
    }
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
#[inline(always)]
fn value_at(document: &Document<'_>, start: usize) -> Node {
    let bytes = document.text.as_bytes();
    let to = |end: Option<usize>| Span::new(start, end.unwrap_or(bytes.len()));
    let form = match bytes[start] {
        b'"' => {
            return Node::enclosed(to(string_end(bytes, start)), Form::Text(Quoting::Backslash));
        }
        b'{' => Form::Record,
        b'[' => Form::List,
        b't' | b'f' => return Node::plain(to(scalar_end(bytes, start)), Form::Boolean),
        b'n' => return Node::plain(to(scalar_end(bytes, start)), Form::Null),
        _ => return Node::plain(to(number_end(bytes, start)), Form::Number),
    };
    match closing(document, start) {
        UNCLOSED => Node::unclosed(Span::new(start, bytes.len()), form),
        end => Node::enclosed(Span::new(start, end), form),
    }
}

/// Where the record or the list at `start` ends.
fn closing(document: &Document<'_>, start: usize) -> usize {
    match document.ends.get(&start) {
        Some(&end) => end,
        None => small_end(document.text.as_bytes(), start),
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

#[inline(always)]
fn scalar_end(bytes: &[u8], start: usize) -> Option<usize> {
    match bytes[start..] {
        [b'"', ..] => string_end(bytes, start),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(start + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(start + 5),
        _ => number_end(bytes, start),
    }
}

/// A string that the text ends in, with a closing quote.
pub(super) fn completed(rest: &str) -> Option<String> {
    if !rest.starts_with('"') || string_end(rest.as_bytes(), 0).is_some() {
        return None;
    }
    Some(format!("{}\"", rest.trim_end_matches('\\')))
}

/// The place after the quote that closes the one at `start`.
#[inline(always)]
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
