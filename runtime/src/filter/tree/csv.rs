//! Reads CSV as a list of rows, each a list of cells.

use super::sniff::is_table;
use super::{Document, Form, Health, Node, Quoting, Span, skip};

/// The rows that show how a table is written.
const SAMPLE: usize = 20;

/// Finds the delimiter. The right one parts the first line into names, or else the most rows
/// alike. Cells may hold any of the others.
pub(super) fn survey(document: &mut Document<'_>) {
    let fit = |&delimiter: &u8| {
        let mut widths = widths(&document.text, delimiter);
        widths.retain(|&width| width > 1);
        let alike = |width| widths.iter().filter(|&&other| other == width).count();
        let most = widths.iter().map(|&width| (alike(width), width)).max();
        (
            is_table(document.text.trim_start(), delimiter),
            widths.len(),
            most,
        )
    };
    let best = [b'|', b';', b',', b'\t'].into_iter().max_by_key(fit);
    document.delimiter = best.unwrap_or(b',');
    document.root.form = Form::List;
    if document.text.contains('"') {
        let last_row = document.fields(&document.root).last();
        let last = last_row.and_then(|row| document.fields(&row).last());
        if last.is_some_and(|cell| is_unclosed(&cell)) {
            document.health = Health::Flawed;
        }
    }
}

impl Document<'_> {
    /// Whether a cell's first quote may be a stray one, which has joined others to it.
    pub fn may_be_several(&self, cell: &Node) -> bool {
        let is_loose = is_unclosed(cell) || cell.form == Form::Text(Quoting::Plain);
        is_loose
            && self.raw(cell.value).trim_start().starts_with('"')
            && self
                .raw(cell.value)
                .contains([char::from(self.delimiter), '\n'])
    }
}

fn is_unclosed(cell: &Node) -> bool {
    cell.inner.start > cell.value.start && cell.inner.end == cell.value.end
}

/// How many cells each of the first rows has.
pub(super) fn widths(text: &str, delimiter: u8) -> Vec<usize> {
    let (mut widths, mut at) = (Vec::new(), 0);
    while widths.len() < SAMPLE
        && let Some((_, width)) = next_row(text.as_bytes(), delimiter, &mut at)
    {
        widths.push(width);
    }
    widths
}

pub(super) fn next(document: &Document<'_>, parent: &Node, at: &mut usize) -> Option<Node> {
    let (bytes, delimiter) = (document.text.as_bytes(), document.delimiter);
    if parent.whole == document.root.whole && parent.value == parent.whole {
        let (row, _) = next_row(bytes, delimiter, at)?;
        // A row's value is empty, which tells the only row of a table from the table.
        let value = Span::new(row.start, row.start);
        return Some(Node {
            value,
            ..Node::plain(row, Form::List)
        });
    }
    if *at > parent.inner.end {
        return None;
    }
    let cell = cell(bytes, delimiter, *at);
    *at = cell.whole.end + 1;
    Some(cell)
}

/// A row without its line break, and how many cells it has.
fn next_row(bytes: &[u8], delimiter: u8, at: &mut usize) -> Option<(Span, usize)> {
    let start = skip(bytes, *at, |byte| byte == b'\n' || byte == b'\r');
    if start >= bytes.len() {
        return None;
    }
    let (mut end, mut width) = (cell(bytes, delimiter, start).whole.end, 1);
    while bytes.get(end) == Some(&delimiter) {
        (end, width) = (cell(bytes, delimiter, end + 1).whole.end, width + 1);
    }
    *at = end;
    Some((Span::new(start, end), width))
}

fn cell(bytes: &[u8], delimiter: u8, start: usize) -> Node {
    let is_in_cell = |byte| byte != delimiter && byte != b'\n' && byte != b'\r';
    let quote = skip(bytes, start, |byte| byte == b' ');
    let mut from = start;
    if bytes.get(quote) == Some(&b'"') {
        let Some(end) = doubled_end(bytes, quote) else {
            return Node::unclosed(
                Span::new(quote, bytes.len()),
                Form::Text(Quoting::Doubled('"')),
            );
        };
        if bytes.get(end).is_none_or(|&byte| !is_in_cell(byte)) {
            let quoted = Node::enclosed(Span::new(quote, end), Form::Text(Quoting::Doubled('"')));
            let whole = Span::new(start, end);
            return Node { whole, ..quoted };
        }
        from = end;
        // Something follows the closing quote, but doubled ones show that it is one.
        if memchr::memmem::find(&bytes[quote + 1..end], b"\"\"").is_some() {
            let span = Span::new(quote, skip(bytes, end, is_in_cell));
            return Node::unclosed(span, Form::Text(Quoting::Doubled('"')));
        }
    }
    let span = Span::new(start, skip(bytes, from, is_in_cell));
    Node::plain(span, Form::Text(Quoting::Plain))
}

/// The place after the quote that closes the one at `start`, where two in a row stand for one.
pub(super) fn doubled_end(bytes: &[u8], start: usize) -> Option<usize> {
    let (quote, mut at) = (bytes[start], start + 1);
    loop {
        at += memchr::memchr(quote, &bytes[at..])? + 1;
        if bytes.get(at) != Some(&quote) {
            return Some(at);
        }
        at += 1;
    }
}
