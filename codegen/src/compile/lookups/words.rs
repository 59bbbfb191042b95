//! What paths, arguments and schemas call a thing.

use openapi2mcp_contract::template::is_literal;
use openapi2mcp_contract::words::{is_plural, split, stem};

const IDS: [&str; 9] = [
    "id", "ids", "gid", "sid", "uid", "uuid", "guid", "slug", "pk",
];
/// These identify a thing where a path has them.
const HANDLES: [&str; 6] = ["name", "key", "number", "code", "identifier", "index"];
const SEARCHES: [&str; 7] = [
    "search",
    "find",
    "query",
    "lookup",
    "typeahead",
    "autocomplete",
    "filter",
];
const LISTS: [&str; 5] = ["list", "all", "get", "json", "index"];
/// These say which view of a thing a schema is.
const VIEWS: [&str; 24] = [
    "simple",
    "minimal",
    "mini",
    "compact",
    "short",
    "full",
    "base",
    "basic",
    "summary",
    "simplified",
    "public",
    "private",
    "response",
    "result",
    "dto",
    "model",
    "object",
    "resource",
    "info",
    "detail",
    "details",
    "read",
    "out",
    "data",
];
/// Arguments that take the words to look for, and those that narrow a list by a name.
const TERMS: [&str; 6] = ["q", "query", "term", "text", "keyword", "keywords"];
const NAMES: [&str; 3] = ["name", "title", "email"];

pub(super) const VALUE: &str = "{}";

/// A name by its stems. They lack every `e`, of which a stem keeps one only inside a compound.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Noun {
    /// The same for `nodebalancers` and `nodeBalancer`.
    pub whole: String,
    /// The last word, which says what kind of thing it is.
    pub head: String,
}

impl Noun {
    fn without(name: &str, is_noise: impl Fn(&str) -> bool) -> Self {
        let mut noun = Self::default();
        for word in split(name).filter(|word| !is_noise(word)) {
            noun.head = stem(&word).replace('e', "");
            noun.whole += &noun.head;
        }
        noun
    }

    pub fn of_argument(name: &str) -> Self {
        Self::without(name, |word| IDS.contains(&word) || HANDLES.contains(&word))
    }

    pub fn of_segment(segment: &str) -> Self {
        Self::without(segment, is_verb)
    }

    /// A schema that stands in place has no name of its own.
    pub fn of_schema(name: &str) -> Self {
        if name.contains([' ', '|']) {
            return Self::default();
        }
        let own = name.rsplit('.').next().unwrap_or(name);
        Self::without(own, |word| VIEWS.contains(&word) || is_verb(word))
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_empty()
    }
}

fn is_verb(word: &str) -> bool {
    SEARCHES.contains(&word) || LISTS.contains(&word)
}

/// `ship_id`, or `idShip`.
pub(super) fn is_id(name: &str) -> bool {
    split(name).next().is_some_and(|word| word == "id")
        || split(name).last().is_some_and(|word| IDS.contains(&&*word))
}

pub(super) fn takes_a_name(argument: &str) -> bool {
    NAMES.contains(&&*argument.to_ascii_lowercase())
}

pub(super) fn names_several(segment: &str) -> bool {
    is_literal(segment) && split(segment).any(|word| is_plural(&word) || is_verb(&word))
}

pub(super) fn says_search(name: &str) -> bool {
    split(name).any(|word| SEARCHES.contains(&&*word))
}

pub(super) fn takes_terms(argument: &str) -> bool {
    TERMS.contains(&&*argument.to_ascii_lowercase()) || split(argument).any(|word| word == "search")
}

/// A path's segments, as they are written.
pub(super) fn segments(path: &str) -> Vec<&str> {
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.split('/')
        .filter(|segment| !segment.is_empty())
        .collect()
}

/// The same for `/ships/{id}/crew`, `/ship/{ship}/crew.json` and `/ships/{id}/crew/search`.
pub(super) fn steps(segments: &[&str]) -> Vec<String> {
    let steps = segments.iter().map(|segment| match is_literal(segment) {
        true => Noun::of_segment(segment).whole,
        false => VALUE.to_owned(),
    });
    steps.filter(|step| !step.is_empty()).collect()
}

/// What the last literal segment that names something names.
pub(super) fn subject(segments: &[&str]) -> Noun {
    let literals = segments.iter().rev().filter(|segment| is_literal(segment));
    let mut nouns = literals.map(|segment| Noun::of_segment(segment));
    nouns.find(|noun| !noun.is_empty()).unwrap_or_default()
}
