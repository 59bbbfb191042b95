//! What an operation is declared to take and to give.

use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::words::packed::{Word, words};
use openapi2mcp_contract::{Schema, Type};

use super::parameter::is_credential_parameter;
use super::property::{judge_property, visit};
use crate::spec::model::{Api, Content, Location, Operation};

/// How many properties of one reply or body are read. Schemas may be huge, and form loops.
const MOST_PROPERTIES: usize = 120;

/// How many objects down a secret is still what the reply is about.
const DEEPEST: usize = 2;

/// What the upper levels of a reply or a body hold.
#[derive(Default)]
pub(super) struct Contents<'a> {
    /// The name of the first secret.
    pub secret: Option<&'a str>,
    /// How many properties hold no further ones.
    pub values: usize,
    /// Whether a secret is more than the caller's own credential, which some bodies always carry.
    pub foreign_secret: bool,
    /// Whether there is a lifetime or a type beside a token, as in the reply of a token endpoint.
    pub has_token_terms: bool,
    /// Whether a member is a key or a part of one, secret or not.
    pub has_key: bool,
    pub has_list: bool,
    pub has_private_key: bool,
    properties: usize,
}

impl<'a> Contents<'a> {
    /// What a success may hold.
    pub fn of_reply(api: &'a Api, operation: &'a Operation) -> Self {
        let successes = operation
            .replies
            .iter()
            .filter(|reply| reply.status.starts_with('2') || reply.status == "default");
        Self::of(api, successes.flat_map(|reply| &reply.contents).next())
    }

    pub fn of_body(api: &'a Api, operation: &'a Operation) -> Self {
        Self::of(api, body_of(operation))
    }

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
                    self.has_private_key |= words(name).any(|word| word == Word::new("private"));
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

/// A parameter, or a member at the top of the body.
pub(super) struct Input<'a> {
    pub name: &'a str,
    pub schema: &'a Schema,
    /// `None` for a member of the body.
    pub location: Option<Location>,
    pub required: bool,
}

pub(super) fn inputs<'a>(api: &'a Api, operation: &'a Operation) -> Vec<Input<'a>> {
    let mut inputs = Vec::new();
    for parameter in &operation.parameters {
        inputs.push(Input {
            name: &parameter.name,
            schema: &parameter.schema,
            location: Some(parameter.location),
            required: parameter.required,
        });
    }
    if let Some(body) = body_of(operation) {
        visit(api, &body.schema, &mut |node| {
            for (name, schema) in &node.properties {
                inputs.push(Input {
                    name,
                    schema,
                    location: None,
                    required: node.required.contains(name),
                });
            }
        });
    }
    inputs
}

fn body_of(operation: &Operation) -> Option<&Content> {
    operation.body.as_ref()?.contents.first()
}
