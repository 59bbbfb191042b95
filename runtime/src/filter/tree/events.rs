//! Reads server-sent events. An event's data is text with no name, so a document in it stands for
//! the reply itself.

use super::{Document, Form, Node, Quoting, Span, line_end, skip};

const DATA: &[u8] = b"data:";

pub(super) fn next(document: &Document<'_>, at: &mut usize) -> Option<Node> {
    let bytes = document.text.as_bytes();
    let start = skip(bytes, *at, |byte| byte.is_ascii_whitespace());
    if start >= bytes.len() {
        return None;
    }
    *at = line_end(bytes, start);
    if !bytes[start..].starts_with(DATA) {
        return Some(Node::plain(
            Span::new(start, *at),
            Form::Text(Quoting::Plain),
        ));
    }
    while bytes
        .get(*at + 1..)
        .is_some_and(|rest| rest.starts_with(DATA))
    {
        *at = line_end(bytes, *at + 1);
    }
    let data = Span::new(start + DATA.len(), *at).trimmed(&document.text);
    Some(Node::plain(data, Form::Text(Quoting::Event)))
}
