//! Keeps what was worked out from a text. A large spec repeats its path steps, names and
//! descriptions thousands of times, and reading them for a language is most of a judgement's cost.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use openapi2mcp_contract::words::glossary;

/// Past so many texts a memo starts again, which bounds its memory.
const MAX_TEXTS: usize = 1 << 14;
/// A longer text is not kept.
const MAX_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Memo<T>(RefCell<HashMap<Box<str>, T>>);

impl<T: Clone> Memo<T> {
    /// `work` must depend on nothing but the text.
    pub fn get(&self, text: &str, work: fn(&str) -> T) -> T {
        if text.len() > MAX_BYTES {
            return work(text);
        }
        if let Some(known) = self.0.borrow().get(text) {
            return known.clone();
        }
        let result = work(text);
        let mut known = self.0.borrow_mut();
        if known.len() == MAX_TEXTS {
            known.clear();
        }
        known.insert(text.into(), result.clone());
        result
    }
}

/// [`glossary::to_english`], once for each text.
pub(super) fn to_english(text: &str) -> Cow<'_, str> {
    thread_local!(static TRANSLATIONS: Memo<Option<String>> = Memo::default());

    let translate = |text: &str| match glossary::to_english(text) {
        Cow::Borrowed(_) => None,
        Cow::Owned(english) => Some(english),
    };
    let translation = TRANSLATIONS.with(|memo| memo.get(text, translate));
    translation.map_or(Cow::Borrowed(text), Cow::Owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memo_starts_again_and_stays_right() {
        let memo = Memo::default();
        for number in (0..MAX_TEXTS + 10).chain(0..20) {
            let parsed = memo.get(&number.to_string(), |text| text.parse::<usize>().ok());
            assert_eq!(parsed, Some(number));
        }
        assert_eq!(memo.0.borrow().len(), 30);
    }
}
