//! Reads what a description says a value is. The entry point is [`subject`].
//!
//! A description mentions many things, but it opens with the value itself: "The name of the
//! secret" is a name, and "The secret for this name" is a secret.

use std::borrow::Cow;

use openapi2mcp_contract::sensitive::name::{phrase_of, read_phrase};
use openapi2mcp_contract::sensitive::vocabulary::{FORMS, Verdict};
use openapi2mcp_contract::words::packed::{Word, WordSet, words};

use super::memo::to_english;

/// Words that come before the subject: "Output only. Gets or sets the ...".
static OPENERS: WordSet = WordSet::new(
    "the a an this your its their optional required output input only immutable deprecated read \
     write readonly get set or and specifies specify contain return represent provide hold define is \
     field property parameter attribute",
);

/// Words that end the subject.
static CLOSERS: WordSet = WordSet::new(
    "of for to in on at by as from with within into that which who where when if is are was will \
     can must should may used use using associated assigned issued generated returned provided \
     required needed obtained received sent given created stored containing identifying \
     representing specified configured you we it the a an this and such",
);

/// Openings that describe a switch.
static QUESTIONS: WordSet =
    WordSet::new("whether true false indicate determine enable disable when how");

/// How much of a description is read. What comes later is seldom about the value itself.
const OPENING: usize = 300;

/// The verdict on the phrase that opens a description.
pub(super) fn subject(description: &str) -> Verdict {
    let description = in_english(description);
    let mut clauses = clauses(&description).filter(|clause| words(clause).next().is_some());
    while let Some(clause) = clauses.next() {
        let rest = words(clause).skip_while(|&word| OPENERS.has(word));
        let Some(first) = rest.clone().next() else {
            continue;
        };
        // "If true" opens a switch, but any value may have a condition: "If the line is ported".
        if first == const { Word::new("if") } && QUESTIONS.has_any(rest.clone()) {
            return Verdict::Harmless;
        }
        // "When it was made" is a time, but "When the status is new: the token" has a condition.
        if first == const { Word::new("when") }
            && !QUESTIONS.has_any(rest.clone().skip(1))
            && clauses.next().and_then(|next| words(next).next())
                == Some(const { Word::new("the") })
        {
            return Verdict::Unknown;
        }
        if QUESTIONS.has(first) {
            return Verdict::Harmless;
        }
        return read_subject(rest);
    }
    Verdict::Unknown
}

fn read_subject(mut rest: impl Iterator<Item = Word> + Clone) -> Verdict {
    let mut closer = None;
    // The `s` of a possessive is no word.
    let phrase = phrase_of(
        rest.by_ref()
            .filter(|&word| word != const { Word::new("s") })
            .take_while(|&word| {
                closer = CLOSERS.has(word).then_some(word);
                closer.is_none()
            }),
    );
    if closer == Some(const { Word::new("of") }) {
        // "The value of the secret" is the secret, and "the number of secrets" is a count.
        if phrase.words().iter().all(|&word| FORMS.has(word)) {
            let inner = rest
                .skip_while(|&word| OPENERS.has(word))
                .take_while(|&word| !CLOSERS.has(word));
            return read_phrase(phrase_of(inner).words(), "");
        }
    }
    match read_phrase(phrase.words(), "") {
        // "The name and key" is more than a name.
        Verdict::Harmless if closer == Some(const { Word::new("and") }) => Verdict::Unknown,
        verdict => verdict,
    }
}

/// The runs of text between punctuation marks, without HTML tags.
fn clauses(description: &str) -> impl Iterator<Item = &str> {
    description
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_tag, text)| text))
        .flat_map(|text| text.split(['.', ',', ';', ':', '(', ')', '[', ']', '\n']))
}

/// The opening of a description, in English words.
fn in_english(description: &str) -> Cow<'_, str> {
    to_english(&description[..description.floor_char_boundary(OPENING)])
}

/// The start of a description as plain lower-case words, to look for phrases in.
pub(super) struct Prose(String);

impl Prose {
    pub fn new(description: &str) -> Self {
        let mut text = String::from(" ");
        let is_break = |letter: char| !letter.is_ascii_alphanumeric();
        for word in clauses(&in_english(description))
            .flat_map(|clause| clause.split(is_break))
            .filter(|word| !word.is_empty())
        {
            text.push_str(word);
            text.push(' ');
        }
        text.make_ascii_lowercase();
        Self(text)
    }

    /// Whether a word starts with one of these phrases, which have commas between them.
    pub fn mentions(&self, phrases: &str) -> bool {
        phrases.split(", ").any(|phrase| {
            self.0
                .match_indices(phrase)
                .any(|(at, _)| self.0[..at].ends_with(' '))
        })
    }
}
