//! Reads an operation's path, id or summary as a verb and its object. The entry point is
//! [`actions`].

use openapi2mcp_contract::Method;
use openapi2mcp_contract::sensitive::names_a_secret;
use openapi2mcp_contract::words::packed::{Word, WordSet};
use openapi2mcp_contract::words::{is_plural, singular};

use crate::judge::wording::{Wording, any_in, is_in, split, up_to_circumstances};
use crate::spec::model::Operation;

/// What one of an operation's names says that it does.
pub(super) struct Action {
    pub verb: Verb,
    pub object: Object,
    /// Whether the words hold the verb. If not, it comes from the method.
    pub is_stated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    SignIn,
    /// Replaces a value with a new one. Little but a credential is rotated or regenerated.
    Rotate,
    Issue,
    Change,
    Read,
    /// Ends, tests or counts something, and so gives nothing away.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Object {
    Password,
    Credential,
    /// A reference where it is read, and a secret where it is made.
    SecretId,
    /// A key with no word to say what it is for.
    BareKey,
    /// The half of a key pair that users hand out.
    PublicKey,
    /// Any other key or token of no known kind.
    Doubtful,
    /// An OAuth client, which is given a secret when it is made.
    Client,
    /// A session, a code or a ticket, which most APIs use for other things.
    Unlikely,
    Other,
}

#[rustfmt::skip]
static VERBS: [(Verb, WordSet); 5] = [
    (Verb::Rotate, WordSet::new("rotate regenerate regen reset renew refresh refreshes reissue roll rollover \
        forgot forgotten recover rekey")),
    (Verb::Issue, WordSet::new("create generate issue mint exchange obtain acquire request provision add new \
        reveal export assume register")),
    (Verb::Change, WordSet::new("change set update edit modify modifies replace save upsert import upload write store")),
    (Verb::Read, WordSet::new("get list retrieve fetch fetches read show view return describe download find")),
    (Verb::Other, WordSet::new("delete remove revoke destroy invalidate disable deactivate enable activate \
        cancel validate verify verifies check test count search searches logout tag untag introspect \
        expire unregister validation lookup tidy undelete burn transfer swap buy sell stake")),
];

static SIGN_IN: WordSet =
    WordSet::new("login logon signin authenticate reauthenticate impersonate");
static SIGNERS: WordSet =
    WordSet::new("user customer account client member admin device post api endpoint");

/// Last steps of a path that sign in when something is posted to them.
static SIGN_IN_PLACES: WordSet = WordSet::new("auth authentication authn oauth");

/// What a summary mentions when such a step means something else, as `POST /auth` does for cards.
static NOT_SIGN_IN: WordSet =
    WordSet::new("transaction payment card application type config configuration");

static CLIENTS: WordSet = WordSet::new("client application app");
static DOUBTFUL: WordSet = WordSet::new("key keypair token");
static PUBLIC: WordSet = WordSet::new("public ssh gpg pgp deploy");
static PRIVATE: WordSet = WordSet::new("private secret");
static UNLIKELY: WordSet = WordSet::new("session code ticket authorization");

/// A sign-in link is as good as a password.
static LINKS: WordSet = WordSet::new("url link");
static LINK_KINDS: WordSet = WordSet::new("sso login signin magic");

/// What may be read or changed about password resets without starting one.
static SETTINGS: WordSet =
    WordSet::new("policy policies setting config configuration template rule");

static FILLERS: WordSet = WordSet::new("a an the all one s v p json xml async");

/// What the path, the id and the summary each say, in that order.
pub(super) fn actions(operation: &Operation, wording: &Wording) -> [Action; 3] {
    let by_method = match operation.method {
        Method::Post => Verb::Issue,
        Method::Put | Method::Patch => Verb::Change,
        _ => Verb::Read,
    };
    let steps = last_steps(wording, by_method);
    let summary = summary_words(wording);
    let mut path = read(&steps, by_method);
    let id = read(&id_words(operation, wording), by_method);
    let stated = read(&summary, by_method);
    if by_method == Verb::Issue && is_sign_in_place(wording) && !any_in(&NOT_SIGN_IN, &summary) {
        path.verb = Verb::SignIn;
    }
    // `GET /signin/{id}` may read the record of a visit.
    let is_record = operation.path.ends_with('}')
        && by_method != Verb::Issue
        && stated.is_stated
        && matches!(stated.verb, Verb::Read | Verb::Change);
    if path.verb == Verb::SignIn && is_record {
        path.verb = by_method;
    }
    [path, id, stated]
}

fn is_sign_in_place(wording: &Wording) -> bool {
    match &wording.steps[..] {
        // Further down a path, it is a payment or an order that is authorized.
        [only] if *only == ["authorize"] => true,
        _ => {
            let last = wording.last_step().iter();
            last.rev()
                .find(|word| !is_in(&FILLERS, word))
                .is_some_and(|last| is_in(&SIGN_IN_PLACES, last))
        }
    }
}

fn id_words(operation: &Operation, wording: &Wording) -> Vec<String> {
    // Generated ids open with the method, which says less than a verb after it.
    let mut id = without_fillers(&wording.id);
    if id.len() > 1
        && id[0].eq_ignore_ascii_case(operation.method.as_str())
        && verb_of(&id[1]).is_some()
    {
        id.remove(0);
    }
    // They may end with the path's last parameter, which is not what the operation makes.
    let last_step = operation.path.rsplit('/').next().unwrap_or_default();
    if last_step.starts_with('{') {
        let parameter = without_fillers(&split(last_step));
        if id.len() > parameter.len() + 1 && id.ends_with(&parameter) {
            id.truncate(id.len() - parameter.len());
        }
    }
    id
}

/// The summary, or else a description that opens with a verb.
fn summary_words(wording: &Wording) -> Vec<String> {
    let words = without_fillers(wording.sentence());
    let opens_with_verb = words
        .first()
        .is_some_and(|first| verb_of(first).is_some() || is_in(&SIGN_IN, first));
    if wording.summary.is_empty() && !opens_with_verb {
        return Vec::new();
    }
    words
}

/// The words of the last fixed step of a path, with the step before if that is the verb's object.
fn last_steps(wording: &Wording, by_method: Verb) -> Vec<String> {
    let mut steps = wording.steps.iter().rev().map(|step| without_fillers(step));
    let last = steps.find(|step| !step.is_empty()).unwrap_or_default();
    let before = steps.find(|step| !step.is_empty()).unwrap_or_default();
    match &last[..] {
        [verb] if verb_of(verb).is_some() => [before, last].concat(),
        // `/token/create-child` makes a kind of token.
        [verb, _]
            if by_method == Verb::Issue
                && verb == "create"
                && judge_object(&before) == Object::Credential =>
        {
            [last, before].concat()
        }
        _ => last,
    }
}

fn without_fillers(words: &[String]) -> Vec<String> {
    let mut words = words.to_vec();
    // What "create or update" acts on comes after all three words.
    if let Some(at) = words.windows(3).position(is_pair_of_verbs) {
        words.drain(at + 1..at + 3);
    }
    words.retain(|word| !is_in(&FILLERS, word));
    words
}

fn is_pair_of_verbs(words: &[String]) -> bool {
    matches!(words, [first, or, second] if or == "or" && verb_of(first).is_some() && verb_of(second).is_some())
}

fn verb_of(word: &str) -> Option<Verb> {
    let word = Word::new(word);
    VERBS
        .iter()
        .find(|(_, words)| words.has(word))
        .map(|&(verb, _)| verb)
}

/// A last word may be a noun: "token requests" are things, and so is the "token request" of a GET.
fn verb_at(words: &[String], at: usize, by_method: Verb) -> Option<Verb> {
    let word = &words[at];
    let is_last = at + 1 == words.len();
    if is_last && (is_plural(word) || word == "request" && by_method == Verb::Read) {
        return None;
    }
    verb_of(word)
}

fn read(words: &[String], by_method: Verb) -> Action {
    if signs_in(up_to_circumstances(words)) {
        return Action {
            verb: Verb::SignIn,
            object: Object::Other,
            is_stated: true,
        };
    }
    let verb = (0..words.len()).find_map(|at| Some((at, verb_at(words, at, by_method)?)));
    let Some((at, verb)) = verb else {
        return Action {
            verb: by_method,
            object: judge_object(up_to_circumstances(words)),
            is_stated: false,
        };
    };
    if by_method != Verb::Read && resets_a_password(words) {
        return Action {
            verb: Verb::Rotate,
            object: Object::Password,
            is_stated: true,
        };
    }
    Action {
        verb,
        object: object_of(words, at),
        is_stated: true,
    }
}

/// What the verb at this place acts on.
fn object_of(words: &[String], at: usize) -> Object {
    // The object follows the verb, or else stands before it: `keys_regenerate`.
    let object = match up_to_circumstances(&words[at + 1..]) {
        [] => up_to_circumstances(&words[..at]),
        after => after,
    };
    match object.last().map(String::as_str) {
        // "Exchange a code for a token" is about what it gets.
        _ if words[at].starts_with("exchange")
            && let Some(at) = words.iter().position(|word| word == "for") =>
        {
            judge_object(up_to_circumstances(&words[at + 1..]))
        }
        Some("session") if any_in(&SIGN_IN_PLACES, words) => Object::Credential,
        Some(place)
            if is_in(&SIGN_IN_PLACES, place)
                && object.len() == 1
                && verb_of(&words[at]) == Some(Verb::Rotate) =>
        {
            Object::Credential
        }
        // To reset a session is to end it.
        Some("session" | "sessions") if words[at].starts_with("reset") => Object::Other,
        _ => match judge_object(object) {
            // A key that names something is chosen. One that opens something is generated.
            Object::BareKey | Object::Doubtful if words[at].starts_with("generate") => {
                Object::Credential
            }
            other => other,
        },
    }
}

/// "User login" and "authenticate a user" sign in. "Logins", "get login" and "login page" do not.
fn signs_in(words: &[String]) -> bool {
    let Some(at) = words
        .iter()
        .rposition(|word| is_in(&SIGN_IN, word) && !word.ends_with("ins"))
    else {
        return false;
    };
    let is_verb = words[at].contains("authenticate")
        || words[at + 1..].iter().all(|word| is_in(&SIGNERS, word));
    is_verb && words[..at].iter().all(|word| verb_of(word).is_none())
}

/// Every step of a reset counts, whatever its own verb: "send a password reset email".
fn resets_a_password(words: &[String]) -> bool {
    words.iter().any(|word| word == "password")
        && words.iter().any(|word| verb_of(word) == Some(Verb::Rotate))
        && !any_in(&SETTINGS, words)
}

fn judge_object(words: &[String]) -> Object {
    let Some(last) = words.last() else {
        return Object::Other;
    };
    let name = words.join("_");
    let name = singular(&name);
    let is_secret = names_a_secret(name);
    match words {
        [.., kind, link] if is_in(&LINKS, link) && is_in(&LINK_KINDS, kind) => Object::Credential,
        [.., kind, client] if kind == "oauth" && is_in(&CLIENTS, client) => Object::Client,
        // Most pins fasten a message to a board.
        [pin] if Word::new(pin) == Word::new("pin") => Object::Doubtful,
        [.., secret, id] if secret == "secret" && id == "id" => Object::SecretId,
        _ if singular(last) == "key" && any_in(&PUBLIC, words) && !any_in(&PRIVATE, words) => {
            Object::PublicKey
        }
        _ if is_secret && last.contains("password") => Object::Password,
        _ if is_secret && !last.starts_with("authorization") => Object::Credential,
        _ if matches!(name, "key" | "new_key") => Object::BareKey,
        _ if is_in(&DOUBTFUL, last) => Object::Doubtful,
        _ if is_in(&UNLIKELY, last) => Object::Unlikely,
        _ => Object::Other,
    }
}
