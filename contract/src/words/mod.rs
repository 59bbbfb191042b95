//! The words of names and sentences, and their English forms.
//!
//! [`split`] and [`stem`] compare what people write, [`snake_case`] makes names, [`packed`]
//! looks words up quickly, and [`glossary`] reads other languages.

mod accents;
pub mod glossary;
pub mod packed;

use std::borrow::Cow;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex_lite::{Captures, Regex};

pub use accents::{has_other_script, without_accents};

/// The words of a name in any case style, or of a sentence in any script, in lower case.
pub fn split(text: &str) -> impl Iterator<Item = String> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(char::is_alphanumeric)?..];
        let (word, after) = rest.split_at(word_length(rest));
        rest = after.strip_prefix("'s").unwrap_or(after);
        Some(word.to_lowercase())
    })
}

/// Scripts from here on are written without spaces, so [`split`] takes each character for a word.
const UNSPACED: char = '\u{2e80}';

fn word_length(text: &str) -> usize {
    for (last, (at, next)) in text.chars().zip(text.char_indices().skip(1)) {
        if !next.is_alphanumeric() || last.max(next) >= UNSPACED {
            return at;
        }
        if !next.is_uppercase() {
            continue;
        }
        // In `APIKey` the last capital starts a word, but `URLs` and `OAuth` are one word each.
        let small = text[at..].chars().skip(1).take_while(|c| c.is_lowercase());
        if !last.is_uppercase() || (at > 1 && small.take(2).count() == 2) {
            return at;
        }
    }
    text.len()
}

/// Whether a word ends in a plural `s`, unlike `pass`, `status` and `as`.
pub fn is_plural(word: &str) -> bool {
    matches!(*word.as_bytes(), [_, .., before, last] if is_plural_ending(before, last))
}

const fn is_plural_ending(before: u8, last: u8) -> bool {
    last == b's' && !matches!(before, b's' | b'u')
}

/// A word without its plural `s`.
pub fn singular(word: &str) -> &str {
    if is_plural(word) {
        &word[..word.len() - 1]
    } else {
        word
    }
}

/// What the forms of an English word share: `starred` and `stars` both give `star`.
pub fn stem(word: &str) -> String {
    if !word.is_ascii() {
        return word.to_owned();
    }
    let mut stem = singular(word);
    for ending in ["ing", "ed", "e"] {
        if let Some(root) = stem.strip_suffix(ending)
            && root.len() >= 3
            && root.contains(['a', 'e', 'i', 'o', 'u', 'y'])
        {
            stem = root;
        }
    }
    match stem.as_bytes() {
        [_, _, .., b'y'] => format!("{}i", &stem[..stem.len() - 1]),
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}

/// The ASCII words of a text, joined by `_`. The names of tools, arguments and variables come
/// from this, so its results must never change.
pub fn snake_case(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), " ")
        .to_snake_case()
}

/// `listIPs` as `listIps`, in which [`snake_case`] does not find `i` and `ps`.
pub fn with_plain_plurals(name: &str) -> Cow<'_, str> {
    static PLURAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("([A-Z])([A-Z]+s)([^a-z]|$)").expect("the pattern is valid"));
    PLURAL.replace_all(name, |found: &Captures<'_>| {
        format!("{}{}{}", &found[1], found[2].to_lowercase(), &found[3])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_final_s_is_not_always_a_plural() {
        let words = ["keys", "ids", "pass", "status", "as", "DNS"];
        assert_eq!(
            words.map(singular),
            ["key", "id", "pass", "status", "as", "DNS"]
        );
    }

    #[test]
    fn a_name_keeps_the_plural_of_an_acronym() {
        assert_eq!(
            snake_case(&with_plain_plurals("listIPsByID")),
            "list_ips_by_id"
        );
    }
}
