//! Weighs a field's name against the rest that a spec says of it. The entry point is
//! [`judge_declared`].

use std::cell::LazyCell;

use openapi2mcp_contract::schema::Marker;
use openapi2mcp_contract::sensitive::name::{fits, read_name};
use openapi2mcp_contract::sensitive::vocabulary::Verdict::{
    self, Certain, Harmless, Likely, Possible, Unknown,
};
use openapi2mcp_contract::sensitive::vocabulary::{
    ACCOUNT, CODE, EMAIL, PAGING, PERSON_ID, SIGNED_LINK, TOKEN, finding,
};
use openapi2mcp_contract::sensitive::{Class, Finding, Kind};
use openapi2mcp_contract::words::packed::{WordSet, is_plural, words};

use super::description::{Prose, subject};

/// What a spec says of one property.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Field<'a> {
    pub name: &'a str,
    /// The schema's name, else the key that holds the object. May be dotted, or empty.
    pub parent: &'a str,
    pub kind: Kind,
    pub description: &'a str,
    pub format: &'a str,
    pub marker: Option<Marker>,
    /// The spec lists the allowed values.
    pub enumerated: bool,
}

const MARKED: Finding = finding(Class::Secret, "marked as secret in the spec");
const MARKED_REGULATED: Finding = finding(Class::Regulated, "marked as personal data in the spec");
const MARKED_PERSONAL: Finding = finding(Class::Personal, "marked as personal data in the spec");

/// Formats of values that no secret takes.
const PLAIN_FORMATS: [&str; 5] = ["date", "date-time", "time", "duration", "iri-reference"];

/// Phrases that clear a field whatever its name.
const DISCLAIMERS: &str = "not secret, not a secret, non secret, not sensitive, safe to share, \
    last 4 digit, last four digit, last 4 char, last four char, last four of, last 4 of, \
    number truncated, number masked";

/// Phrases that clear a field whose name leaves room for doubt.
const OTHER_USES: &str = "paginat, paging, next page, next set of, page of results, more results, \
    next batch, continuation, idempoten, optimistic, concurren, cursor, public key, public ssh, \
    managed key, publishable, masked, kms, iam role, of the page, previous page, page token, \
    key of the secret, key in the secret, key within the secret";

/// Tokens that stand for a thing, and grant no access.
const STAND_INS: &str = "card token, payment token, source token, transaction token, order token";

/// Phrases that confirm a doubtful name, for each kind of finding.
const SIGNS_OF_SECRET: &str = "secret, password, authenticat, private, api key, access token, \
    bearer, credential, confidential, keep it safe, used to sign, to encrypt, to decrypt, \
    authorization header, log in, sign in, only returned on creat, only once, one time";
const SIGNS_OF_ACCOUNT: &str = "bank, iban, ach , checking, savings, routing, debit, sort code, \
    payment account, unmasked";
const SIGNS_OF_PERSON_ID: &str = "social security, ssn, passport, national id, driver, driving, \
    identity document, individual, government, person s, personal";
const SIGNS_OF_CARD: &str = "card number, primary account number, credit card";

/// Judges a property by its name, parent, shape, description and markers.
pub(super) fn judge_declared(field: &Field) -> Option<Finding> {
    if field.kind == Kind::Boolean {
        return None;
    }
    let name = read_name(field.name, field.parent);
    let found = weigh(name, field).filter(|&found| {
        // A map that is declared as open holds nothing but what its plural name says.
        let is_several = field.kind == Kind::Map && is_plural(field.name.as_bytes());
        (is_several || fits(found, field.name, name, field.kind)) && !has_plain_values(field, found)
    });
    if found.is_some_and(|found| found.class != Class::Personal) {
        return found;
    }
    by_marker(field, name, found).or(found)
}

/// A listed value or a date cannot be a secret, though it can be personal.
fn has_plain_values(field: &Field, found: Finding) -> bool {
    field.enumerated || found.class != Class::Personal && PLAIN_FORMATS.contains(&field.format)
}

fn weigh(name: Verdict, field: &Field) -> Option<Finding> {
    match name {
        Harmless if is_signed_link(field) => return Some(SIGNED_LINK),
        Harmless => return None,
        Certain(found) | Likely(found) if found.class == Class::Personal => return Some(found),
        Unknown if field.format == "email" => return Some(EMAIL),
        _ => {}
    }
    let prose = LazyCell::new(|| Prose::new(field.description));
    let (found, doubts) = match (name, subject(field.description)) {
        (Certain(_), Harmless) if is_reference(&prose) => return None,
        (Certain(found), _) => (found, DISCLAIMERS),
        // "A unique identifier that authenticates the client" is a credential all the same.
        (Likely(found), Harmless) if proves_identity(&prose) => (found, OTHER_USES),
        (_, Harmless) => return None,
        // "The card token" says which kind of token a bare one is.
        (Likely(TOKEN), Possible(TOKEN)) if prose.mentions(STAND_INS) => return None,
        (Likely(_) | Possible(_), Certain(found)) => (found, DISCLAIMERS),
        (Likely(found), _) | (_, Certain(found)) => (found, OTHER_USES),
        (Possible(found), Likely(described)) if described == found && found != TOKEN => {
            (found, OTHER_USES)
        }
        // "The token that authenticates the agent" needs no telling name.
        (Unknown, Likely(found)) if found.class == Class::Secret && proves_identity(&prose) => {
            (found, OTHER_USES)
        }
        (Possible(found), _) if prose.mentions(signs_of(found)) => (found, OTHER_USES),
        _ => return None,
    };
    if prose.mentions(doubts) || prose.mentions(DISCLAIMERS) {
        return None;
    }
    Some(found)
}

/// Whether a field is named as any link is, and described as one that grants access.
fn is_signed_link(field: &Field) -> bool {
    static LINKS: WordSet = WordSet::new("url uri link href");
    LINKS.has_any(words(field.name).last()) && subject(field.description) == Likely(SIGNED_LINK)
}

/// Whether a field that is named for a secret only points to one, or is a setting about it.
fn is_reference(prose: &Prose) -> bool {
    prose.mentions(
        "name of, arn, id of, identifier of, resource name, reference, path to, whether, url of, \
         uri of, masked, label for, label of, country of",
    )
}

fn proves_identity(prose: &Prose) -> bool {
    prose.mentions(
        "authenticate, authentication, api call, api request, secret, anyone with, confidential",
    ) && !is_reference(prose)
}

fn signs_of(found: Finding) -> &'static str {
    match found {
        ACCOUNT => SIGNS_OF_ACCOUNT,
        PERSON_ID => SIGNS_OF_PERSON_ID,
        _ if found.class == Class::Regulated => SIGNS_OF_CARD,
        _ => SIGNS_OF_SECRET,
    }
}

/// `personal` is what the name and the description found, if anything.
fn by_marker(field: &Field, name: Verdict, personal: Option<Finding>) -> Option<Finding> {
    static PAGE_WORDS: WordSet = WordSet::new(PAGING);
    static PLACE_HEADS: WordSet = WordSet::new("token cursor marker key link");
    let marker = match field.marker {
        Some(marker) => marker,
        None if field.format == "password" => Marker::Hint,
        None => return None,
    };
    let is_place = words(field.name)
        .last()
        .is_some_and(|head| PLACE_HEADS.has(head));
    if name == Harmless && is_place && PAGE_WORDS.has_any(words(field.name)) {
        return None;
    }
    // The other markers say only that something inside an object is private.
    if field.kind == Kind::Object && marker != Marker::Secret {
        return None;
    }
    match marker {
        Marker::Secret => Some(MARKED),
        Marker::Regulated => personal.or(Some(MARKED_REGULATED)),
        Marker::Personal => personal.or(Some(MARKED_PERSONAL)),
        Marker::Hint if personal.is_none() && bears_out_hint(field, name) => Some(MARKED),
        Marker::Hint => None,
    }
}

/// Specs put `format: password` and `writeOnly` on much that is merely private or not stored. So
/// these count only if the description agrees, or if there is nothing else to go by.
fn bears_out_hint(field: &Field, name: Verdict) -> bool {
    if field.enumerated
        || field.kind == Kind::Number
        || !["", "password", "byte"].contains(&field.format)
    {
        return false;
    }
    let prose = Prose::new(field.description);
    match name {
        _ if prose.mentions(OTHER_USES) => false,
        Harmless => prose.mentions("signed url, presigned"),
        Unknown | Possible(CODE) => field.description.is_empty() || prose.mentions(SIGNS_OF_SECRET),
        Certain(_) | Likely(_) | Possible(_) => subject(field.description) != Harmless,
    }
}
