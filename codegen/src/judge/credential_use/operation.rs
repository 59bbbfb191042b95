//! Decides whether an operation hands out or replaces a credential. The entry point is
//! [`credential_operation`].

use std::cell::LazyCell;

use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::words::packed::{Word, WordSet, words};
use openapi2mcp_contract::{Method, Schema, Type, template};

use super::action::{Action, Object, Verb, actions};
use super::parameter::is_credential_parameter;
use super::property::{judge_property, visit};
use crate::spec::model::{Api, Content, Operation};

/// How many properties of one reply or body are read. Schemas may be huge, and form loops.
const MOST_PROPERTIES: usize = 120;

/// How many objects down a secret is still what the reply is about.
const DEEPEST: usize = 2;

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

/// Why the operation must not be a tool: it signs in, or it issues, exchanges, reveals, rotates or
/// resets a credential.
pub(crate) fn credential_operation(api: &Api, operation: &Operation) -> Option<String> {
    if matches!(
        operation.method,
        Method::Delete | Method::Head | Method::Options
    ) {
        return None;
    }
    let successes = operation
        .replies
        .iter()
        .filter(|reply| reply.status.starts_with('2') || reply.status == "default");
    let reply = Contents::of(api, successes.flat_map(|reply| &reply.contents).next());
    if let Some(reason) = by_purpose(api, operation, &reply) {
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

fn by_purpose(api: &Api, operation: &Operation, reply: &Contents) -> Option<&'static str> {
    if is_oauth_endpoint(api, operation) {
        return Some("is a step of an OAuth flow");
    }
    let actions = actions(operation);
    let body = LazyCell::new(|| Contents::of(api, body_of(operation)));
    let judge = |action: &Action| judge_action(action, reply, || body.foreign_secret);
    if actions.iter().any(|action| action.verb == Verb::Other) {
        // A harmless verb in one name clears the others, unless they leave no doubt.
        let [.., summary] = &actions;
        let signs_in = actions
            .iter()
            .find(|action| action.verb == Verb::SignIn && reply.secret.is_some());
        let stated = Some(summary).filter(|summary| {
            summary.is_stated && matches!(summary.verb, Verb::Issue | Verb::Change | Verb::Rotate)
        });
        return signs_in.or(stated).and_then(judge);
    }
    actions
        .iter()
        .find_map(judge)
        .or_else(|| by_bare_key(&actions, reply, || body.has_key))
        .or_else(|| {
            let route = operation
                .path
                .split('/')
                .filter(|step| !step.contains(['{', '-', '_', '.']));
            let is_in_area = AREAS.has_any(route.filter_map(|step| words(step).last()));
            (is_in_area
                && operation.method == Method::Post
                && (reply.secret.is_some() || body.foreign_secret))
                .then_some("passes a secret to or from the API's sign-in")
        })
}

/// A key of no stated kind is a credential if the API makes it, or will not say what it shows.
fn by_bare_key(
    actions: &[Action; 3],
    reply: &Contents,
    takes_key: impl Fn() -> bool,
) -> Option<&'static str> {
    let [path, _, summary] = actions;
    let is_bare = path.object == Object::BareKey && summary.object == Object::BareKey;
    match summary.verb {
        _ if !is_bare
            || actions
                .iter()
                .any(|action| action.object == Object::PublicKey) =>
        {
            None
        }
        Verb::Issue if !takes_key() => Some("issues a key"),
        Verb::Read if reply.values == 0 && !reply.has_list => Some("may reveal a key"),
        _ => None,
    }
}

fn judge_action(
    action: &Action,
    reply: &Contents,
    takes_secret: impl Fn() -> bool,
) -> Option<&'static str> {
    use Object::{BareKey, Client, Credential, Doubtful, Password, PublicKey, Unlikely};
    use Verb::{Change, Issue, Read, Rotate, SignIn};

    let returns_secret = reply.secret.is_some();
    let object = match action.object {
        // Whatever a key is called, a secret beside it is its private half.
        BareKey | PublicKey => Doubtful,
        other => other,
    };
    Some(match (action.verb, object) {
        (SignIn, _) => "signs in",
        (Rotate | Issue | Change, Password) => "sets or resets a password",
        (Rotate, Credential | Doubtful | Unlikely) => "rotates or resets a credential",
        (Issue, Credential) => "issues a credential",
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

fn body_of(operation: &Operation) -> Option<&Content> {
    operation.body.as_ref()?.contents.first()
}

fn is_oauth_endpoint(api: &Api, operation: &Operation) -> bool {
    let takes = |name: &&str| {
        let mut found = operation
            .parameters
            .iter()
            .any(|parameter| parameter.name == *name);
        if let Some(body) = body_of(operation) {
            visit(api, &body.schema, &mut |node| {
                found |= node.properties.contains_key(*name)
            });
        }
        found
    };
    let path = operation.path.trim_end_matches('/');
    let last = path.rsplit('/').next().unwrap_or(path);
    let trades_token =
        operation.method == Method::Post && OAUTH_STEPS.iter().any(|step| last.starts_with(step));
    path.contains("oauth") && (last == "authorize" || trades_token)
        || operation.method == Method::Get && ["client_id", "redirect_uri"].iter().all(takes)
        || OAUTH_INPUTS.iter().any(|inputs| inputs.iter().all(takes))
}

/// What the upper levels of a reply or a body hold.
#[derive(Default)]
struct Contents<'a> {
    /// The name of the first secret.
    secret: Option<&'a str>,
    /// How many properties hold no further ones.
    values: usize,
    /// Whether a secret is more than the caller's own credential, which some bodies always carry.
    foreign_secret: bool,
    /// Whether there is a lifetime or a type beside a token, as in the reply of a token endpoint.
    has_token_terms: bool,
    /// Whether a member is a key or a part of one, secret or not.
    has_key: bool,
    has_list: bool,
    properties: usize,
}

impl<'a> Contents<'a> {
    fn of(api: &'a Api, content: Option<&'a Content>) -> Self {
        let mut contents = Self::default();
        if let Some(content) = content {
            contents.add(api, "", &content.schema, 0);
        }
        contents
    }

    /// Returns whether the schema has properties.
    fn add(&mut self, api: &'a Api, mut parent: &'a str, schema: &'a Schema, depth: usize) -> bool {
        let mut is_object = false;
        visit(api, schema, &mut |node| {
            parent = node.reference.as_deref().unwrap_or(parent);
            self.has_list |= depth <= 1 && node.kind == Some(Type::Array);
            is_object |= !node.properties.is_empty();
            for (name, property) in &node.properties {
                if depth > DEEPEST || self.properties == MOST_PROPERTIES {
                    self.values += node.properties.len();
                    return;
                }
                self.properties += 1;
                if judge_property(api, parent, name, property)
                    .is_some_and(|found| found.class == Class::Secret)
                {
                    self.secret.get_or_insert(name);
                    self.foreign_secret |=
                        depth > 0 || !is_credential_parameter(name, property, None);
                }
                self.has_key |= words(name).any(|word| word == Word::new("key"));
                self.has_token_terms |= ["expires in", "token type"]
                    .iter()
                    .any(|term| words(name).eq(words(term)));
                let is_value = !self.add(api, name, property, depth + 1);
                self.values += usize::from(is_value);
            }
        });
        is_object
    }
}
