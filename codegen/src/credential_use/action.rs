//! Reads an operation's path, id or summary as a verb and its object. The entry point is
//! [`actions`].

use heck::ToSnakeCase;
use openapi2mcp_runtime::sensitive::{Class, Kind, Word, WordSet, judge_name};

use crate::model::Operation;

/// What one of an operation's names says that it does.
pub(super) struct Action {
    pub verb: Verb,
    pub object: Object,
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

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Object {
    Other,
    /// A credential in some APIs, and something else in others: a key, a token, a session.
    Doubtful,
    Credential,
    Password,
}

#[rustfmt::skip]
static VERBS: [(Verb, WordSet); 5] = [
    (Verb::Rotate, WordSet::new("rotate regenerate regen reset renew refresh reissue roll rollover forgot forgotten recover")),
    (Verb::Issue, WordSet::new("create generate issue mint exchange obtain acquire request provision add new reveal export assume")),
    (Verb::Change, WordSet::new("change set update edit modify replace save upsert import upload")),
    (Verb::Read, WordSet::new("get list retrieve fetch read show view return describe download find")),
    (Verb::Other, WordSet::new("delete remove revoke destroy invalidate disable deactivate enable activate cancel \
        validate verify check test count search logout signout tag untag introspect")),
];

/// Words that sign in, once "log in" and "sign in" are written as one.
static SIGN_IN: WordSet = WordSet::new("login logon signin authenticate reauthenticate");

/// Last steps of a path that sign in when something is posted to them.
static SIGN_IN_PLACES: WordSet = WordSet::new("auth authentication authn oauth");

static DOUBTFUL: WordSet =
    WordSet::new("key token session secret credential code certificate pin ticket");

/// Words after which a name only adds circumstances.
static OBJECT_ENDS: WordSet =
    WordSet::new("for with by from of to in on using via and or that which as at when if");

static FILLERS: WordSet = WordSet::new("a an the all s v json xml async");

/// What the path, the id and the summary each say, in that order.
pub(super) fn actions(operation: &Operation) -> [Action; 3] {
    let by_method = match operation.method.as_str() {
        "POST" => Verb::Issue,
        "PUT" | "PATCH" => Verb::Change,
        _ => Verb::Read,
    };
    let steps = last_steps(&operation.path);
    let mut path = read(&steps, by_method);
    if by_method == Verb::Issue
        && steps
            .last()
            .is_some_and(|last| SIGN_IN_PLACES.has(Word::new(last)))
    {
        path.verb = Verb::SignIn;
    }
    // AWS and generated ids open with the method, which says less than a verb after it.
    let mut id = split(operation.id.as_deref().unwrap_or_default());
    if id.len() > 1 && id[0].eq_ignore_ascii_case(&operation.method) && verb_of(&id[1]).is_some() {
        id.remove(0);
    }
    let sentence = operation
        .summary
        .split(['.', '(', ',', '\n'])
        .next()
        .unwrap_or_default();
    [
        path,
        read(&id, by_method),
        read(&split(sentence), by_method),
    ]
}

/// The words of the last fixed step of a path, after those of the one before if it is a lone verb.
fn last_steps(path: &str) -> Vec<String> {
    let is_fixed = |step: &&str| !step.is_empty() && !step.starts_with(['{', ':']);
    let path = path.split_once('#').map_or(path, |(route, action)| {
        if action.contains('=') {
            action.rsplit(['=', '.']).next().unwrap_or(action)
        } else {
            route
        }
    });
    let mut steps = path
        .rsplit(['/', ':'])
        .filter(is_fixed)
        .map(|step| split(step.split(['{', '?']).next().unwrap_or(step)));
    let last = steps.next().unwrap_or_default();
    match &last[..] {
        [verb] if verb_of(verb).is_some() => [steps.next().unwrap_or_default(), last].concat(),
        _ => last,
    }
}

fn split(text: &str) -> Vec<String> {
    let snake = format!("_{}_", text.replace("OAuth", "Oauth").to_snake_case());
    let joined = [
        ("_log_in_", "_login_"),
        ("_logs_in_", "_login_"),
        ("_log_on_", "_logon_"),
        ("_sign_in_", "_signin_"),
        ("_signs_in_", "_signin_"),
        ("_log_out_", "_logout_"),
    ]
    .iter()
    .fold(snake, |text, (apart, joined)| text.replace(apart, joined));
    let words = joined
        .split('_')
        .map(|word| word.trim_end_matches(|letter: char| letter.is_ascii_digit()));
    words
        .filter(|word| !word.is_empty() && !FILLERS.has(Word::new(word)))
        .map(str::to_owned)
        .collect()
}

fn verb_of(word: &str) -> Option<Verb> {
    let word = Word::new(word);
    VERBS
        .iter()
        .find(|(_, words)| words.has(word))
        .map(|&(verb, _)| verb)
}

fn read(words: &[String], by_method: Verb) -> Action {
    let at = words.iter().position(|word| verb_of(word).is_some());
    let verb = at.and_then(|at| verb_of(&words[at]));
    // The object follows the verb, or else stands before it: `keys_regenerate`.
    let (before, after) = at.map_or((&[][..], words), |at| (&words[..at], &words[at + 1..]));
    let object = [after, before]
        .map(up_to_circumstances)
        .into_iter()
        .find(|object| !object.is_empty())
        .unwrap_or_default();
    if signs_in(
        up_to_circumstances(at.map_or(words, |at| &words[..at])),
        at.is_none(),
    ) {
        return Action {
            verb: Verb::SignIn,
            object: Object::Other,
        };
    }
    Action {
        verb: verb.unwrap_or(by_method),
        object: judge_object(object),
    }
}

fn up_to_circumstances(words: &[String]) -> &[String] {
    let end = words
        .iter()
        .position(|word| OBJECT_ENDS.has(Word::new(word)));
    &words[..end.unwrap_or(words.len())]
}

/// "User login" and "authenticate a user" sign in. "Logins" and "login settings" do not.
fn signs_in(words: &[String], is_whole_name: bool) -> bool {
    static WHO: WordSet = WordSet::new("user customer account client member admin device post");
    let Some(at) = words
        .iter()
        .rposition(|word| SIGN_IN.has(Word::new(word)) && word != "logins")
    else {
        return false;
    };
    is_whole_name
        && (words[at].contains("authenticate")
            || words[at + 1..].iter().all(|word| WHO.has(Word::new(word))))
}

fn judge_object(words: &[String]) -> Object {
    let Some(last) = words.last() else {
        return Object::Other;
    };
    let name = words.join("_");
    let singular = name
        .strip_suffix('s')
        .filter(|name| !name.ends_with('s'))
        .unwrap_or(&name);
    let is_secret = |name: &str, kind| {
        judge_name(name, "", kind).is_some_and(|found| found.class == Class::Secret)
    };
    if !is_secret(singular, Kind::Text) {
        // A token that is no secret is known to be something else, such as a page token.
        let is_doubtful = DOUBTFUL.has(Word::new(last)) && !last.starts_with("token");
        return if is_doubtful {
            Object::Doubtful
        } else {
            Object::Other
        };
    }
    if name.contains("password") {
        Object::Password
    } else {
        Object::Credential
    }
}
