//! A spec's Markdown and HTML as the plain text that hosts show.

use openapi2mcp_contract::listing::{MAX_DESCRIPTION, shorten};
use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::words::{has_other_script, singular};

use crate::diagnostic::one_line;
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
    let route = operation.route();
    let mut text = if text.is_empty() { route.clone() } else { text };
    // The tool's name cannot show these.
    let named_after = operation.id.as_deref().unwrap_or(&route);
    if has_other_script(named_after) {
        text = with_name(named_after, &text);
    }
    shorten(&text, MAX_DESCRIPTION).into()
}

/// A description that starts with the name, where no shortening takes it.
pub(super) fn with_name(name: &str, description: &str) -> String {
    let name = one_line(name);
    match description {
        "" => name,
        _ if description.starts_with(&name) => description.to_owned(),
        _ => format!("{name}: {description}"),
    }
}

/// A first sentence that has every word of the summary takes its place.
fn with_summary(summary: &str, detail: &str) -> String {
    const LONGEST_SUMMARY: usize = 120;
    let end = detail.find(". ").map_or(detail.len(), |stop| stop + 1);
    let (first, rest) = detail.split_at(end);
    if first.len() <= LONGEST_SUMMARY && !summary.is_empty() && has_every_word(first, summary) {
        format!("{first}\n{}", rest.trim_start())
    } else {
        format!("{summary}\n{detail}")
    }
}

fn has_every_word(text: &str, summary: &str) -> bool {
    key_words(summary).all(|word| key_words(text).any(|own| own.eq_ignore_ascii_case(word)))
}

/// The words other than articles, each in the singular.
fn key_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !matches!(*word, "" | "a" | "an" | "the"))
        .map(singular)
}

/// One line, with links as their text and no markup.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    let mut starts_line = true;
    while let Some(first) = rest.chars().next() {
        let (taken, kept) = markup(rest, first, starts_line).unwrap_or_else(|| word(rest, first));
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

/// The ASCII word at the start of `text`, or else its first character, with its length.
fn word(text: &str, first: char) -> (usize, &str) {
    let letters = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let length = letters.max(first.len_utf8());
    (length, &text[..length])
}

/// How many bytes at the start of `text` are markup, and what stands for them.
fn markup(text: &str, first: char, starts_line: bool) -> Option<(usize, &str)> {
    match first {
        _ if first.is_whitespace() || first.is_control() => Some((first.len_utf8(), " ")),
        // Invisible characters could hide words from whoever reviews the text.
        '\u{200b}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}'
        | '\u{feff}'
        | '\u{e0000}'..='\u{e007f}' => Some((first.len_utf8(), "")),
        '#' | '>' if starts_line && text.trim_start_matches(first).starts_with([' ', '\n']) => {
            Some((repeats(text, first), " "))
        }
        '*' if repeats(text, first) == 2 && !text[2..].starts_with('/') => Some((2, "")),
        '-' | '=' | '`' if repeats(text, first) >= 3 => Some((repeats(text, first), " ")),
        '&' => {
            let (entity, meant) = ENTITIES
                .iter()
                .find(|(entity, _)| text.starts_with(entity))?;
            Some((entity.len(), meant))
        }
        '!' if text.starts_with("![") => {
            let (taken, label) = link(&clip(text, REACH)[1..])?;
            Some((taken + 1, label))
        }
        '[' => match ALERTS.iter().find(|alert| text.starts_with(**alert)) {
            Some(alert) => Some((alert.len(), " ")),
            None => link(clip(text, REACH)),
        },
        '<' => tag(clip(text, REACH)),
        'A'..='Z' if REFERRALS.iter().any(|opening| text.starts_with(opening)) => {
            Some((linked_sentence(clip(text, REACH))?, ""))
        }
        _ => None,
    }
}

/// How many times `text` starts with this character.
fn repeats(text: &str, first: char) -> usize {
    text.chars().take_while(|&c| c == first).count()
}

fn tag(text: &str) -> Option<(usize, &str)> {
    let (inside, _) = text[1..].split_once('>')?;
    let name = inside
        .trim_start_matches('/')
        .split([' ', '/', '\n'])
        .next()?;
    let name = name.to_ascii_lowercase();
    if INLINE_TAGS.contains(&&*name) {
        Some((inside.len() + 2, ""))
    } else if BLOCK_TAGS.contains(&&*name) {
        Some((inside.len() + 2, " "))
    } else {
        None
    }
}

/// The length of the first sentence, if it holds a link and ends on this line.
fn linked_sentence(text: &str) -> Option<usize> {
    let line = text.lines().next()?;
    let (mut rest, mut has_link) = (line, false);
    loop {
        rest = &rest[rest.find(['[', '.'])?..];
        let found = link(rest);
        let (taken, passed) = found.unwrap_or((1, &rest[..1]));
        has_link |= found.is_some();
        rest = rest[taken..].trim_start_matches('"');
        if rest.is_empty() || (passed.ends_with('.') && rest.starts_with(' ')) {
            return has_link.then_some(line.len() - rest.len());
        }
    }
}

fn link(text: &str) -> Option<(usize, &str)> {
    let (label, after) = text.strip_prefix('[')?.split_once(']')?;
    let (target, _) = after.strip_prefix('(')?.split_once(')')?;
    if !target.contains(['/', '#', ':']) || label.contains(['[', '\n']) {
        return None;
    }
    Some((label.len() + target.len() + 4, label))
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
