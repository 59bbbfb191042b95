//! Decides whether an operation hands out or replaces a credential. The entry point is
//! [`credential_operation`].

use std::cell::LazyCell;

use openapi2mcp_contract::words::packed::{WordSet, words};
use openapi2mcp_contract::{Method, template};

use super::action::{Action, Object, Verb, actions};
use super::contents::{Contents, inputs};
use super::{account, store};
use crate::judge::wording::{Wording, any_in, split};
use crate::spec::model::{Api, Operation};

/// A reply with a secret and at most this many values in all may exist to carry the secret.
const SMALL_REPLY: usize = 5;

/// Steps of a path under which an API keeps its sign-in and its credentials.
static AREAS: WordSet = WordSet::new("auth authentication oauth login credential password mfa");

/// Words with which an operation says that it is about access.
static ACCESS: WordSet = WordSet::new(
    "access auth authorization authorize credential key login oauth password secret session token",
);

/// Inputs that only the token and authorization endpoints of OAuth take.
const OAUTH_INPUTS: [&[&str]; 5] = [
    &["grant_type"],
    &["response_type", "client_id"],
    &["code_verifier"],
    &["oauth_verifier"],
    &["oauth_callback"],
];

/// What the paths of those endpoints start their last step with.
const OAUTH_STEPS: [&str; 2] = ["access_token", "request_token"];

/// Words that show an operation's tokens to be a currency.
static CURRENCY: WordSet =
    WordSet::new("symbol ticker blockchain crypto erc nft coin price liquidity");

/// Why the operation must not be a tool: it signs in, up or out, it opens a store of secrets, or it
/// issues, exchanges, reveals, rotates or resets a credential.
pub(crate) fn credential_operation(api: &Api, operation: &Operation) -> Option<String> {
    if matches!(operation.method, Method::Head | Method::Options) {
        return None;
    }
    let wording = Wording::of(operation);
    if account::ends_own_session(api, operation, &wording) {
        return Some("it ends the server's own session".to_owned());
    }
    if operation.method == Method::Delete {
        return None;
    }
    let reply = Contents::of_reply(api, operation);
    let reason = by_purpose(api, operation, &wording, &reply)
        .or_else(|| store::reason(api, operation, &wording, &reply))
        .or_else(|| account::reason(api, operation, &wording, &reply));
    if let Some(reason) = reason {
        return Some(format!("it {reason}"));
    }
    let is_small = reply.values <= SMALL_REPLY && !reply.has_list;
    let is_grant = operation.method == Method::Post && reply.has_token_terms;
    let is_purpose = |secret: &&str| is_grant || (is_small && speaks_of(operation, secret));
    let secret = reply.secret.filter(is_purpose)?;
    Some(format!("it exists to return a credential, `{secret}`"))
}

/// A small record that happens to hold a secret is the filter's business. The operation is about
/// the secret only if its own words say so.
fn speaks_of(operation: &Operation, secret: &str) -> bool {
    let id = operation.id.as_deref().unwrap_or_default();
    // A name of one or two letters would match a summary's small words.
    let noun = if secret.len() > 2 {
        words(secret).last()
    } else {
        None
    };
    let mut steps = operation.path.rsplit('/');
    let subject = steps.find(|step| !step.is_empty() && template::is_literal(step));
    [subject.unwrap_or_default(), id, &operation.summary]
        .into_iter()
        .flat_map(words)
        .any(|word| ACCESS.has(word) || noun == Some(word))
}

fn by_purpose(
    api: &Api,
    operation: &Operation,
    wording: &Wording,
    reply: &Contents,
) -> Option<&'static str> {
    if is_oauth_endpoint(api, operation) {
        return Some("is a step of an OAuth flow");
    }
    let mut actions = actions(operation, wording);
    if reply.secret.is_none() && shows_no_secret(operation, wording, &actions) {
        for action in actions
            .iter_mut()
            .filter(|action| action.verb == Verb::Read)
        {
            action.object = Object::Other;
        }
    }
    let body = LazyCell::new(|| Contents::of_body(api, operation));
    let judge = |action: &Action| judge_action(action, reply, || body.foreign_secret);
    let [.., summary] = &actions;
    if actions.iter().any(|action| action.verb == Verb::Other) {
        // A harmless verb in one name clears the others, unless they leave no doubt.
        let signs_in = actions.iter().any(|action| action.verb == Verb::SignIn);
        if signs_in && reply.secret.is_some() {
            return Some("signs in");
        }
        if summary.is_stated && matches!(summary.verb, Verb::Issue | Verb::Change | Verb::Rotate) {
            return judge(summary);
        }
        return None;
    }
    let reason = actions.iter().find_map(judge);
    if let Some(reason) = reason.or_else(|| by_bare_key(&actions, reply, || body.has_key)) {
        return Some(reason);
    }
    if operation.method != Method::Post || !is_in_sign_in_area(operation) {
        return None;
    }
    let only_reads = summary.is_stated && summary.verb == Verb::Read;
    if reply.secret.is_some() || body.foreign_secret && !only_reads {
        return Some("passes a secret to or from the API's sign-in");
    }
    let [path, ..] = &actions;
    if path.verb == Verb::Issue && path.object == Object::Unlikely {
        return Some("is a step of a sign-in");
    }
    None
}

/// Whether what a read calls a key or a token is known to be a name, a public key or a currency.
fn shows_no_secret(operation: &Operation, wording: &Wording, actions: &[Action; 3]) -> bool {
    let mut parameters = operation.parameters.iter();
    store::gives_only_facts(operation, wording)
        || actions
            .iter()
            .any(|action| action.object == Object::PublicKey)
        || parameters.any(|parameter| any_in(&CURRENCY, &split(&parameter.name)))
}

fn is_in_sign_in_area(operation: &Operation) -> bool {
    let steps = operation.path.split('/');
    let plain = steps.filter(|step| !step.contains(['{', '-', '_', '.']));
    AREAS.has_any(plain.filter_map(|step| words(step).last()))
}

/// A key of no stated kind is a credential if the API makes it, or will not say what it shows.
fn by_bare_key(
    actions: &[Action; 3],
    reply: &Contents,
    takes_key: impl Fn() -> bool,
) -> Option<&'static str> {
    let [path, id, summary] = actions;
    let is_undescribed = !id.is_stated && !summary.is_stated && summary.object == Object::Other;
    let is_public = actions
        .iter()
        .any(|action| action.object == Object::PublicKey);
    if path.object != Object::BareKey || is_public {
        return None;
    }
    match (summary.verb, summary.object) {
        (Verb::Issue, object) if (object == Object::BareKey || is_undescribed) && !takes_key() => {
            Some("issues a key")
        }
        (Verb::Read, Object::BareKey) if reply.values == 0 && !reply.has_list => {
            Some("may reveal a key")
        }
        _ => None,
    }
}

fn judge_action(
    action: &Action,
    reply: &Contents,
    takes_secret: impl Fn() -> bool,
) -> Option<&'static str> {
    use Object::{BareKey, Client, Credential, Doubtful, Password, PublicKey, SecretId, Unlikely};
    use Verb::{Change, Issue, Read, Rotate, SignIn};

    let returns_secret = reply.secret.is_some();
    let object = match action.object {
        // Whatever a key is called, a private half may come with it.
        PublicKey if reply.has_private_key || action.verb == Rotate => Doubtful,
        BareKey => Doubtful,
        other => other,
    };
    Some(match (action.verb, object) {
        (SignIn, _) => "signs in",
        (Rotate | Issue | Change, Password) => "sets or resets a password",
        (Rotate, Credential | Doubtful | Unlikely) => "rotates or resets a credential",
        (Issue, Credential) | (Issue | Change, SecretId) => "issues a credential",
        (Issue, Doubtful) if returns_secret || takes_secret() => "issues a credential",
        (Issue, Client) if returns_secret => "issues a client secret",
        (Issue, Unlikely)
            if reply
                .secret
                .is_some_and(|name| name.to_lowercase().contains("token")) =>
        {
            "issues a token"
        }
        (Change, Credential | Doubtful) if takes_secret() => "replaces a credential",
        (Read | Change, Password | Credential | Doubtful) if returns_secret => {
            "reveals a credential"
        }
        // Only a declared reply can show that it holds facts about credentials and nothing more.
        (Read, Password | Credential) if reply.values <= 1 => "may reveal a credential",
        _ => return None,
    })
}

fn is_oauth_endpoint(api: &Api, operation: &Operation) -> bool {
    let inputs = inputs(api, operation);
    let takes = |name: &&str| inputs.iter().any(|input| input.name == *name);
    let path = operation.path.trim_end_matches('/');
    let last = path.rsplit('/').next().unwrap_or(path);
    let trades_token =
        operation.method == Method::Post && OAUTH_STEPS.iter().any(|step| last.starts_with(step));
    path.contains("oauth") && (last == "authorize" || trades_token)
        || operation.method == Method::Get && ["client_id", "redirect_uri"].iter().all(takes)
        || OAUTH_INPUTS.iter().any(|inputs| inputs.iter().all(takes))
}
