//! Finds the operations that take a secret or a key out of its store. The entry point is
//! [`reason`]. They go by the words alone, since a store cannot declare what its users put in it.

use openapi2mcp_contract::Method;
use openapi2mcp_contract::sensitive::name::read_name;
use openapi2mcp_contract::sensitive::vocabulary::Verdict;
use openapi2mcp_contract::words::packed::WordSet;

use super::contents::Contents;
use crate::judge::wording::{Wording, any_in, describes, is_in, split, up_to_circumstances};
use crate::spec::model::{Api, Location, Operation};

static SECRETS: WordSet = WordSet::new("secret");

/// Steps of a path that lead on to the value of the secret before them.
static CONTENTS: WordSet =
    WordSet::new("data value version latest current raw payload content access reveal bundle");

/// Words for what is known about a secret, and for what is done to it unseen.
static FACTS: WordSet = WordSet::new(
    "metadata subkey describe structure status policy policies permission acl tag config \
     configuration setting count",
);
static UNSEEN: WordSet = WordSet::new(
    "delete undelete destroy remove purge revoke disable enable cancel verify validate check",
);
static LISTS: WordSet = WordSet::new("list");

/// Phrases by which a description promises that no value comes back.
const NO_VALUES: [&str; 8] = [
    "without revealing",
    "without its value",
    "without their value",
    "value is not returned",
    "values are not returned",
    "value is never returned",
    "the names of",
    "titles of",
];

static EXPORTS: WordSet = WordSet::new("export backup dump reveal unwrap");
static KEYS: WordSet = WordSet::new("key keypair keystore keyring mnemonic credential secret");

static ISSUES: WordSet = WordSet::new("issue generate create rotate renew sign new");
static CERTIFICATES: WordSet = WordSet::new("certificate cert");
static SSH: WordSet = WordSet::new("ssh");

/// Words in the title of an API that may be there to keep secrets.
static STORES: WordSet = WordSet::new("vault secret keyvault keychain keyring kms");

/// What gives away, in such an API, all that it keeps or the keys to it.
static OPENINGS: WordSet = WordSet::new("raw snapshot decrypt unwrap");
static CEREMONIES: WordSet = WordSet::new("init initialize unseal rekey generation");

pub(super) fn reason(
    api: &Api,
    operation: &Operation,
    wording: &Wording,
    reply: &Contents,
) -> Option<&'static str> {
    let is_read = operation.method.is_safe();
    if any_in(&UNSEEN, wording.last_step()) || any_in(&UNSEEN, &wording.id) {
        return None;
    }
    if addresses_a_secret(operation, wording) && !gives_only_facts(operation, wording) {
        return Some(if is_read {
            "reads from a store of secrets"
        } else {
            "passes a secret to or from its store"
        });
    }
    if wording.names().into_iter().any(exports_a_key) && !names_facts(wording) {
        return Some("exports or backs up a key");
    }
    if !is_read && wording.says(&ISSUES) {
        if reply.has_private_key && wording.says(&CERTIFICATES) {
            return Some("issues a certificate with its private key");
        }
        if wording.says(&SSH) && any_in(&CERTIFICATES, &wording.id) {
            return Some("issues a certificate to sign in with");
        }
    }
    let opens = wording.is_under(&OPENINGS) && !wording.says(&CERTIFICATES)
        || operation.method == Method::Post && wording.says(&CEREMONIES);
    if opens && !gives_only_facts(operation, wording) && is_store(api) {
        return Some("opens a store of secrets");
    }
    None
}

/// Whether the operation says that it gives names or other facts, and no value.
pub(super) fn gives_only_facts(operation: &Operation, wording: &Wording) -> bool {
    // A list of one secret's versions, or of the names in a folder.
    let addresses_one = operation.path.trim_end_matches('/').ends_with('}');
    let lists = any_in(&LISTS, &wording.id) || any_in(&LISTS, wording.sentence());
    lists && addresses_one && operation.path.ends_with('/')
        || names_facts(wording)
        || describes(&operation.summary, &NO_VALUES)
        || describes(&operation.description, &NO_VALUES)
}

fn names_facts(wording: &Wording) -> bool {
    let names = [wording.last_step(), &wording.id];
    names
        .iter()
        .any(|name| any_in(&FACTS, up_to_circumstances(name)))
}

/// Whether the path leads to one secret and no further, as `/secrets/{name}/value` does.
fn addresses_a_secret(operation: &Operation, wording: &Wording) -> bool {
    let path = operation.path.split('#').next().unwrap_or_default();
    let mut is_chosen = false;
    for step in path.rsplit(['/', ':']).filter(|step| !step.is_empty()) {
        if let Some(variable) = step.strip_prefix('{') {
            if locates_a_secret(operation, variable.trim_end_matches('}')) {
                return true;
            }
            is_chosen = true;
            continue;
        }
        match &split(step)[..] {
            [word] if is_in(&SECRETS, word) => return is_chosen,
            [word] if is_in(&CONTENTS, word) => {}
            _ => break,
        }
    }
    // Without a path to say so: `GetSecretValue`.
    wording.names().iter().any(|name| {
        matches!(up_to_circumstances(name), [.., secret, value] if is_in(&SECRETS, secret) && value == "value")
    })
}

/// Whether a path parameter is described as the name or the place "of the secret".
fn locates_a_secret(operation: &Operation, name: &str) -> bool {
    let mut parameters = operation.parameters.iter();
    let parameter = parameters.find(|each| each.location == Location::Path && each.name == name);
    let Some(description) = parameter.and_then(|each| each.schema.description.as_deref()) else {
        return false;
    };
    let sentence = description.split('.').next().unwrap_or_default();
    let words = split(sentence);
    words.iter().any(|word| word == "of") && words.last().is_some_and(|last| last == "secret")
}

/// "Export a signing key" does. "Export translation keys" and "export the public key" do not.
fn exports_a_key(name: &[String]) -> bool {
    let Some(at) = name.iter().position(|word| is_in(&KEYS, word)) else {
        return false;
    };
    // In "export rows by key" the key only says which.
    let is_circumstance = name[..at]
        .iter()
        .any(|word| matches!(&**word, "by" | "for" | "with"));
    let key = name[at.saturating_sub(1)..=at].join("_");
    any_in(&EXPORTS, name) && !is_circumstance && read_name(&key, "") != Verdict::Harmless
}

/// Archives and backup services are called vaults too, so the API must also speak of secrets.
fn is_store(api: &Api) -> bool {
    any_in(&STORES, &split(&api.title))
        && api.operations.iter().any(|operation| {
            let mut texts = operation.tags.iter().chain([&operation.path, &api.title]);
            texts.any(|text| any_in(&SECRETS, &split(text)))
        })
}
