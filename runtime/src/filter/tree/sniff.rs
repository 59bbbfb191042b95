//! Tells a document by its look, since a string has no label and a reply's may be wrong.

use super::tags::{Token, is_among, token};
use super::{Syntax, csv};

const HTML_STARTS: &str = "a b body br center details div dl form h1 h2 h3 h4 head html i img \
                           input meta ol p pre script section span style table ul";

/// The syntax that a text starts in. YAML has no telling start, and is never the answer.
#[inline]
pub(crate) fn sniff(text: &str) -> Option<Syntax> {
    /// `{"a":1}` has seven bytes.
    const SHORTEST: usize = 7;
    if text.len() < SHORTEST {
        return None;
    }
    let text = text
        .trim_start_matches(['\u{feff}', '\u{1e}'])
        .trim_ascii_start();
    match text.as_bytes().first()? {
        b'{' | b'[' | b'"' if is_json(text) => Some(Syntax::Json),
        b'<' => markup(text),
        // Events and a table have two lines, and a form has two pairs.
        _ if memchr::memchr2(b'\n', b'&', text.as_bytes()).is_none() => None,
        _ if is_events(text) => Some(Syntax::Events),
        _ => by_first_name(text),
    }
}

fn is_json(text: &str) -> bool {
    if let Some(inside) = text.strip_prefix('"') {
        // JSON that was encoded twice.
        let is_closed = text.trim_ascii_end().ends_with('"');
        return inside.starts_with(['{', '[', '\\']) && (is_closed || text.contains("\\\""));
    }
    let inside = text.trim_start_matches(['[', ' ', '\n', '\r', '\t']);
    match inside.strip_prefix('{') {
        Some(members) => members.trim_ascii_start().starts_with(['"', '}']),
        None => {
            let item = inside.split(',').next().unwrap_or(inside).trim_ascii();
            let is_scalar =
                item.parse::<f64>().is_ok() || matches!(item, "null" | "true" | "false");
            inside.starts_with('"') || is_scalar
        }
    }
}

fn markup(text: &str) -> Option<Syntax> {
    let mut at = 0;
    while at < text.len() {
        let (token, end) = token(text.as_bytes(), at);
        match token {
            Token::Start { name, .. } => {
                let is_html =
                    !text.starts_with("<?xml") && is_among(&text[name.range()], HTML_STARTS);
                return Some(if is_html { Syntax::Html } else { Syntax::Xml });
            }
            Token::CutOff => return Some(Syntax::Xml),
            Token::Comment(_) => at = end,
            Token::Text if text[at..end].trim_ascii().is_empty() => at = end,
            _ => return None,
        }
    }
    None
}

fn is_events(text: &str) -> bool {
    let starts = ["data:", "event:", "id:", "retry:", ":"];
    let is_field =
        |line: &str| line.is_empty() || starts.iter().any(|start| line.starts_with(start));
    if !starts.iter().any(|start| text.starts_with(start)) {
        return false;
    }
    // The last line may be cut off.
    let (whole_lines, _) = text.rsplit_once('\n').unwrap_or_default();
    if !whole_lines.lines().take(8).all(is_field) {
        return false;
    }
    let mut lines = text.lines().take(8);
    lines.any(|line| line.starts_with("data:"))
        && (text.contains("\n\n") || text.contains("\n\r\n"))
}

/// A form and a table both start with a name, and what ends it tells them apart.
#[inline]
fn by_first_name(text: &str) -> Option<Syntax> {
    let end = text
        .bytes()
        .take(64)
        .find(|&byte| !is_in_name(byte) && byte != b'"')?;
    match end {
        b'=' | b'[' | b'%' if is_form(text) => Some(Syntax::Form),
        b',' | b';' | b'\t' if is_table(text, end) => Some(Syntax::Csv),
        _ => None,
    }
}

fn is_form(text: &str) -> bool {
    let text = text.trim_ascii_end();
    let is_pair = |pair: &str| match pair.split_once('=') {
        Some((name, _)) => name
            .bytes()
            .all(|byte| is_in_name(byte) || b"[]%".contains(&byte)),
        None => false,
    };
    let Some((pairs, last)) = text.rsplit_once('&') else {
        return false;
    };
    // The last pair may be cut off.
    let has_two = is_pair(last) || pairs.contains('&');
    has_two && !text.contains([' ', '\n', ';', '?']) && pairs.split('&').all(is_pair)
}

/// Whether the text has the names of columns, and rows that have as many cells.
pub(super) fn is_table(text: &str, delimiter: u8) -> bool {
    let Some((names, _)) = text.split_once('\n') else {
        return false;
    };
    let is_name = |cell: &str| {
        let name = cell.trim_matches('"');
        name.starts_with(|c: char| c.is_alphabetic() || c == '_') && name.bytes().all(is_in_name)
    };
    if !names.trim_end().split(char::from(delimiter)).all(is_name) {
        return false;
    }
    match csv::widths(text, delimiter)[..] {
        // The only row may be cut off.
        [_, cells] => cells > 1,
        [names, cells, ..] => cells >= names,
        _ => false,
    }
}

#[inline]
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b' ') || !byte.is_ascii()
}
