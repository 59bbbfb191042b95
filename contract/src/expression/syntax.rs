//! As much of minijinja's syntax as tells code from text, and one token from the next.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A stretch of a template. Delimiters, comments and raw blocks count as text.
pub(super) struct Piece<'t> {
    pub text: &'t str,
    pub is_code: bool,
}

pub(super) fn pieces(template: &str) -> impl Iterator<Item = Piece<'_>> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?s)\{#.*?#\}|\{%[-+]?\s*raw\b.*?\bendraw\s*[-+]?%\}|(\{[{%][-+]?)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (mut rest, mut is_code) = (template, false);
    std::iter::from_fn(move || {
        let (length, code_follows) = if is_code {
            (code_length(rest), false)
        } else if let Some(found) = OPENING.captures(rest) {
            (found.get(0)?.end(), found.get(1).is_some())
        } else if rest.is_empty() {
            return None;
        } else {
            (rest.len(), false)
        };
        let (text, after) = rest.split_at(length);
        let piece = Piece { text, is_code };
        (rest, is_code) = (after, code_follows);
        Some(piece)
    })
}

/// The bytes before the delimiter that ends a block.
fn code_length(code: &str) -> usize {
    let (mut length, mut depth) = (0, 0_usize);
    for token in tokens(code) {
        let rest = &code[length..];
        let rest = rest.strip_prefix(['-', '+']).unwrap_or(rest);
        match token {
            _ if depth == 0 && (rest.starts_with("}}") || rest.starts_with("%}")) => break,
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        length += token.len();
    }
    length
}

/// Strings, words, `.members`, comparisons, and every other character by itself.
pub(super) fn tokens(code: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\w+|[<>=!]=|."#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    TOKEN.find_iter(code).map(|token| token.as_str())
}
