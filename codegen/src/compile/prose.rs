//! A spec's Markdown and HTML as the plain text that hosts show.

use openapi2mcp_contract::listing::{MAX_DESCRIPTION, shorten};
use openapi2mcp_contract::naming::clip;

use crate::spec::model::Operation;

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
/// A sentence that opens so and holds a link only sends the reader there.
const REFERRALS: &[&str] = &[
    "For more info",
    "For more detail",
    "For information",
    "For details",
    "For further",
    "To learn more",
    "Learn more",
    "Read more",
];
/// Markup longer than this is not looked for, which keeps the work linear.
const REACH: usize = 600;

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
        _ => with_summary(&summary, &detail).trim().to_owned(),
    };
    if text.is_empty() {
        shorten(&super::route(operation), MAX_DESCRIPTION).into()
    } else {
        shorten(&text, MAX_DESCRIPTION).into()
    }
}

/// A first sentence that has every word of the summary takes its place.
fn with_summary(summary: &str, detail: &str) -> String {
    const LONGEST_SUMMARY: usize = 120;
    let end = detail.find(". ").map_or(detail.len(), |stop| stop + 1);
    let (first, rest) = detail.split_at(end);
    let is_repeated = |word| stems(first).any(|stem| stem.eq_ignore_ascii_case(word));
    if first.len() <= LONGEST_SUMMARY && !summary.is_empty() && stems(summary).all(is_repeated) {
        format!("{first}\n{}", rest.trim_start())
    } else {
        format!("{summary}\n{detail}")
    }
}

/// The words other than articles, each without a final `s`.
fn stems(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !matches!(*word, "" | "a" | "an" | "the"))
        .map(|word| word.strip_suffix('s').unwrap_or(word))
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
    let near = || clip(text, REACH);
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
        'A'..='Z' if REFERRALS.iter().any(|opening| text.starts_with(opening)) => {
            linked_sentence(near()).map(|taken| (taken, ""))
        }
        _ => None,
    }
}

/// The length of the first sentence, if it holds a link and ends on this line.
fn linked_sentence(text: &str) -> Option<usize> {
    let line = text.lines().next()?;
    let (mut rest, mut has_link) = (line, false);
    loop {
        rest = &rest[rest.find(['[', '.'])?..];
        let found = rest.starts_with('[').then(|| link(rest)).flatten();
        let (taken, passed) = found.unwrap_or((1, &rest[..1]));
        has_link |= found.is_some();
        rest = rest[taken..].trim_start_matches('"');
        if rest.is_empty() || (passed.ends_with('.') && rest.starts_with(' ')) {
            return has_link.then_some(line.len() - rest.len());
        }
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

    #[test]
    fn a_sentence_that_only_refers_to_a_link_goes_with_it() {
        for referral in [
            "For more information, see \"[Paging](https://example.com/a.html).\"",
            "For details on v1.2, see [this](/a) and [that.](/b)",
            "Learn more in [the guide](/a)\n",
        ] {
            assert_eq!(plain(&format!("One. {referral} Two.")), "One. Two.");
        }
        let advice = "For details, pass `full`. Then see";
        assert_eq!(plain(&format!("{advice} [it](/a)")), format!("{advice} it"));
    }

    #[test]
    fn a_summary_is_not_said_twice() {
        assert_eq!(
            with_summary("Get an order", "Gets the order by id. It may be old."),
            "Gets the order by id.\nIt may be old."
        );
        assert_eq!(
            with_summary("Get a paid order", "Gets the order."),
            "Get a paid order\nGets the order."
        );
    }
}
