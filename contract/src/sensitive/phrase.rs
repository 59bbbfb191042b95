//! The end of a name, which says what its value is.

use crate::words::packed::{Word, WordSet};

/// The last few words of a name. English puts the thing itself last, so earlier words can go.
#[derive(Clone, Copy, Default)]
pub struct Phrase {
    words: [Word; 8],
    len: usize,
}

impl Phrase {
    pub fn push(&mut self, word: Word) {
        if self.len == self.words.len() {
            self.words.copy_within(1.., 0);
            self.len -= 1;
        }
        self.words[self.len] = word;
        self.len += 1;
    }

    pub fn words(&self) -> &[Word] {
        &self.words[..self.len]
    }
}

/// The words without those at the end that are in `set`.
pub(super) fn trim_end<'a>(words: &'a [Word], set: &WordSet) -> &'a [Word] {
    let last = words.iter().rposition(|&word| !set.has(word));
    &words[..last.map_or(0, |at| at + 1)]
}
