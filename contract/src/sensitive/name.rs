//! Judges a field by its name and its parent's. The entry point is [`judge_name`].

use std::cell::RefCell;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::phrase::{Phrase, trim_end};
use super::text::{is_card_number, is_link_with_token, secrets_in};
use super::vocabulary::{
    CARD, CODE, ENDINGS, FORMS, KEY, LONE_PAIR_VALUES, PAIR_NAMES, PAIR_TYPES, PAIR_VALUES,
    PARTIAL, PASSWORD, PLACE_HEADS, PLACES, PREPOSITIONS, RULES, SECRET, SECRET_MARKS,
    SHORT_ENDINGS, SWITCHES, TOKEN, Verdict, WHOLE_VALUES, WRAPPERS,
};
use super::{Class, Finding, Kind};
use crate::words::glossary::{may_be_foreign, to_english};
use crate::words::packed::{Word, WordSet, is_plural, words};

/// Judges a field of which nothing but the name, the parent and the shape is known.
pub fn judge_name(name: &str, parent: &str, kind: Kind) -> Option<Finding> {
    let verdict = read_name(name, parent);
    let finding = match verdict {
        Verdict::Certain(finding) | Verdict::Likely(finding) => finding,
        // Among variables, `MAILER_KEY` is far more often a secret than an identifier.
        Verdict::Possible(KEY) if is_variable(name, "_KEY") => KEY,
        Verdict::Possible(PASSWORD) if is_variable(name, "_PASS") || is_variable(name, "_PW") => {
            PASSWORD
        }
        _ => return None,
    };
    fits(finding, name, verdict, kind).then_some(finding)
}

/// Whether this member of an object may hold the name of a name/value pair.
pub fn is_pair_name(key: &str) -> bool {
    matches!(phrase_in(key).words(), [.., head] if PAIR_NAMES.has(*head))
}

/// Whether this member of an object may hold the value of a name/value pair.
pub fn is_pair_value(key: &str) -> bool {
    match trim_end(phrase_in(key).words(), &PAIR_TYPES) {
        [word] if LONE_PAIR_VALUES.contains(word) => true,
        [.., head] => PAIR_VALUES.has(*head),
        [] => false,
    }
}

/// Whether a member says that the value beside it is a secret: `secret: true`, `Type: SecureString`.
pub fn marks_a_secret(key: &str, value: &Value) -> bool {
    let is_mark = |text: &str| {
        let mut said =
            words(text).filter(|&word| word != const { Word::new("is") } && !FORMS.has(word));
        said.next().is_some_and(|word| SECRET_MARKS.has(word)) && said.next().is_none()
    };
    match value {
        Value::Bool(true) => is_mark(key),
        Value::String(kind) => key.eq_ignore_ascii_case("type") && is_mark(kind),
        _ => false,
    }
}

/// The kind of object that this member shows it to be, as Kubernetes' `kind: Secret` does.
pub fn stated_kind<'v>(key: &str, value: &'v str) -> Option<&'v str> {
    match key {
        "kind" if value.starts_with(|c: char| c.is_ascii_uppercase()) => Some(value),
        "type" | "object" if matches!(value, "card" | "credit_card" | "debit_card") => Some("card"),
        "routing_number" | "routingNumber" | "sort_code" | "sortCode" | "bank_name"
        | "bankName" | "bank_code" | "bankCode" | "bic" | "swift_code" | "swiftCode" | "bsb"
        | "ifsc" => Some("routing"),
        _ => None,
    }
}

/// Whether a value passes the card check under a name that leaves room for one, such as `card`.
pub fn is_card_field(name: &str, value: &str) -> bool {
    is_card_number(value)
        && (read_name(name, "") == Verdict::Possible(CARD) || name.eq_ignore_ascii_case("cc"))
}

/// Whether a value is a place in a list, opaque or a link, which must reach the model as it is.
pub fn is_page_token(name: &str, value: &str) -> bool {
    // Anything shorter is too short to be mistaken for a secret or a document.
    const SHORTEST: usize = 12;
    if value.len() < SHORTEST || !may_name_a_place(name) {
        return false;
    }
    if has_query(value) {
        return PLACES.has_any(words(name))
            && judge_name(name, "", Kind::Text).is_none()
            && is_link_with_token(value);
    }
    if !is_opaque(value) {
        return false;
    }
    let phrase = phrase_in(name);
    let is_place = match phrase.words() {
        [.., head] if PLACES.has(*head) => true,
        [before @ .., head] => PLACE_HEADS.has(*head) && PLACES.has_any(before.iter().copied()),
        [] => false,
    };
    if !is_place || judge_name(name, "", Kind::Text).is_some() {
        return false;
    }
    // A signed cursor looks like a JSON Web Token. But an issuer's token is none: an audit log
    // may hold one under `before`.
    if value.starts_with("eyJ") {
        return true;
    }
    let mut secrets = Vec::new();
    secrets_in(value, &mut secrets);
    secrets.is_empty()
}

fn has_query(text: &str) -> bool {
    text.starts_with(['h', '/']) && memchr::memchr(b'?', text.as_bytes()).is_some()
}

/// Whether text is like base64 in either alphabet, perhaps escaped or in parts with dots between.
fn is_opaque(text: &str) -> bool {
    let mut bytes = text.trim_end_matches('=').bytes();
    bytes.all(|byte| byte.is_ascii_alphanumeric() || b"+/._-%~".contains(&byte))
}

/// A quick test that the usual name fails: whether it holds three letters of one of the `PLACES`.
fn may_name_a_place(name: &str) -> bool {
    name.as_bytes().windows(3).any(|letters| {
        let start = [letters[0] | 0x20, letters[1] | 0x20, letters[2] | 0x20];
        !letters[0].is_ascii()
            || matches!(
                &start,
                b"pag"
                    | b"nex"
                    | b"pre"
                    | b"con"
                    | b"cur"
                    | b"mar"
                    | b"ski"
                    | b"off"
                    | b"aft"
                    | b"bef"
                    | b"scr"
                    | b"syn"
                    | b"del"
            )
    })
}

/// Whether a value of this shape can be what the finding says.
pub fn fits(finding: Finding, name: &str, verdict: Verdict, kind: Kind) -> bool {
    let plural = is_plural(name.as_bytes());
    match (kind, finding.class) {
        (Kind::Boolean, _) => false,
        (Kind::Text | Kind::Unknown, _) | (_, Class::Personal) => true,
        (Kind::Object, _) | (Kind::Map, Class::Regulated) => false,
        (Kind::Number, Class::Regulated) => !plural,
        // A number under a plural or a doubtful name counts or identifies secrets.
        (Kind::Number, Class::Secret) => {
            finding == CODE || !plural && matches!(verdict, Verdict::Certain(_))
        }
        // `secrets` and `Secret.data` hold nothing else, but `secret` and `credentials` are records.
        (Kind::Map, Class::Secret) => {
            let holds_values = plural || words(name).last().is_some_and(|word| FORMS.has(word));
            holds_values && [SECRET, PASSWORD, KEY].contains(&finding)
        }
    }
}

fn is_variable(name: &str, ending: &str) -> bool {
    name.ends_with(ending) && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// What a name says of its value, whatever the value's shape.
pub fn read_name(name: &str, parent: &str) -> Verdict {
    let phrase = phrase_in(name);
    let verdict = read_phrase(phrase.words(), parent);
    match verdict {
        // Bare `tokens` are more often pieces of text or coins.
        Verdict::Likely(TOKEN) if is_plural(name.as_bytes()) && !names_access_tokens(parent) => {
            Verdict::Possible(TOKEN)
        }
        _ => verdict,
    }
}

fn names_access_tokens(parent: &str) -> bool {
    let parent = phrase_in(parent);
    read_phrase(trim_end(parent.words(), &WRAPPERS), "") == Verdict::Certain(TOKEN)
}

/// The phrase that a name in any known language makes.
fn phrase_in(name: &str) -> Phrase {
    /// Past this many, the names are data. A longer one is data too.
    const REMEMBERED: usize = 2048;
    const LONGEST: usize = 64;
    thread_local! {
        // An API repeats its names in every reply, and each is asked about several times.
        static KNOWN: RefCell<HashMap<Box<str>, Phrase>> = RefCell::default();
    }
    if name.len() > LONGEST {
        return split_name(name);
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some(&phrase) = known.get(name) {
            return phrase;
        }
        if known.len() >= REMEMBERED {
            known.clear();
        }
        *known.entry(name.into()).or_insert(split_name(name))
    })
}

fn split_name(name: &str) -> Phrase {
    if name.is_ascii() {
        let phrase = phrase_of(words(name));
        if !phrase.words().iter().any(|&word| may_be_foreign(word)) {
            return phrase;
        }
    }
    phrase_of(words(&to_english(name)))
}

/// Collects words up to a preposition, and parts those that were written without a break.
pub fn phrase_of(words: impl Iterator<Item = Word>) -> Phrase {
    let mut phrase = Phrase::default();
    for word in words {
        if !phrase.words().is_empty() && PREPOSITIONS.contains(&word) {
            break;
        }
        INDEX.push_parted(&mut phrase, word);
    }
    phrase
}

pub fn read_phrase(name: &[Word], parent: &str) -> Verdict {
    let verdict = match trim_end(name, &FORMS) {
        [] if name.is_empty() => Verdict::Unknown,
        [] => read_form(name, parent),
        // A form can be a head itself, as in `connection_string`.
        core => match name
            .get(..=core.len())
            .map(|longer| apply_rules(longer, parent))
        {
            Some(verdict @ (Verdict::Certain(_) | Verdict::Likely(_))) => verdict,
            _ => apply_rules(core, parent),
        },
    };
    match verdict {
        Verdict::Certain(finding) | Verdict::Likely(finding) | Verdict::Possible(finding)
            if is_cleared(name, finding) =>
        {
            Verdict::Harmless
        }
        _ => verdict,
    }
}

/// Whether the name is of a switch or of a harmless part, like `has_password` or `masked_pan`.
fn is_cleared(name: &[Word], finding: Finding) -> bool {
    matches!(name, [first, _, ..] if SWITCHES.has(*first))
        || finding.class != Class::Personal
            && finding != PASSWORD
            && finding != CODE
            && PARTIAL.has_any(name.iter().copied())
}

/// A name such as `value` or `data` means whatever its parent means.
fn read_form(name: &[Word], parent: &str) -> Verdict {
    let parent = phrase_in(parent);
    let subject = trim_end(trim_end(parent.words(), &WRAPPERS), &WHOLE_VALUES);
    match apply_rules(subject, "") {
        _ if !name.iter().any(|&word| WHOLE_VALUES.has(word)) => Verdict::Unknown,
        Verdict::Certain(finding) | Verdict::Likely(finding) if !is_cleared(subject, finding) => {
            Verdict::Likely(finding)
        }
        Verdict::Possible(finding) => Verdict::Possible(finding),
        _ => Verdict::Unknown,
    }
}

fn apply_rules(name: &[Word], parent: &str) -> Verdict {
    let Some((head, before)) = name.split_last() else {
        return Verdict::Unknown;
    };
    let Some(rules) = INDEX.rules.get(head) else {
        return Verdict::Unknown;
    };
    if let [rule] = &rules[..]
        && rule.after.is_empty()
        && rule.with.is_empty()
        && rule.within.is_empty()
    {
        return rule.verdict;
    }
    let parent = phrase_in(parent);
    let subject = trim_end(parent.words(), &WRAPPERS);
    // `ApiKey.key` is an API key, as surely as `api_key` is.
    let repeated = subject.strip_suffix(&[*head]);
    let own = [before.last(), trim_end(before, &FORMS).last()];
    let inherited = match own[1] {
        Some(_) => None,
        None => repeated.unwrap_or(subject).last(),
    };

    for rule in rules {
        if !admits(&rule.with, before, &[]) || !admits(&rule.within, before, parent.words()) {
            continue;
        }
        if rule.after.is_empty() || rule.after.has_any(own.into_iter().flatten().copied()) {
            return rule.verdict;
        }
        if inherited.is_some_and(|&word| rule.after.has(word)) {
            // The parent is weaker evidence: `Account.key` is seldom an account key.
            return match rule.verdict {
                Verdict::Certain(finding) => Verdict::Likely(finding),
                Verdict::Likely(KEY) if repeated.is_none() => Verdict::Possible(KEY),
                verdict => verdict,
            };
        }
    }
    Verdict::Unknown
}

fn admits(set: &WordSet, name: &[Word], parent: &[Word]) -> bool {
    set.is_empty() || set.has_any(name.iter().chain(parent).copied())
}

struct IndexedRule {
    after: WordSet,
    with: WordSet,
    within: WordSet,
    verdict: Verdict,
}

/// The rules by head, so that the usual name costs one failed look-up.
#[derive(Default)]
struct Index {
    rules: HashMap<Word, Vec<IndexedRule>>,
    known: HashSet<Word>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for rule in RULES {
        index.known.extend(
            [rule.heads, rule.after, rule.with, rule.within]
                .into_iter()
                .flat_map(words),
        );
        for head in words(rule.heads) {
            index.rules.entry(head).or_default().push(IndexedRule {
                after: WordSet::new(rule.after),
                with: WordSet::new(rule.with),
                within: WordSet::new(rule.within),
                verdict: rule.verdict,
            });
        }
    }
    index
});

impl Index {
    fn push_parted(&self, phrase: &mut Phrase, word: Word) {
        match self.part(word) {
            Some((stem, ending)) => {
                phrase.push(stem);
                phrase.push(ending);
            }
            None => phrase.push(word),
        }
    }

    fn part(&self, word: Word) -> Option<(Word, Word)> {
        let split = |&ending: &Word| Some((word.strip_suffix(ending)?.singular(), ending));
        let known = |(stem, _): &(Word, Word)| self.known.contains(stem) || may_be_foreign(*stem);
        let parts = ENDINGS
            .iter()
            .find_map(split)
            .or_else(|| SHORT_ENDINGS.iter().filter_map(split).find(known))?;
        (!self.rules.contains_key(&word)).then_some(parts)
    }
}
