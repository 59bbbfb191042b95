//! Cuts text in any script into words, marks, and runs that are written without spaces.

use crate::words::word_length;

pub(super) enum Token<'a> {
    /// In lower case.
    Word(String),
    /// Chinese, Japanese or Korean, which only a glossary can part into words.
    Unspaced(&'a str),
    /// Punctuation, which ends a phrase.
    Mark(&'a str),
}

impl Token<'_> {
    pub fn is_unspaced(&self) -> bool {
        matches!(self, Self::Unspaced(_))
    }
}

/// The text without accents, and with ASCII for wide letters and marks.
pub(super) fn fold(text: &str) -> String {
    const ACCENTED: &str = "àáâãäçèéêëìíîïñòóôõöùúûüёÀÁÂÃÄÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜЁ。、【】「」";
    const PLAIN: &str = "aaaaaceeeeiiiinooooouuuuеAAAAACEEEEIIIINOOOOOUUUUЕ.,[]  ";
    const WIDE_TO_ASCII: u32 = 0xfee0;
    let mut folded = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\0'..='\x7f' => folded.push(letter),
            'ß' => folded.push_str("ss"),
            // Accents that are written as characters of their own.
            '\u{300}'..='\u{36f}' => {}
            '\u{ff01}'..='\u{ff5e}' => folded.extend(char::from_u32(letter as u32 - WIDE_TO_ASCII)),
            '\u{3040}'.. => folded.push(letter),
            _ => match ACCENTED
                .chars()
                .zip(PLAIN.chars())
                .find(|pair| pair.0 == letter)
            {
                Some((_, plain)) => folded.push(plain),
                None => folded.push(letter),
            },
        }
    }
    folded
}

pub(super) fn split(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let mut length = first.len_utf8();
        if is_unspaced(first) {
            // Korean has spaces, but writers differ on where they go.
            length = run_length(text, |next| is_unspaced(next) || next == ' ');
            tokens.push(Token::Unspaced(&text[..length]));
        } else if first.is_ascii_digit() {
            length = run_length(text, |next| next.is_ascii_digit());
            tokens.push(Token::Word(text[..length].to_owned()));
        } else if first.is_alphabetic() {
            // The words of one run are cut together, so that a long run is read only once.
            length = run_length(text, |next| next.is_alphabetic() && !is_unspaced(next));
            let mut run = &text[..length];
            while !run.is_empty() {
                let (word, rest) = run.split_at(word_length(run));
                tokens.push(Token::Word(word.to_lowercase()));
                run = rest;
            }
        } else if ".,;:!?()[]<>/\n".contains(first) {
            tokens.push(Token::Mark(&text[..length]));
        }
        text = &text[length..];
    }
    tokens
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|next| !belongs(next)).unwrap_or(text.len())
}

pub(super) fn is_unspaced(letter: char) -> bool {
    letter >= crate::words::UNSPACED && letter.is_alphabetic()
}
