//! Puts names and sentences of eight other languages into the English words that the rules read.
//! The entry point is [`to_english`].
//!
//! This is no translator. It knows the words for secrets, for what only looks like one, and for
//! what an operation does, and it knows which word of a phrase is the head.

mod east_asian;
mod german;
mod index;
mod order;
mod romance;
mod russian;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;

use self::index::{INDEX, Lexicon};
use self::order::Order;
use self::tokens::Token;
use super::packed::Word;

/// The words of one language.
struct Glossary {
    order: Order,
    /// Endings that a word may have beyond its listed form.
    endings: &'static [&'static str],
    /// Whether words are joined into longer ones.
    compounds: bool,
    /// Entries such as `password: kennwort passwort`, with `;` between them.
    ///
    /// `mot_de_passe` is a phrase, and `парол*` a stem. `?data` is an English word too, so it
    /// counts only beside a word that is not. An empty meaning drops the word.
    entries: &'static str,
}

/// Stands for a word that is in no glossary and has no ASCII spelling.
const UNKNOWN: &str = "something";

/// The text as English words in English order: `política de contraseñas` gives `password policy`.
///
/// Text with no word from a glossary comes back as it is. Otherwise the result is lower-case ASCII
/// with spaces between words and marks, and time grows with the length of the text.
pub fn to_english(text: &str) -> Cow<'_, str> {
    let folded = tokens::fold(text);
    let tokens = tokens::split(&folded);
    let language = language_of(&tokens);
    if language.is_none() && !tokens.iter().any(Token::is_unspaced) {
        return Cow::Borrowed(text);
    }

    let mut english = Vec::new();
    let mut rest = &tokens[..];
    while let [token, ..] = rest {
        let mut taken = 1;
        match token {
            Token::Mark(mark) => english.push(*mark),
            Token::Unspaced(run) => INDEX.unspaced.segment(run, &mut english),
            Token::Word(word) => match language.and_then(|language| language.read(rest)) {
                Some(found) => {
                    taken = found.tokens;
                    english.extend(found.meanings);
                }
                None if word.is_ascii() => english.push(word),
                None => english.push(UNKNOWN),
            },
        }
        rest = &rest[taken..];
    }
    let order = language.map_or(Order::HeadLast, |language| language.glossary.order);
    Cow::Owned(order.arrange(&english).join(" "))
}

/// Whether an ASCII word may be in a glossary. This is quick, and rules out nearly all of English.
pub(crate) fn may_be_foreign(word: Word) -> bool {
    INDEX.may_know(word)
}

/// The language that knows most of the words, if one of them cannot be English.
fn language_of(tokens: &[Token<'_>]) -> Option<&'static Lexicon> {
    // An English sentence may hold a foreign name, or a slip that spells a foreign word.
    if tokens
        .iter()
        .any(|token| matches!(token, Token::Word(word) if word == "the"))
    {
        return None;
    }
    let mut best = None;
    let mut most = 0;
    for language in &INDEX.spaced {
        let (mut known, mut is_foreign) = (0, false);
        for found in (0..tokens.len()).filter_map(|at| language.read(&tokens[at..])) {
            known += found.tokens;
            is_foreign |= !found.is_shared;
        }
        if is_foreign && known > most {
            (best, most) = (Some(language), known);
        }
    }
    best
}
