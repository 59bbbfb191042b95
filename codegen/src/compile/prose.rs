//! A spec's Markdown and HTML as the plain text that hosts show.

use openapi2mcp_runtime::contract::listing::{MAX_DESCRIPTION, shorten};

use crate::model::Operation;

/// Only known tags are markup: `<token>` is a placeholder.
const INLINE_TAGS: &[&str] = &[
    "a", "b", "i", "u", "em", "strong", "code", "span", "font", "sub", "sup", "small", "tt", "img",
];
const BLOCK_TAGS: &[&str] = &[
    "p",
    "br",
    "hr",
    "div",
    "ul",
    "ol",
    "li",
    "dl",
    "dt",
    "dd",
    "pre",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "table",
    "thead",
    "tbody",
    "tr",
    "td",
    "th",
    "note",
    "important",
    "blockquote",
    "details",
    "summary",
    "aside",
];
const ENTITIES: &[(&str, &str)] = &[
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&nbsp;", " "),
];
const ALERTS: &[&str] = &[
    "[!NOTE]",
    "[!TIP]",
    "[!IMPORTANT]",
    "[!WARNING]",
    "[!CAUTION]",
];

/// The summary on the first line, and then as much of the description as fits.
pub(super) fn describe(operation: &Operation) -> String {
    let (summary, detail) = (plain(&operation.summary), plain(&operation.description));
    let text = match &operation.tool_description {
        Some(own) if !own.trim().is_empty() => plain(own),
        _ if detail
            .to_lowercase()
            .starts_with(summary.to_lowercase().trim_end_matches('.')) =>
        {
            detail
        }
        _ => format!("{summary}\n{detail}").trim().to_owned(),
    };
    if text.is_empty() {
        shorten(&super::route(operation), MAX_DESCRIPTION).into()
    } else {
        shorten(&text, MAX_DESCRIPTION).into()
    }
}

/// One line, with links as their text and no markup.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    let mut starts_line = true;
    while let Some(first) = rest.chars().next() {
        let (taken, kept) = markup(rest, first, starts_line).unwrap_or_else(|| {
            let run = rest
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric())
                .count()
                .max(first.len_utf8());
            (run, &rest[..run])
        });
        if kept != " " {
            plain += kept;
        } else if !plain.is_empty() && !plain.ends_with(' ') {
            plain.push(' ');
        }
        starts_line = first == '\n' || (starts_line && kept.trim().is_empty());
        rest = &rest[taken..];
    }
    plain.truncate(plain.trim_end().len());
    plain
}

/// How many bytes at the start of `text` are markup, and what stands for them.
fn markup(text: &str, first: char, starts_line: bool) -> Option<(usize, &str)> {
    /// Markup longer than this is not looked for, which keeps the work linear.
    const REACH: usize = 600;
    let near = || openapi2mcp_runtime::naming::clip(text, REACH);
    let run = || text.chars().take_while(|&c| c == first).count();
    match first {
        _ if first.is_whitespace() || first.is_control() => Some((first.len_utf8(), " ")),
        // Invisible characters could hide words from whoever reviews the text.
        '\u{200b}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{feff}'
        | '\u{e0000}'..='\u{e007f}' => Some((first.len_utf8(), "")),
        '#' | '>' if starts_line && text[run()..].starts_with([' ', '\n']) => Some((run(), " ")),
        '*' if run() == 2 && !text[2..].starts_with('/') => Some((2, "")),
        '-' | '=' | '`' if run() >= 3 => Some((run(), " ")),
        '&' => ENTITIES
            .iter()
            .find(|(entity, _)| text.starts_with(entity))
            .map(|(entity, meant)| (entity.len(), *meant)),
        '!' if text.starts_with("![") => {
            link(&near()[1..]).map(|(taken, label)| (taken + 1, label))
        }
        '[' => ALERTS
            .iter()
            .find(|alert| text.starts_with(**alert))
            .map(|alert| (alert.len(), " "))
            .or_else(|| link(near())),
        '<' => {
            let (tag, _) = near()[1..].split_once('>')?;
            let name = tag
                .trim_start_matches('/')
                .split([' ', '/', '\n'])
                .next()?
                .to_ascii_lowercase();
            let stands_for = [(INLINE_TAGS, ""), (BLOCK_TAGS, " ")]
                .into_iter()
                .find(|(tags, _)| tags.contains(&&*name));
            stands_for.map(|(_, text)| (tag.len() + 2, text))
        }
        _ => None,
    }
}

fn link(text: &str) -> Option<(usize, &str)> {
    let (label, after) = text[1..].split_once(']')?;
    let (target, _) = after.strip_prefix('(')?.split_once(')')?;
    (target.contains(['/', '#', ':']) && !label.contains(['[', '\n']))
        .then_some((label.len() + target.len() + 4, label))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_meaning_stays() {
        let cases = [
            (
                "## Note\n\n> [!WARNING]\n> See **the** [guide](https://example.com/a).",
                "Note See the guide.",
            ),
            (
                "<p>One&nbsp;<code>a &lt; b</code></p><p>Two</p>",
                "One a < b Two",
            ),
            (
                "Send `Bearer <token>` for 2 * 3 of **/*.rs or [a-z](x)",
                "Send `Bearer <token>` for 2 * 3 of **/*.rs or [a-z](x)",
            ),
        ];
        for (marked, expected) in cases {
            assert_eq!(plain(marked), expected);
        }
    }
}
