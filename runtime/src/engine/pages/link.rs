//! Reads `Link` headers (RFC 8288).

use reqwest::header::LINK;

use crate::filter::Reply;

/// The target of a reply's link of this relation, as it is written.
pub(in crate::engine) fn link(reply: &Reply<'_>, relation: &str) -> Option<String> {
    let mut headers = reply.headers.get_all(LINK).iter();
    headers.find_map(|header| {
        let header = String::from_utf8_lossy(header.as_bytes());
        target(&header, relation).map(str::to_owned)
    })
}

fn target<'h>(mut rest: &'h str, relation: &str) -> Option<&'h str> {
    loop {
        let (target, after) = rest.split_once('<')?.1.split_once('>')?;
        let (parameters, others) = split_outside_quotes(after, &[',', '<']);
        if has_relation(parameters, relation) {
            return Some(target.trim());
        }
        rest = others;
    }
}

/// Only the first `rel` counts (section 3.3).
fn has_relation(mut parameters: &str, relation: &str) -> bool {
    while !parameters.is_empty() {
        let (parameter, others) = split_outside_quotes(parameters, &[';']);
        if let Some((name, value)) = parameter.split_once('=')
            && name.trim().eq_ignore_ascii_case("rel")
        {
            let mut relations = value.split([' ', '\t', '"', '\'']);
            return relations.any(|own| own.eq_ignore_ascii_case(relation));
        }
        parameters = others.strip_prefix(';').unwrap_or_default();
    }
    false
}

/// The second half starts with the separator.
fn split_outside_quotes<'t>(text: &'t str, separators: &[char]) -> (&'t str, &'t str) {
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && separators.contains(&character) => return text.split_at(at),
            _ => {}
        }
    }
    (text, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others_and_their_quoted_text() {
        for header in [
            "</b>; rel=next",
            r#"</a>; rel="prev", </b>; REL = "last Next""#,
            r#"</b>; title="a < b; c, d"; rel="next""#,
            r#"</a>; title="\"</c>; rel=next"; rel=prev, </b>; rel=next"#,
            r#"</a,c;d>; rel=prev; rel=next </b>; rel=next; title="Nächste""#,
        ] {
            assert_eq!(target(header, "next"), Some("/b"), "{header}");
        }
        assert_eq!(
            target(r#"</a>; rel="next-archive"; title="rel=next""#, "next"),
            None
        );
    }
}
