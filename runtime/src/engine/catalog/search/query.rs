//! Reads a request as an action and the concepts that it is about. See [`Query::new`].

use foldhash::HashMap;

use super::phrasing::plain_words;
use super::vocabulary::{
    Action, action_of, action_of_gerund, alternatives, are_kin, is_filler, is_particle, is_slight,
    people, starts_object,
};
use super::{Index, Term};
use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::words::{is_plural, stem};

const MAX_BYTES: usize = 400;
/// An everyday verb mostly speaks through the action, since APIs choose among them freely.
const VERB: f32 = 0.3;
/// A wish to find something points to a search tool, which seldom names all that it can find.
const SEEKING: f32 = 0.5;
/// Two words that a tool also has side by side.
const PHRASE: f32 = 0.25;
/// A word after a preposition tells where, not what.
const CIRCUMSTANCE: f32 = 0.85;

#[derive(Default)]
pub(super) struct Query {
    pub action: Option<Action>,
    pub wants_many: bool,
    /// For each thing that the request mentions, the terms that may mean it and their weights.
    pub concepts: Vec<Vec<(Term, f32)>>,
    /// How nearly the request mentions a term, from 0 to 1.
    pub mentions: HashMap<Term, f32>,
}

impl Query {
    pub(super) fn new(text: &str, index: &Index) -> Self {
        let words = plain_words(clip(text, MAX_BYTES));
        let first = words.iter().position(|word| !is_filler(word)).unwrap_or(0);
        let mut query = Self {
            action: action(&words[first..]),
            ..Self::default()
        };
        let mut weight = 1.0;
        let mut last: Option<String> = None;
        for (at, word) in words.iter().enumerate() {
            let own = stem(word);
            // A phrase of the tables may hold filler, and a verb may stand apart from its particle.
            let partners = at
                .checked_sub(1)
                .into_iter()
                .chain(is_particle(word).then_some(first));
            let phrases: Vec<_> = partners
                .map(|partner| stem(&words[partner]) + &own)
                .collect();
            let mut readings: Vec<_> = known(
                index,
                phrases.iter().flat_map(|phrase| alternatives(phrase)),
            )
            .collect();
            if at > 0 && words[at - 1] == "stop" {
                readings.extend(known(index, [(&*format!("un{own}"), 1.0)]));
            }
            let is_phrase = !readings.is_empty();
            if is_filler(word) {
                if last.is_some() && matches!(&**word, "of" | "in" | "on" | "for" | "from" | "to") {
                    weight = CIRCUMSTANCE;
                }
                query.add(index, readings, 1.0);
                continue;
            }
            query.wants_many |=
                matches!(
                    &**word,
                    "list" | "all" | "which" | "who" | "search" | "find"
                ) || weight > CIRCUMSTANCE && is_plural(word) && action_of(word).is_none();
            if let Some(last) = last.replace(own.clone()) {
                query.add_phrase(index, &(last + &own));
            }
            readings.extend(meanings(index, &own));
            if at == first && matches!(&**word, "find" | "search") {
                query.add(index, known(index, [("search", 1.0)]).collect(), SEEKING);
            }
            let is_verb = at == first && action_of(word).is_some();
            let is_slight = (is_verb || is_slight(word)) && !is_phrase;
            query.add(index, readings, if is_slight { VERB } else { weight });
            if word == "who" {
                query.add(index, known(index, people()).collect(), 2.0 * VERB);
            }
        }
        query
    }

    fn add(&mut self, index: &Index, mut readings: Vec<(Term, f32)>, weight: f32) {
        // A rare synonym is no better evidence than the word itself would have been.
        let own = readings.iter().find(|(_, nearness)| *nearness >= 1.0);
        let ceiling = own.map_or(f32::MAX, |&(term, _)| index.rarity(term));
        for (term, nearness) in &mut readings {
            let mention = self.mentions.entry(*term).or_default();
            *mention = mention.max(*nearness);
            *nearness *= weight * index.rarity(*term).min(ceiling);
        }
        if !readings.is_empty() {
            self.concepts.push(readings);
        }
    }

    fn add_phrase(&mut self, index: &Index, joined: &String) {
        // Where the API writes the two words as one, that word is all the evidence there is.
        let weight = if index.stems.contains(joined) {
            1.0
        } else {
            PHRASE
        };
        self.add(index, known(index, [(&**joined, 1.0)]).collect(), weight);
    }
}

/// What a request wants done, from its first words and its particles.
fn action(words: &[String]) -> Option<Action> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        [] => None,
        ["all", ..] => Some(Action::Read),
        ["get", "rid", ..] | ["tear", "down", ..] | ["clean", "up", ..] => Some(Action::Delete),
        ["take" | "throw", ..]
            if words
                .iter()
                .any(|word| matches!(*word, "off" | "out" | "away" | "down")) =>
        {
            Some(Action::Delete)
        }
        ["set" | "spin", "up", ..] => Some(Action::Create),
        ["shut", "down", ..] | ["roll", "back", ..] => Some(Action::Write),
        ["make", "the" | "this" | "my" | "it", ..] => Some(Action::Update),
        ["post" | "comment" | "reply", "on" | "to", ..] => Some(Action::Create),
        ["cancel" | "stop" | "revoke" | "withdraw", ..] => Some(Action::Undo),
        [verb, next, ..] if starts_object(next) && verb.starts_with("un") => Some(Action::Undo),
        [verb, next, ..] if starts_object(next) => action_of(verb)
            .or_else(|| action_of_gerund(verb))
            .or(Some(Action::Write)),
        [verb, ..] => action_of(verb),
    }
}

/// The terms that a word may mean, each with how nearly it does.
fn meanings(index: &Index, stem: &str) -> Vec<(Term, f32)> {
    let mut found: Vec<_> = known(index, [(stem, 1.0)])
        .chain(known(index, alternatives(stem)))
        .collect();
    let is_unknown = found.is_empty();
    // Where the API has no `untag`, or `reschedule`, the word within is what is left.
    if is_unknown && let Some(root) = stem.strip_prefix("un") {
        found.extend(known(index, [(root, 0.9)]));
    }
    if is_unknown && let Some(root) = stem.strip_prefix("re") {
        found.extend(known(index, [(root, 0.6)]));
    }
    for other in &index.stems {
        if let Some(nearness) = nearness(stem, other, is_unknown) {
            found.extend(known(index, [(&**other, nearness)]));
        }
    }
    found
}

/// How nearly a stem means another, going by their letters. Only an unknown one may be mistyped.
fn nearness(stem: &str, other: &str, is_unknown: bool) -> Option<f32> {
    if are_kin(stem, other) {
        return Some(0.75);
    }
    let (short, long) = if stem.len() < other.len() {
        (stem, other)
    } else {
        (other, stem)
    };
    let is_part = long.starts_with(short) || long.ends_with(short);
    if is_part && short.len() >= 4 && long.len() >= short.len() + 3 {
        return Some(0.4);
    }
    let may_be_slip = is_unknown && short.len() >= 5 && long.len() <= short.len() + 1;
    if may_be_slip && strsim::osa_distance(stem, other) == 1 {
        return Some(0.6);
    }
    None
}

fn known<'a>(
    index: &Index,
    stems: impl IntoIterator<Item = (&'a str, f32)>,
) -> impl Iterator<Item = (Term, f32)> {
    stems
        .into_iter()
        .filter_map(|(stem, nearness)| Some((*index.terms.get(stem)?, nearness)))
}
