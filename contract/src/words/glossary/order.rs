//! Puts translated words in English order, where a phrase ends with its head.

use crate::words::packed::{Word, WordSet};

/// Where a language puts the word that says what a thing is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// `clave pública`, `ключ доступа`
    HeadFirst,
    /// `öffentlicher Schlüssel`, `访问令牌`
    HeadLast,
}

/// Words that end a phrase, as punctuation does.
static BREAKS: WordSet =
    WordSet::new("for with by from to in on and or that if is used must not without");

/// Verbs, "your", and words that ask a question. They stay before the phrase that they open.
static OPENERS: WordSet = WordSet::new(
    "your whether has require allow use show hide create generate issue add get list find download \
     export import upload update set save reset refresh recover forgot rotate delete revoke \
     disable enable cancel verify send login logout register authenticate bind unbind",
);

/// Heads that state a fact about a thing.
static FACTS: WordSet = WordSet::new(
    "type name id number code date time expiry duration length size count limit policy rule \
     status format version hint description label url link path reference flag error message \
     strength setting list address method algorithm provider field question",
);

static THINGS: WordSet = WordSet::new(
    "password passphrase key token credential pin otp card account passport cookie \
     signature certificate ssn cpf iban cvv answer phrase string email phone",
);

impl Order {
    pub fn arrange<'a>(self, meanings: &[&'a str]) -> Vec<&'a str> {
        let mut arranged = Vec::new();
        for phrase in meanings.split_inclusive(|meaning| is_break(meaning)) {
            let has_break = phrase.last().is_some_and(|last| is_break(last));
            let (phrase, end) = phrase.split_at(phrase.len() - usize::from(has_break));
            self.arrange_phrase(phrase, &mut arranged);
            arranged.extend(end);
        }
        arranged
    }

    fn arrange_phrase<'a>(self, phrase: &[&'a str], arranged: &mut Vec<&'a str>) {
        // Chinese asks in the middle of a phrase.
        if phrase.contains(&"whether") {
            arranged.push("whether");
        }
        let mut words = Vec::new();
        for &meaning in phrase {
            // The Russian genitive is a word's ending: `пароля` is "of password".
            match meaning.strip_prefix("of ") {
                Some(owner) => words.extend(["of", owner]),
                None if matches!(meaning, "" | "whether") => {}
                None => words.push(meaning),
            }
        }
        let openers = words.iter().take_while(|word| OPENERS.has(Word::new(word)));
        let (openers, words) = words.split_at(openers.count());
        arranged.extend(openers);
        for group in words.rsplit(|&word| word == "of") {
            match self.head_of(group) {
                Some(head) => {
                    arranged.extend(&group[..head]);
                    arranged.extend(group[head + 1..].iter().rev());
                    arranged.push(group[head]);
                }
                None => arranged.extend(group),
            }
        }
    }

    /// Where the head is, unless the words are in English order already.
    ///
    /// Programmers write both `senha_usuario` and `usuario_senha`, so the words' places alone do
    /// not tell.
    fn head_of(self, group: &[&str]) -> Option<usize> {
        if self == Order::HeadLast || FACTS.has(head_word(group.last()?)) {
            return None;
        }
        // In `секретный ключ`, "secret" only describes the head.
        let head = group
            .iter()
            .position(|meaning| FACTS.has(head_word(meaning)) || THINGS.has(head_word(meaning)));
        head.or_else(|| group.iter().position(|&meaning| meaning == "secret"))
    }
}

fn head_word(meaning: &str) -> Word {
    Word::new(meaning.rsplit(' ').next().unwrap_or(meaning))
}

fn is_break(meaning: &str) -> bool {
    meaning.starts_with(|first: char| !first.is_alphanumeric()) || BREAKS.has(Word::new(meaning))
}
