//! Says a request in the plain words that the rest of search reads. See [`plain_words`].

use openapi2mcp_contract::words;

/// What a request may open with before it gets to the point. Left in, `how do I add a book` would
/// pass for a question, and so for a wish to read.
const OPENINGS: &str = "how do i|how do you|how can i|how would i|how to|help me|let me|i d like|\
    i would like|is there a way|tool for|tool to|tool that|endpoint for|endpoint to|endpoint that|\
    operation to|operation that";

/// Phrases whose words mislead one by one, each with what it means. The first that fits is taken.
const IDIOMS: [(&str, &str); 7] = [
    (
        "who am i logged in|who am i signed in|who am i",
        "get current user",
    ),
    (
        "am i logged in|am i signed in|logged in user|signed in user",
        "current user",
    ),
    ("what is in|what is inside|what in", "list content of"),
    ("look for|looking for", "search"),
    ("kick off", "start"),
    ("go back", "roll back"),
    ("power off|power down", "shut down"),
];

pub(super) fn plain_words(request: &str) -> Vec<String> {
    let all: Vec<String> = words::split(&words::without_accents(request)).collect();
    let mut rest = &all[..];
    while let Some(point) = after(OPENINGS, rest).filter(|point| !point.is_empty()) {
        rest = point;
    }
    let mut plain = Vec::new();
    while let [word, next @ ..] = rest {
        let idiom = IDIOMS
            .iter()
            .find_map(|(phrases, meaning)| Some((*meaning, after(phrases, rest)?)));
        let (meaning, next) = idiom.unwrap_or((word, next));
        plain.extend(meaning.split(' ').map(str::to_owned));
        rest = next;
    }
    plain
}

/// What is left of the words if they start with one of the phrases.
fn after<'a>(phrases: &str, words: &'a [String]) -> Option<&'a [String]> {
    phrases.split('|').find_map(|phrase| {
        let (start, rest) = words.split_at_checked(phrase.split(' ').count())?;
        phrase.split(' ').eq(start).then_some(rest)
    })
}
