//! Decides whether an operation hands out or replaces a credential. The entry point is
//! [`credential_operation`].

use openapi2mcp_runtime::contract::{Schema, Type};
use openapi2mcp_runtime::sensitive::Class;

use super::action::{Action, Object, Verb, actions};
use super::property::{judge_property, visit};
use crate::model::{Api, Operation};

/// How many properties of one reply or body are read. Schemas may be huge, and form loops.
const MOST_PROPERTIES: usize = 120;

/// How many objects down a secret is still what the reply is about.
const DEEPEST: usize = 2;

/// A reply with a secret and at most this many values in all exists to carry the secret.
const SMALL_REPLY: usize = 5;

/// Why the operation must not be a tool: it signs in, or it issues, exchanges, reveals, rotates or
/// resets a credential.
pub(crate) fn credential_operation(api: &Api, operation: &Operation) -> Option<String> {
    let actions = actions(operation);
    let only_ends_or_tests = actions.iter().any(|action| action.verb == Verb::Other);
    if matches!(operation.method.as_str(), "DELETE" | "HEAD" | "OPTIONS") {
        return None;
    }
    let successes = operation
        .replies
        .iter()
        .filter(|reply| reply.status.starts_with('2'));
    let reply = Contents::of(
        api,
        successes
            .filter_map(|reply| reply.contents.first())
            .map(|content| &content.schema),
    );
    let by_name = actions
        .iter()
        .filter(|_| !only_ends_or_tests)
        .find_map(|action| judge_action(action, &reply));
    let reason = by_name
        .or_else(|| takes_a_grant(api, operation).then_some("exchanges a grant for a token"));
    match (reason, reply.secret) {
        (Some(reason), _) => Some(format!("it {reason}")),
        (None, Some(secret)) if reply.values <= SMALL_REPLY && !reply.has_list => {
            Some(format!("it exists to return a credential, `{secret}`"))
        }
        _ => None,
    }
}

fn judge_action(action: &Action, reply: &Contents) -> Option<&'static str> {
    let returns_secret = reply.secret.is_some();
    match (action.verb, action.object) {
        (Verb::SignIn, _) => Some("signs in"),
        (Verb::Other, _) | (_, Object::Other) => None,
        (Verb::Rotate | Verb::Issue | Verb::Change, Object::Password) => {
            Some("sets or resets a password")
        }
        (Verb::Rotate, _) => Some("rotates or resets a credential"),
        (Verb::Issue, Object::Credential) => Some("issues a credential"),
        (Verb::Issue, _) if returns_secret => Some("issues a credential"),
        (Verb::Read | Verb::Change, _) if returns_secret => Some("reveals a credential"),
        // Only a declared reply can show that it holds facts about credentials and nothing more.
        (Verb::Read, Object::Credential | Object::Password) if reply.values <= 1 => {
            Some("may reveal a credential")
        }
        (Verb::Issue | Verb::Read | Verb::Change, _) => None,
    }
}

/// Whether this is an OAuth token endpoint, whatever it is called.
fn takes_a_grant(api: &Api, operation: &Operation) -> bool {
    let mut found = operation
        .parameters
        .iter()
        .any(|parameter| parameter.name == "grant_type");
    if let Some(content) = operation
        .body
        .as_ref()
        .and_then(|body| body.contents.first())
    {
        visit(api, &content.schema, &mut |node| {
            found |= node.properties.contains_key("grant_type")
        });
    }
    found
}

/// What the upper levels of a reply hold.
#[derive(Default)]
struct Contents<'a> {
    /// The name of the first secret.
    secret: Option<&'a str>,
    /// How many properties hold no further ones.
    values: usize,
    has_list: bool,
    properties: usize,
}

impl<'a> Contents<'a> {
    fn of(api: &'a Api, schemas: impl Iterator<Item = &'a Schema>) -> Self {
        let mut contents = Self::default();
        for schema in schemas.take(2) {
            contents.add(api, "", schema, 0);
        }
        contents
    }

    /// Returns whether the schema has properties.
    fn add(&mut self, api: &'a Api, mut parent: &'a str, schema: &'a Schema, depth: usize) -> bool {
        let mut is_object = false;
        visit(api, schema, &mut |node| {
            parent = node.reference.as_deref().unwrap_or(parent);
            self.has_list |= depth == 0 && node.kind == Some(Type::Array);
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
                }
                let is_value = !self.add(api, name, property, depth + 1);
                self.values += usize::from(is_value);
            }
        });
        is_object
    }
}
