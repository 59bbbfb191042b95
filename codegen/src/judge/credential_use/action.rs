//! Reads an operation's path, id or summary as a verb and its object. The entry point is
//! [`actions`].

use heck::ToSnakeCase;
use openapi2mcp_contract::Method;
use openapi2mcp_contract::sensitive::names_a_secret;
use openapi2mcp_contract::words::packed::{Word, WordSet};
use openapi2mcp_contract::words::singular;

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
        forgot forgotten recover")),
    (Verb::Issue, WordSet::new("create generate issue mint exchange obtain acquire request provision add new \
        reveal export assume")),
    (Verb::Change, WordSet::new("change set update edit modify modifies replace save upsert import upload")),
    (Verb::Read, WordSet::new("get list retrieve fetch fetches read show view return describe download find")),
    (Verb::Other, WordSet::new("delete remove revoke destroy invalidate disable deactivate enable activate \
        cancel validate verify verifies check test count search searches logout tag untag introspect \
        expire unregister burn transfer swap buy sell stake")),
];

/// Phrases that are one word in meaning, or none.
const IDIOMS: [(&str, &str); 13] = [
    ("_create_or_update_", "_create_"),
    ("_login_details_", "_credentials_"),
    ("_log_in_", "_login_"),
    ("_logs_in_", "_login_"),
    ("_log_on_", "_login_"),
    ("_sign_in_", "_login_"),
    ("_signs_in_", "_login_"),
    ("_log_out_", "_logout_"),
    ("_sign_out_", "_logout_"),
    ("_de_authenticate_", "_logout_"),
    ("_a_set_of_", "_"),
    ("_a_list_of_", "_"),
    ("_key_pair_", "_keypair_"),
];

static SIGN_IN: WordSet =
    WordSet::new("login logon signin authenticate reauthenticate impersonate");
static SIGNERS: WordSet = WordSet::new("user customer account client member admin device post");

/// Last steps of a path that sign in when something is posted to them.
static SIGN_IN_PLACES: WordSet = WordSet::new("auth authentication authn oauth");

/// What a summary mentions when such a step means something else, as `POST /auth` does for cards.
static NOT_SIGN_IN: WordSet =
    WordSet::new("transaction payment card application type config configuration");

static CLIENTS: WordSet = WordSet::new("client application app");
static DOUBTFUL: WordSet = WordSet::new("key keypair token");
static PUBLIC: WordSet = WordSet::new("public ssh gpg pgp deploy");
static UNLIKELY: WordSet = WordSet::new("session code ticket authorization");

/// A sign-in link is as good as a password.
static LINKS: WordSet = WordSet::new("url link");
static LINK_KINDS: WordSet = WordSet::new("sso login signin magic");

/// What may be read or changed about password resets without starting one.
static SETTINGS: WordSet =
    WordSet::new("policy policies setting config configuration template rule");

/// Words after which a name only adds circumstances.
static OBJECT_ENDS: WordSet =
    WordSet::new("for with by from of to in into on using via and or that which as at when if");

static FILLERS: WordSet = WordSet::new("a an the all one s v p json xml async");

/// What the path, the id and the summary each say, in that order.
pub(super) fn actions(operation: &Operation) -> [Action; 3] {
    let by_method = match operation.method {
        Method::Post => Verb::Issue,
        Method::Put | Method::Patch => Verb::Change,
        _ => Verb::Read,
    };
    let (steps, summary) = (last_steps(&operation.path), summary_words(operation));
    let mut path = read(&steps, by_method);
    let is_sign_in_place = steps
        .last()
        .is_some_and(|last| is_in(&SIGN_IN_PLACES, last));
    if by_method == Verb::Issue && is_sign_in_place && !any_in(&NOT_SIGN_IN, &summary) {
        path.verb = Verb::SignIn;
    }
    [
        path,
        read(&id_words(operation), by_method),
        read(&summary, by_method),
    ]
}

fn id_words(operation: &Operation) -> Vec<String> {
    // Generated ids open with the method, which says less than a verb after it.
    let mut id = split(operation.id.as_deref().unwrap_or_default());
    if id.len() > 1
        && id[0].eq_ignore_ascii_case(operation.method.as_str())
        && verb_of(&id[1]).is_some()
    {
        id.remove(0);
    }
    // They may end with the path's last parameter, which is not what the operation makes.
    let last_step = operation
        .path
        .rsplit('/')
        .next()
        .filter(|step| step.starts_with('{'));
    let parameter = split(last_step.unwrap_or_default());
    if id.len() > parameter.len() + 1 && id.ends_with(&parameter) {
        id.truncate(id.len() - parameter.len());
    }
    id
}

/// The first clause of the summary, or else of a description that opens with a verb.
fn summary_words(operation: &Operation) -> Vec<String> {
    let clause = |text: &str| {
        let opening = &text[..text.floor_char_boundary(160)];
        split(
            opening
                .split(['.', '(', ',', '\n'])
                .next()
                .unwrap_or(opening),
        )
    };
    if !operation.summary.is_empty() {
        return clause(&operation.summary);
    }
    let words = clause(&operation.description);
    let opens_with_verb = words
        .first()
        .is_some_and(|first| verb_of(first).is_some() || is_in(&SIGN_IN, first));
    if opens_with_verb { words } else { Vec::new() }
}

/// The words of the last fixed step of a path, after those of the one before if it is a lone verb.
fn last_steps(path: &str) -> Vec<String> {
    // RPC-style specs put the action in a fragment: `/#Action=CreateKey`.
    let path = match path.split_once('#') {
        Some((_, action)) if action.contains('=') => {
            action.rsplit(['=', '.']).next().unwrap_or(action)
        }
        Some((route, _)) => route,
        None => path,
    };
    let mut steps = path
        .rsplit('/')
        .filter(|step| !step.starts_with(':'))
        .flat_map(|step| step.rsplit(':'))
        .map(|step| split(step.split(['{', '?']).next().unwrap_or(step)))
        .filter(|words| !words.is_empty());
    let last = steps.next().unwrap_or_default();
    match &last[..] {
        [verb] if verb_of(verb).is_some() => [steps.next().unwrap_or_default(), last].concat(),
        _ => last,
    }
}

fn split(text: &str) -> Vec<String> {
    let mut snake = format!("_{}_", text.replace("OAuth", "Oauth").to_snake_case());
    for (idiom, meaning) in IDIOMS {
        if snake.contains(idiom) {
            snake = snake.replace(idiom, meaning);
        }
    }
    snake
        .split('_')
        .map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()))
        .filter(|word| !word.is_empty() && !is_in(&FILLERS, word))
        .map(str::to_owned)
        .collect()
}

fn is_in(set: &WordSet, word: &str) -> bool {
    set.has(Word::new(word))
}

fn any_in(set: &WordSet, words: &[String]) -> bool {
    words.iter().any(|word| is_in(set, word))
}

fn verb_of(word: &str) -> Option<Verb> {
    let word = Word::new(word);
    VERBS
        .iter()
        .find(|(_, words)| words.has(word))
        .map(|&(verb, _)| verb)
}

fn read(words: &[String], by_method: Verb) -> Action {
    if signs_in(up_to_circumstances(words)) {
        return Action {
            verb: Verb::SignIn,
            object: Object::Other,
            is_stated: true,
        };
    }
    let verb = words
        .iter()
        .enumerate()
        .find_map(|(at, word)| Some((at, verb_of(word)?)));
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

fn up_to_circumstances(words: &[String]) -> &[String] {
    let end = words.iter().position(|word| is_in(&OBJECT_ENDS, word));
    &words[..end.unwrap_or(words.len())]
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
        _ if is_secret && last.contains("password") => Object::Password,
        _ if is_secret && !last.starts_with("authorization") => Object::Credential,
        _ if matches!(name, "key" | "new_key") => Object::BareKey,
        _ if is_in(&DOUBTFUL, last) && any_in(&PUBLIC, words) => Object::PublicKey,
        _ if is_in(&DOUBTFUL, last) => Object::Doubtful,
        _ if is_in(&UNLIKELY, last) => Object::Unlikely,
        _ => Object::Other,
    }
}
