//! Looks words up in the glossaries: inflected, in phrases, in compounds, or with no spaces at all.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::tokens::{Token, fold};
use super::{Glossary, UNKNOWN, east_asian, german, romance, russian};
use crate::words::packed::Word;

/// The most words in a listed phrase.
const MAX_PHRASE: usize = 5;
/// The most letters in a listed word of a script without spaces.
const MAX_UNSPACED: usize = 12;
/// No word or compound is longer, in bytes.
const MAX_WORD: usize = 64;
/// How many of its last letters show that a word may be a compound.
const TAIL: u32 = 6;

pub(super) struct Index {
    pub spaced: [Lexicon; 6],
    pub unspaced: Unspaced,
    /// Each ASCII word that is not English, and a telling word of each phrase.
    words: HashSet<Word>,
    /// The last letters of each word that may end a compound.
    tails: HashSet<Word>,
    /// One bit for the last four letters of each of those, which spares most words both look-ups.
    sieve: Vec<u64>,
}

pub(super) static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let spaced = [
        &romance::SPANISH,
        &romance::PORTUGUESE,
        &romance::FRENCH,
        &german::GERMAN,
        &russian::RUSSIAN,
        &east_asian::PINYIN,
    ]
    .map(Lexicon::new);
    let (mut words, mut tails) = (HashSet::default(), HashSet::default());
    for language in &spaced {
        for (form, entry) in &language.words {
            if entry.is_shared || !form.is_ascii() {
                continue;
            }
            words.insert(Word::new(form));
            if language.glossary.compounds {
                tails.extend(Word::new(form).tail(TAIL));
            }
        }
        words.extend(language.phrase_signs.iter().copied());
    }
    let mut sieve = vec![0; 1024];
    for &word in words.iter().chain(&tails) {
        let (at, bit) = place_in_sieve(word);
        sieve[at] |= bit;
    }
    Index {
        sieve,
        spaced,
        unspaced: Unspaced::new(),
        words,
        tails,
    }
});

impl Index {
    pub fn may_know(&self, word: Word) -> bool {
        let (at, bit) = place_in_sieve(word);
        if self.sieve[at] & bit == 0 {
            return false;
        }
        self.words.contains(&word)
            || word
                .tail(TAIL)
                .is_some_and(|tail| self.tails.contains(&tail))
    }
}

fn place_in_sieve(word: Word) -> (usize, u64) {
    let hash = word.last_four().wrapping_mul(0x9e37_79b1) >> 16;
    (hash as usize / 64, 1 << (hash % 64))
}

/// Each meaning with each of its forms.
fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.split(';')
        .filter_map(|entry| entry.split_once(':'))
        .flat_map(|(meaning, forms)| forms.split_whitespace().map(|form| (meaning.trim(), form)))
}

#[derive(Clone, Copy)]
struct Entry {
    meaning: &'static str,
    /// The form is an English word too.
    is_shared: bool,
}

/// What the first few tokens mean.
pub(super) struct Found {
    pub meanings: Vec<&'static str>,
    pub tokens: usize,
    pub is_shared: bool,
}

/// The index of a language that is written with spaces.
pub(super) struct Lexicon {
    pub glossary: &'static Glossary,
    /// Words, and phrases without their spaces.
    words: HashMap<String, Entry>,
    stems: HashMap<String, Entry>,
    phrase_starts: HashSet<String>,
    /// One word of each phrase, by which a name shows that it may hold the phrase.
    phrase_signs: Vec<Word>,
}

impl Lexicon {
    fn new(glossary: &'static Glossary) -> Self {
        let mut lexicon = Self {
            glossary,
            words: HashMap::default(),
            stems: HashMap::default(),
            phrase_starts: HashSet::default(),
            phrase_signs: Vec::new(),
        };
        for (meaning, form) in entries(glossary.entries) {
            let is_shared = form.starts_with('?');
            let (form, entry) = (form.trim_start_matches('?'), Entry { meaning, is_shared });
            lexicon.insert(fold(form), entry);
            if glossary.compounds && !form.is_ascii() {
                lexicon.insert(fold(&german::spell_out_umlauts(form)), entry);
            }
        }
        lexicon
    }

    fn insert(&mut self, form: String, entry: Entry) {
        if let Some(stem) = form.strip_suffix('*') {
            self.stems.insert(stem.to_owned(), entry);
            return;
        }
        if let Some((first, rest)) = form.split_once('_') {
            self.phrase_starts.insert(first.to_owned());
            if form.is_ascii() && !entry.is_shared {
                // A short last word may be a usual one, as in `steuer_id`.
                let last = rest.rsplit('_').next().filter(|last| last.len() > 3);
                self.phrase_signs.push(Word::new(last.unwrap_or(first)));
            }
        }
        self.words.insert(form.replace('_', ""), entry);
    }

    /// Reads the phrase, word or compound that the tokens start with.
    pub fn read(&self, tokens: &[Token<'_>]) -> Option<Found> {
        let Some(Token::Word(word)) = tokens.first() else {
            return None;
        };
        if word.len() > MAX_WORD {
            return None;
        }
        let listed = self
            .phrase(word, &tokens[1..])
            .or_else(|| Some((self.inflected(word).or_else(|| self.by_stem(word))?, 1)));
        if let Some((entry, tokens)) = listed {
            return Some(Found {
                meanings: vec![entry.meaning],
                tokens,
                is_shared: entry.is_shared,
            });
        }
        self.compound(word)
    }

    /// The longest phrase that starts with `first`, and the number of its words.
    fn phrase(&self, first: &str, rest: &[Token<'_>]) -> Option<(Entry, usize)> {
        if !self.phrase_starts.contains(first) {
            return None;
        }
        let (mut joined, mut longest) = (first.to_owned(), None);
        for (token, length) in rest.iter().zip(2..=MAX_PHRASE) {
            let Token::Word(word) = token else { break };
            joined.push_str(word);
            if let Some(entry) = self.inflected(&joined) {
                longest = Some((entry, length));
            }
        }
        longest
    }

    fn inflected(&self, word: &str) -> Option<Entry> {
        if let Some(&entry) = self.words.get(word) {
            return Some(entry);
        }
        // A short word with an ending is more often another word.
        let endings = self.glossary.endings.iter();
        let mut roots = endings.filter_map(|ending| word.strip_suffix(ending));
        roots.find_map(|root| self.words.get(root).filter(|_| root.len() > 3).copied())
    }

    fn by_stem(&self, word: &str) -> Option<Entry> {
        if self.stems.is_empty() {
            return None;
        }
        let mut stems = word
            .char_indices()
            .rev()
            .map(|(at, last)| &word[..at + last.len_utf8()]);
        stems.find_map(|stem| self.stems.get(stem).copied())
    }

    /// Parts a compound from its end, where the head is. Its start may be unknown.
    fn compound(&self, word: &str) -> Option<Found> {
        if !self.glossary.compounds || !word.is_ascii() {
            return None;
        }
        let (mut rest, mut meanings, mut is_shared) = (word, Vec::new(), true);
        while let Some((at, entry)) = self.last_part(rest) {
            meanings.push(entry.meaning);
            // English words end in many short German ones.
            is_shared &= entry.is_shared || rest.len() - at < 5;
            rest = &rest[..at];
        }
        if meanings.is_empty() {
            return None;
        }
        if !rest.is_empty() {
            meanings.push(UNKNOWN);
        }
        meanings.reverse();
        Some(Found {
            meanings,
            tokens: 1,
            is_shared,
        })
    }

    /// The longest word that `text` ends in, and where it starts.
    fn last_part(&self, text: &str) -> Option<(usize, Entry)> {
        (0..text.len()).find_map(|at| {
            let part = &text[at..];
            if part.len() < 4 && !german::SHORT_PARTS.contains(&part) {
                return None;
            }
            Some((at, self.inflected(part)?))
        })
    }
}

/// The index of Chinese, Japanese and Korean, which share many words.
pub(super) struct Unspaced(HashMap<&'static str, &'static str>);

impl Unspaced {
    fn new() -> Self {
        let lists = [
            east_asian::CHINESE,
            east_asian::JAPANESE,
            east_asian::KOREAN,
        ];
        let entries = lists.into_iter().flat_map(entries);
        Self(entries.map(|(meaning, form)| (form, meaning)).collect())
    }

    /// Adds the meaning of each word, taking the longest that fits at each place.
    pub fn segment(&self, run: &str, english: &mut Vec<&str>) {
        let run = run.replace(' ', "");
        let mut rest = &run[..];
        while let Some(first) = rest.chars().next() {
            let ends = rest.char_indices().take(MAX_UNSPACED);
            let words = ends.map(|(at, last)| &rest[..at + last.len_utf8()]);
            let longest = words.filter_map(|word| self.0.get_key_value(word)).last();
            let (length, meaning) = match longest {
                Some((word, &meaning)) => (word.len(), meaning),
                // Hiragana mostly spell particles and endings.
                None if ('ぁ'..='ゖ').contains(&first) => (first.len_utf8(), ""),
                None => (first.len_utf8(), UNKNOWN),
            };
            if meaning != UNKNOWN || english.last() != Some(&UNKNOWN) {
                english.push(meaning);
            }
            rest = &rest[length..];
        }
    }
}
