//! ASCII words as integers, for the filter, which reads every key of a reply and must not allocate.
//! The entry point is [`words`].

use std::sync::OnceLock;

use foldhash::HashSet;

use super::is_plural_ending;

/// A word in lower case and in the singular, packed into an integer so that it compares quickly.
/// Only the last 16 letters count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(u128);

impl Word {
    pub const fn new(text: &str) -> Self {
        Self::from_letters(text.as_bytes())
    }

    pub(crate) const fn each<const N: usize>(texts: [&str; N]) -> [Self; N] {
        let (mut words, mut at) = ([Self(0); N], 0);
        while at < N {
            words[at] = Self::new(texts[at]);
            at += 1;
        }
        words
    }

    const fn from_letters(letters: &[u8]) -> Self {
        let length = letters.len() - is_plural(letters) as usize;
        let (mut packed, mut at) = (0, 0);
        while at < length {
            packed = packed << 8 | (letters[at] | 0x20) as u128;
            at += 1;
        }
        Self(packed)
    }

    fn len(self) -> u32 {
        16 - self.0.leading_zeros() / 8
    }

    pub(crate) fn last_four(self) -> u32 {
        self.0 as u32
    }

    /// The last `letters` letters, if there are that many.
    pub(crate) fn tail(self, letters: u32) -> Option<Word> {
        (self.len() >= letters).then_some(Self(self.0 & ((1 << (8 * letters)) - 1)))
    }

    /// What stands before `ending`, if this word is longer and ends in it.
    pub(crate) fn strip_suffix(self, ending: Word) -> Option<Word> {
        // The last letter rules out most endings, at a fraction of the cost of a wide shift.
        if self.0 as u8 != ending.0 as u8 {
            return None;
        }
        let bits = 8 * ending.len();
        let stem = self.0.checked_shr(bits)?;
        if stem == 0 || stem << bits | ending.0 != self.0 {
            return None;
        }
        Some(Self(stem))
    }

    /// Takes the plural off a stem that was cut from a longer word.
    pub(crate) fn singular(self) -> Word {
        Self::from_letters(&self.0.to_be_bytes()[16 - self.len() as usize..])
    }
}

/// As [`super::is_plural`], but in any case, and not for three letters, which are often an
/// acronym such as `sas`.
pub const fn is_plural(letters: &[u8]) -> bool {
    matches!(letters, [_, _, .., before, last] if is_plural_ending(before.to_ascii_lowercase(), last.to_ascii_lowercase()))
}

/// The words of a name in any case style, or of a sentence. Digits and punctuation only separate.
pub fn words(text: &str) -> impl Iterator<Item = Word> + Clone {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphabetic)?..];
        let (word, after) = rest.split_at(word_length(rest));
        rest = after;
        Some(Word::from_letters(word))
    })
}

fn word_length(text: &[u8]) -> usize {
    let capitals = text.iter().take_while(|b| b.is_ascii_uppercase()).count();
    let after = &text[capitals..];
    let small = after.iter().take_while(|b| b.is_ascii_lowercase()).count();
    // In `APIKey` the last capital starts the next word, but `OAuth` and `URLs` are one word each.
    let is_acronym = capitals > 1 && small > 0 && after[..small] != *b"s";
    if is_acronym && !text.starts_with(b"OAuth") {
        capitals - 1
    } else {
        capitals + small
    }
}

/// A list of words with spaces between them, indexed on first use.
pub struct WordSet {
    list: &'static str,
    index: OnceLock<HashSet<Word>>,
}

impl WordSet {
    pub const fn new(list: &'static str) -> Self {
        Self {
            list,
            index: OnceLock::new(),
        }
    }

    pub fn has(&self, word: Word) -> bool {
        self.index
            .get_or_init(|| words(self.list).collect())
            .contains(&word)
    }

    pub fn has_any(&self, words: impl IntoIterator<Item = Word>) -> bool {
        words.into_iter().any(|word| self.has(word))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}
