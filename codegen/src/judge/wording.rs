//! The words by which an operation says what it does. The entry point is [`Wording::of`].

use std::borrow::Cow;

use heck::ToSnakeCase;
use openapi2mcp_contract::words::packed::{Word, WordSet};

use super::memo::{Memo, to_english};
use crate::spec::model::Operation;

/// How many bytes of a summary or a description may hold its first clause.
const OPENING: usize = 160;

/// Phrases that are one word in meaning, or none.
const IDIOMS: [(&str, &str); 33] = [
    ("_this_endpoint_will_", "_"),
    ("_this_endpoint_", "_"),
    ("_this_method_", "_"),
    ("_this_operation_", "_"),
    ("_login_details_", "_credentials_"),
    ("_log_in_", "_login_"),
    ("_logs_in_", "_login_"),
    ("_log_on_", "_login_"),
    ("_sign_in_", "_login_"),
    ("_signs_in_", "_login_"),
    ("_log_out_", "_logout_"),
    ("_logs_out_", "_logout_"),
    ("_log_off_", "_logout_"),
    ("_logoff_", "_logout_"),
    ("_sign_out_", "_logout_"),
    ("_signs_out_", "_logout_"),
    ("_signout_", "_logout_"),
    ("_de_authenticate_", "_deauthenticate_"),
    ("_sign_up_", "_signup_"),
    ("_signs_up_", "_signup_"),
    ("_set_up_", "_setup_"),
    ("_back_up_", "_backup_"),
    ("_backs_up_", "_backup_"),
    ("_look_up_", "_lookup_"),
    ("2_fa_", "_mfa_"),
    ("2fa_", "_mfa_"),
    ("_two_fa_", "_mfa_"),
    ("_two_factor_", "_mfa_"),
    ("_multi_factor_", "_mfa_"),
    ("_second_factor_", "_mfa_"),
    ("_a_set_of_", "_"),
    ("_a_list_of_", "_"),
    ("_key_pair_", "_keypair_"),
];

/// Words after which a name only adds circumstances.
static CIRCUMSTANCES: WordSet =
    WordSet::new("for with by from of to in into on using via and or that which as at when if");

/// An operation's texts as English words in lower case.
pub(super) struct Wording {
    /// The steps of the path that hold no variable.
    pub steps: Vec<Vec<String>>,
    pub id: Vec<String>,
    /// The first clause of the summary.
    pub summary: Vec<String>,
    /// The first clause of the description.
    pub description: Vec<String>,
    /// Whether the sentence was in another language, whose order of words it keeps.
    pub is_translated: bool,
}

impl Wording {
    pub fn of(operation: &Operation) -> Self {
        let sentence = if operation.summary.is_empty() {
            &operation.description
        } else {
            &operation.summary
        };
        Self {
            is_translated: matches!(to_english(opening(sentence)), Cow::Owned(_)),
            steps: steps(&operation.path),
            id: split(operation.id.as_deref().unwrap_or_default()),
            summary: first_clause(&operation.summary),
            description: first_clause(&operation.description),
        }
    }

    pub fn last_step(&self) -> &[String] {
        self.steps.last().map_or(&[], Vec::as_slice)
    }

    /// The summary, or the description if that is all there is.
    pub fn sentence(&self) -> &[String] {
        if self.summary.is_empty() {
            return &self.description;
        }
        &self.summary
    }

    /// The last step, the id and the sentence.
    pub fn names(&self) -> [&[String]; 3] {
        [self.last_step(), &self.id, self.sentence()]
    }

    /// Whether one of its names has one of these words.
    pub fn says(&self, set: &WordSet) -> bool {
        self.names().iter().any(|name| any_in(set, name))
    }

    /// Whether a step of the path is one of these words.
    pub fn is_under(&self, set: &WordSet) -> bool {
        let mut steps = self.steps.iter();
        steps.any(|step| matches!(&step[..], [word] if is_in(set, word)))
    }
}

fn steps(path: &str) -> Vec<Vec<String>> {
    // RPC-style specs put the action in a fragment: `/#Action=CreateKey`.
    let path = match path.split_once('#') {
        Some((_, action)) if action.contains('=') => {
            action.rsplit(['=', '.']).next().unwrap_or(action)
        }
        Some((route, _)) => route,
        None => path,
    };
    path.split('/')
        .filter(|step| !step.starts_with(':'))
        .flat_map(|step| step.split(':'))
        .map(|step| split(step.split(['{', '?']).next().unwrap_or(step)))
        .filter(|words| !words.is_empty())
        .collect()
}

fn first_clause(text: &str) -> Vec<String> {
    // Generators put the path where a summary is missing.
    if text.contains('/') && text.is_ascii() && !text.contains(' ') {
        return Vec::new();
    }
    split(opening(text))
}

fn opening(text: &str) -> &str {
    let text = &text[..text.floor_char_boundary(OPENING)];
    let mut clauses = text.split(['.', '(', ',', '\n', '。', '（', '，']);
    clauses.next().unwrap_or(text)
}

pub(super) fn split(text: &str) -> Vec<String> {
    thread_local!(static WORDS: Memo<Vec<String>> = Memo::default());
    WORDS.with(|memo| memo.get(text, split_anew))
}

fn split_anew(text: &str) -> Vec<String> {
    let text = to_english(text);
    let mut snake = format!("_{}_", text.replace("OAuth", "Oauth").to_snake_case());
    for (idiom, meaning) in IDIOMS {
        if snake.contains(idiom) {
            snake = snake.replace(idiom, meaning);
        }
    }
    snake
        .split('_')
        .map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(super) fn up_to_circumstances(words: &[String]) -> &[String] {
    let end = words.iter().position(|word| is_in(&CIRCUMSTANCES, word));
    &words[..end.unwrap_or(words.len())]
}

pub(super) fn is_in(set: &WordSet, word: &str) -> bool {
    word.is_ascii() && set.has(Word::new(word))
}

pub(super) fn any_in(set: &WordSet, words: &[String]) -> bool {
    words.iter().any(|word| is_in(set, word))
}

/// Whether the opening of a description has one of these phrases.
pub(super) fn describes(description: &str, phrases: &[&str]) -> bool {
    let opening = description[..description.floor_char_boundary(3 * OPENING)].to_lowercase();
    phrases.iter().any(|phrase| opening.contains(phrase))
}
