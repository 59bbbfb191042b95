//! Reads YAML by its indentation, and so any text that has `name: value` lines. What is no entry
//! is passed over: whoever walks such a document searches all of its text as well.

use super::json::string_end;
use super::{Document, Form, Health, Node, Quoting, Span, line_end, skip};

/// A longer key is more likely the start of a sentence.
const MAX_NAME_BYTES: usize = 120;
const MAX_NAME_SPACES: usize = 3;

/// Finds out whether the text is YAML throughout, and whether it holds several documents.
pub(super) fn survey(document: &mut Document<'_>) {
    let all = document.root.inner;
    let (text, mut at) = (&*document.text, 0);
    let (mut entries, mut parts, mut is_sound) = (0, 1, true);
    // The indentation of the last entry, while deeper lines are its value.
    let mut continued = None;
    while let Some(line) = next_line(text, all, &mut at) {
        let content = &text[line.content.range()];
        if line.indent == 0 && is_separator(content) {
            (parts, continued) = (parts + 1, None);
            continue;
        }
        if continued.is_some_and(|indent| line.indent > indent) {
            continue;
        }
        let bare = content.trim_start_matches(['-', ' ']);
        let has_value = match name_at(bare) {
            Some((_, offset)) => {
                entries += 1;
                is_sound &= !bare.ends_with([';', ',']);
                let value = bare[offset..].trim_start();
                !value.is_empty() && !value.starts_with(['#', '&'])
            }
            None => {
                is_sound &= is_item(content) || content.starts_with([']', '}']);
                true
            }
        };
        let column = line.indent + content.len() - bare.len();
        continued = has_value.then_some(if name_at(bare).is_some() {
            column
        } else {
            line.indent
        });
    }
    if !is_sound || entries < 2 {
        document.health = Health::Flawed;
    }
    document.has_parts = parts > 1;
    document.root = match parts {
        1 => block(text, all),
        _ => Node::plain(all, Form::List),
    };
}

pub(super) fn next(document: &Document<'_>, parent: &Node, at: &mut usize) -> Option<Node> {
    let text = &*document.text;
    if parent.inner != parent.value {
        return next_in_flow(text, parent, at);
    }
    if document.has_parts && *parent == document.root {
        return next_document(text, at);
    }
    loop {
        let line = next_line(text, parent.inner, at)?;
        let content = &text[line.content.range()];
        if is_item(content) {
            *at = value_end(text, parent.inner, line.content.end, line.indent, false);
            let value = value(text, Span::new(line.content.start + 1, *at), true);
            let whole = Span::new(line.content.start, value.whole.end);
            return Some(Node { whole, ..value });
        }
        // An anchor, a tag or the colon after a long key may stand before an entry.
        let mut start = line.content.start;
        if content.starts_with(['&', '!']) || content.starts_with(": ") {
            start = after_word(&text.as_bytes()[..line.content.end], start);
        }
        if let Some((name, offset)) = name_at(&text[start..line.content.end]) {
            *at = value_end(text, parent.inner, line.content.end, line.indent, true);
            let name = Span::new(start + name.start, start + name.end);
            return Some(value(text, Span::new(start + offset, *at), false).named(name, start));
        }
        if text[start..line.content.end].starts_with(['{', '[']) {
            let flow = flow(text, Span::new(start, parent.inner.end));
            *at = flow.whole.end;
            return Some(flow);
        }
    }
}

struct Line {
    /// The column of its content.
    indent: usize,
    content: Span,
}

/// The next line in `within` that is neither blank nor a comment.
fn next_line(text: &str, within: Span, at: &mut usize) -> Option<Line> {
    let bytes = &text.as_bytes()[..within.end];
    while *at < bytes.len() {
        let (start, end) = (*at, line_end(bytes, *at));
        *at = end + 1;
        let content = Span::new(start, end).trimmed(text);
        if content.is_empty() || bytes[content.start] == b'#' {
            continue;
        }
        // An item's first entry starts after its dash.
        let before = bytes[..start].iter().rev().take(MAX_NAME_BYTES);
        let indent = before.take_while(|&&byte| byte != b'\n').count() + content.start - start;
        return Some(Line { indent, content });
    }
    None
}

/// Where the value ends that starts on a line with this indentation.
fn value_end(
    text: &str,
    within: Span,
    first_line_end: usize,
    indent: usize,
    is_named: bool,
) -> usize {
    let bytes = &text.as_bytes()[..within.end];
    let (mut end, mut start) = (first_line_end, line_end(bytes, first_line_end) + 1);
    while start < bytes.len() {
        let line = Span::new(start, line_end(bytes, start));
        let content = line.trimmed(text);
        let (own, said) = (content.start - start, &text[content.range()]);
        start = line.end + 1;
        if said.is_empty() || (own <= indent && said.starts_with('#')) {
            continue;
        }
        // A list may stand at the indentation of its name.
        if own < indent || (own == indent && !(is_named && is_item(said))) {
            break;
        }
        end = content.end;
    }
    end
}

/// The value in `span`, which follows a colon or a dash.
fn value(text: &str, span: Span, is_in_item: bool) -> Node {
    let bytes = &text.as_bytes()[..span.end];
    let mut start = skip(bytes, span.start, |byte| byte == b' ' || byte == b'\t');
    if bytes.get(start) == Some(&b'&') {
        start = after_word(bytes, start);
    }
    // A tag stays with a plain scalar, which it may show to be a reference: `!Ref Password`.
    if bytes.get(start) == Some(&b'!')
        && bytes
            .get(after_word(bytes, start))
            .is_none_or(|byte| b"{[\"'\r\n".contains(byte))
    {
        start = after_word(bytes, start);
    }
    let first_line = Span::new(start, line_end(bytes, start));
    let said = text[first_line.range()].trim_end();
    if said.is_empty() || said.starts_with('#') {
        return block(text, Span::new(start, span.end));
    }
    if is_block_header(said) {
        let first = skip(bytes, first_line.end, |byte| byte.is_ascii_whitespace());
        let spaces = bytes[..first]
            .iter()
            .rev()
            .take_while(|&&byte| byte == b' ');
        let quoting = Quoting::Indented(spaces.count().try_into().unwrap_or(u16::MAX));
        return Node {
            inner: Span::new(first, span.end),
            ..Node::plain(Span::new(start, span.end), Form::Text(quoting))
        };
    }
    if said.starts_with(['{', '[']) {
        let flow = flow(text, Span::new(start, span.end));
        if flow.whole.end == before_comment(text, Span::new(start, span.end), flow.whole.end).end {
            return flow;
        }
    }
    if is_in_item && (is_item(said) || name_at(said).is_some()) {
        return block(text, Span::new(start, span.end));
    }
    scalar(text, Span::new(start, span.end))
}

fn after_word(bytes: &[u8], start: usize) -> usize {
    let end = skip(bytes, start, |byte| !byte.is_ascii_whitespace());
    skip(bytes, end, |byte| byte == b' ')
}

/// Lines of entries or of items, or else a scalar that starts below its name.
fn block(text: &str, span: Span) -> Node {
    let Some(first) = next_line(text, span, &mut { span.start }) else {
        return Node::plain(Span::new(span.start, span.start), Form::Null);
    };
    let said = &text[first.content.range()];
    if is_item(said) {
        return Node::plain(span, Form::List);
    }
    if span.start == 0 || name_at(said).is_some() || said.starts_with(['{', '[']) {
        return Node::plain(span, Form::Record);
    }
    scalar(text, Span::new(first.content.start, span.end))
}

fn scalar(text: &str, span: Span) -> Node {
    let bytes = &text.as_bytes()[..span.end];
    if let Some(&quote @ (b'"' | b'\'')) = bytes.get(span.start) {
        let form = Form::Text(match quote {
            b'"' => Quoting::Backslash,
            _ => Quoting::Doubled('\''),
        });
        match quoted_end(bytes, span.start) {
            Some(end) if before_comment(text, span, end).end == end => {
                return Node::enclosed(Span::new(span.start, end), form);
            }
            Some(_) => {}
            None => return Node::unclosed(span, form),
        }
    }
    Node::plain(
        before_comment(text, span, span.start),
        Form::Text(Quoting::Plain),
    )
}

/// `span` without a comment that ends its last line, and starts after `from`.
fn before_comment(text: &str, span: Span, from: usize) -> Span {
    let rest = &text[from..span.end];
    match rest.find(" #") {
        Some(length) if !rest[length..].contains('\n') => {
            Span::new(span.start, from + length).trimmed(text)
        }
        _ => span,
    }
}

fn quoted_end(bytes: &[u8], start: usize) -> Option<usize> {
    match bytes.get(start)? {
        b'"' => string_end(bytes, start),
        b'\'' => super::csv::doubled_end(bytes, start),
        _ => None,
    }
}

/// `{a: 1}` or `[1, 2]`, up to its closing bracket or to where `span` ends.
fn flow(text: &str, span: Span) -> Node {
    let bytes = &text.as_bytes()[..span.end];
    let form = if bytes[span.start] == b'{' {
        Form::Record
    } else {
        Form::List
    };
    let inner = Span::new(span.start + 1, flow_end(bytes, span.start + 1, false));
    Node {
        inner,
        ..Node::plain(Span::new(span.start, (inner.end + 1).min(span.end)), form)
    }
}

/// The first closing bracket, or comma, that belongs to nothing which opens after `at`.
fn flow_end(bytes: &[u8], mut at: usize, ends_at_comma: bool) -> usize {
    let mut open = 0usize;
    while let Some(byte) = bytes.get(at) {
        match byte {
            // After a letter it is an apostrophe.
            b'"' | b'\'' if !bytes[at - 1].is_ascii_alphanumeric() => {
                at = quoted_end(bytes, at).unwrap_or(bytes.len()) - 1;
            }
            b'{' | b'[' => open += 1,
            b'}' | b']' if open == 0 => break,
            b'}' | b']' => open -= 1,
            b',' if open == 0 && ends_at_comma => break,
            _ => {}
        }
        at += 1;
    }
    at
}

fn next_in_flow(text: &str, parent: &Node, at: &mut usize) -> Option<Node> {
    let bytes = &text.as_bytes()[..parent.inner.end];
    let start = skip(bytes, *at, |byte| {
        byte.is_ascii_whitespace() || b",]}".contains(&byte)
    });
    if start >= bytes.len() {
        return None;
    }
    *at = flow_end(bytes, start, true);
    let part = Span::new(start, *at).trimmed(text);
    let name = name_at(&text[part.range()]);
    let offset = name.map_or(0, |(_, offset)| offset);
    let span = Span::new(start + offset, part.end).trimmed(text);
    let value = match bytes[span.range()] {
        [] => Node::plain(span, Form::Null),
        [b'{' | b'[', ..] if flow(text, span).whole == span => flow(text, span),
        _ => scalar(text, span),
    };
    Some(match name {
        Some((name, _)) => value.named(Span::new(start + name.start, start + name.end), start),
        None => value,
    })
}

fn next_document(text: &str, at: &mut usize) -> Option<Node> {
    let (bytes, start) = (text.as_bytes(), *at);
    if start >= bytes.len() {
        return None;
    }
    let mut end = start;
    while *at < bytes.len() {
        let line = &text[*at..line_end(bytes, *at)];
        *at += line.len() + 1;
        if is_separator(line.trim_end()) {
            break;
        }
        end = (*at - 1).min(bytes.len());
    }
    // Never a scalar, so that entries after a title are read.
    let part = block(text, Span::new(start, end));
    Some(match part.form {
        Form::Text(_) => Node::plain(Span::new(start, end), Form::Record),
        _ => part,
    })
}

/// The name that `text` starts with, and where its value starts.
fn name_at(text: &str) -> Option<(Span, usize)> {
    let bytes = &text.as_bytes()[..text.len().min(MAX_NAME_BYTES)];
    if let Some(end) = quoted_end(bytes, 0) {
        let colon = skip(bytes, end, |byte| byte == b' ');
        return (bytes.get(colon) == Some(&b':')).then_some((Span::new(1, end - 1), colon + 1));
    }
    let is_parted = |&colon: &usize| {
        text.as_bytes()
            .get(colon + 1)
            .is_none_or(u8::is_ascii_whitespace)
    };
    let colon = memchr::memchr_iter(b':', bytes).find(is_parted)?;
    let name = text[..colon].trim_end();
    let is_name = name
        .chars()
        .all(|c| c.is_alphanumeric() || "_-./:$@< ".contains(c));
    if name.is_empty() || !is_name || name.matches(' ').count() > MAX_NAME_SPACES {
        return None;
    }
    Some((Span::new(0, name.len()), colon + 1))
}

fn is_item(content: &str) -> bool {
    content == "-" || content.starts_with("- ")
}

fn is_separator(content: &str) -> bool {
    content == "---" || content.starts_with("--- ")
}

/// Such as `|` or `>-`.
fn is_block_header(said: &str) -> bool {
    let header = said.split(" #").next().unwrap_or(said).trim_end();
    let header = header.rsplit(' ').next().unwrap_or(header);
    header.len() <= 3 && header.starts_with(['|', '>']) && (said.starts_with(['|', '>', '!']))
}
