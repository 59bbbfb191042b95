//! Finds the operations that open an account, guard it or leave it: a sign-up, the enrolment of a
//! second factor, and a sign-out. The entry points are [`reason`] and [`ends_own_session`].

use openapi2mcp_contract::Method;
use openapi2mcp_contract::sensitive::vocabulary::PASSWORD;
use openapi2mcp_contract::words::is_plural;
use openapi2mcp_contract::words::packed::WordSet;

use super::contents::{Contents, Input, inputs};
use super::parameter::is_credential_parameter;
use super::property::judge_property;
use crate::judge::wording::{Wording, any_in, describes, is_in, split, up_to_circumstances};
use crate::spec::model::{Api, Location, Operation};

static PEOPLE: WordSet = WordSet::new("user account member customer admin employee");
static PADDING: WordSet = WordSet::new("a an the new post get api v auth self do using");

/// What people sign up for without getting an account.
static OFFERS: WordSet =
    WordSet::new("newsletter event list waitlist shift course class webinar form sheet");

static FACTORS: WordSet = WordSet::new("mfa tfa totp otp twofactor authenticator webauthn passkey");
static ENROLS: WordSet = WordSet::new(
    "enroll enrol setup enable activate register associate generate bind provision create add",
);

/// Words for the rules on second factors, as opposed to someone's own.
static RULES: WordSet = WordSet::new(
    "policy policies setting config configuration enforcement requirement status method provider \
     organization org list delete remove disable",
);

/// What stands beside a password where the password is the point of the request.
static BESIDE_PASSWORD: WordSet = WordSet::new(
    "user username account login email mail phone mobile code captcha remember me uuid",
);
static REPEATS: WordSet = WordSet::new("confirm confirmation check repeat again retype re");
static CHANGES: WordSet = WordSet::new("update edit modify change save set patch");

static ENDS: WordSet = WordSet::new("revoke delete destroy invalidate end terminate expire close");
static SESSIONS: WordSet = WordSet::new("token session auth oauth login apikey");
static OWN: WordSet = WordSet::new("self current own");

/// Phrases by which a description says that the caller's own credential is meant.
const OWN_CREDENTIAL: [&str; 5] = [
    "token used to",
    "key used to",
    "token you're using",
    "currently authenticated token",
    "current session",
];

pub(super) fn reason(
    api: &Api,
    operation: &Operation,
    wording: &Wording,
    reply: &Contents,
) -> Option<&'static str> {
    if enrols_a_factor(operation, wording) {
        return Some("enrols a second factor");
    }
    if operation.method != Method::Post {
        return None;
    }
    let inputs = inputs(api, operation);
    let (passwords, others): (Vec<_>, Vec<_>) = inputs
        .iter()
        // The server supplies a password that a query requires.
        .filter(|input| input.location.is_none() || is_optional_query(input))
        .partition(|input| judge_property(api, "", input.name, input.schema) == Some(PASSWORD));
    if signs_up(wording, !passwords.is_empty() || reply.secret.is_some()) {
        return Some("signs up");
    }
    if passwords.is_empty() {
        return None;
    }
    // Specs often forget to say that a password is required.
    let is_repeated = passwords
        .iter()
        .any(|input| any_in(&REPEATS, &split(input.name)));
    let is_alone = others.iter().all(|input| names_the_account(input.name));
    if (is_repeated || is_alone) && !wording.says(&CHANGES) || others.is_empty() {
        return Some("cannot succeed without a password");
    }
    None
}

fn is_optional_query(input: &Input) -> bool {
    input.location == Some(Location::Query) && !input.required
}

fn names_the_account(name: &str) -> bool {
    match &split(name)[..] {
        [first, last] if matches!(&**last, "name" | "id") => is_in(&BESIDE_PASSWORD, first),
        words => words.iter().all(|word| is_in(&BESIDE_PASSWORD, word)),
    }
}

/// Much is registered besides people, so that verb counts only where a secret changes hands.
fn signs_up(wording: &Wording, passes_secret: bool) -> bool {
    if wording.says(&OFFERS) {
        return false;
    }
    wording.names().into_iter().any(|name| {
        is_only(name, "signup")
            || passes_secret && (is_only(name, "register") || is_only(name, "registration"))
            || passes_secret
                && wording.is_translated
                && name.last().is_some_and(|last| last == "register")
    })
}

/// Whether a name is this verb, and at most says who does it.
fn is_only(name: &[String], verb: &str) -> bool {
    let name = up_to_circumstances(name);
    name.iter().any(|word| word == verb)
        && name
            .iter()
            .all(|word| word == verb || is_in(&PEOPLE, word) || is_in(&PADDING, word))
}

fn enrols_a_factor(operation: &Operation, wording: &Wording) -> bool {
    if !wording.says(&FACTORS) && !wording.is_under(&FACTORS) {
        return false;
    }
    // Under the path of a method or a provider, a last step of its own still makes a user's seed.
    let last = wording.last_step();
    let is_command =
        any_in(&ENROLS, last) && !any_in(&RULES, last) && operation.path.contains("}/");
    if wording.says(&RULES) && !is_command {
        return false;
    }
    if operation.method.is_safe() {
        static SEEDS: WordSet = WordSet::new("setup enroll enrol generate qr qrcode secret seed");
        return wording.says(&SEEDS);
    }
    wording.says(&ENROLS)
}

/// Whether one call would leave the server without a valid credential.
pub(super) fn ends_own_session(api: &Api, operation: &Operation, wording: &Wording) -> bool {
    if wording.names().into_iter().any(signs_out) {
        return !names_someone_else(&operation.path);
    }
    let ends = operation.method == Method::Delete || wording.says(&ENDS);
    let Some(subject) = subject(wording) else {
        return false;
    };
    if !ends || !is_in(&SESSIONS, subject) || operation.path.contains('{') {
        return false;
    }
    if wording.says(&OWN) || describes(&operation.description, &OWN_CREDENTIAL) {
        return true;
    }
    // With no input to say which token ends, it is the one that the request carries.
    !is_plural(subject)
        && inputs(api, operation).iter().all(|input| {
            input.location == Some(Location::Header)
                || input.location.is_some()
                    && is_credential_parameter(input.name, input.schema, input.location)
        })
}

/// "Log out" and "log out the current user" do. "Get the logout URL" does not.
fn signs_out(name: &[String]) -> bool {
    static WHO: WordSet = WordSet::new("current logged all session device everywhere token");
    let name = up_to_circumstances(name);
    let Some(at) = name.iter().position(|word| word == "logout") else {
        return false;
    };
    let mut after = name[at + 1..].iter();
    after.all(|word| is_in(&PEOPLE, word) || is_in(&PADDING, word) || is_in(&WHO, word))
}

/// `/users/{id}/logout` is an administrator's tool.
fn names_someone_else(path: &str) -> bool {
    static OTHERS: WordSet = WordSet::new("user member customer employee device instance");
    let steps: Vec<_> = path.split('/').collect();
    steps
        .windows(2)
        .any(|pair| pair[1].starts_with('{') && any_in(&OTHERS, &split(pair[0])))
}

/// The last word of the path that is neither the verb nor says whose: `token` in `/token/revoke-self`.
fn subject(wording: &Wording) -> Option<&str> {
    let mut words = wording.steps.iter().flatten().rev();
    let word = words.find(|word| !is_in(&ENDS, word) && !is_in(&OWN, word))?;
    Some(word)
}
