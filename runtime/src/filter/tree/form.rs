//! Reads the pairs of `application/x-www-form-urlencoded`.

use super::{Document, Form, Node, Quoting, Span, skip};

pub(super) fn next(document: &Document<'_>, at: &mut usize) -> Option<Node> {
    let bytes = document.text.as_bytes();
    let start = skip(bytes, *at, |byte| {
        byte == b'&' || byte.is_ascii_whitespace()
    });
    if start >= bytes.len() {
        return None;
    }
    *at = skip(bytes, start, |byte| byte != b'&');
    let pair = Span::new(start, *at).trimmed(&document.text);
    let form = Form::Text(Quoting::Percent);
    let Some(length) = document.raw(pair).find('=') else {
        return Some(Node::plain(pair, form));
    };
    let value = Node::plain(Span::new(start + length + 1, pair.end), form);
    Some(value.named(Span::new(start, start + length), start))
}
