//! What the model must not give in a request: the caller's credentials, and other secrets.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::sensitive::Class;
use openapi2mcp_contract::{Input, Place, Schema};

use super::body;
use super::credential_use::{
    credential_operation, is_credential_in_path, is_credential_parameter, is_paging_token,
    judge_property,
};
use super::schemes::Schemes;
use crate::curation::Curation;
use crate::spec::model::{Api, Location, Operation};

/// How far below a body a required secret is looked for.
const REACH: usize = 4;

/// Answers questions about one API's requests. No answer depends on which were asked before.
pub(crate) struct RequestJudge<'a> {
    api: &'a Api,
    pub schemes: Schemes<'a>,
    /// The curation's `fields.allow`, which clears a false alarm in a request too.
    allowed: &'a [String],
    /// The ids or routes of the curation's logins.
    logins: Vec<&'a str>,
    /// The members that at least half of the API's request bodies have. Few APIs need them.
    common_members: OnceCell<HashSet<&'a str>>,
}

impl<'a> RequestJudge<'a> {
    pub fn new(api: &'a Api, curation: &'a Curation) -> Self {
        Self {
            api,
            schemes: Schemes::new(api, &curation.credentials),
            allowed: &curation.fields.allow,
            logins: (curation.credentials.values())
                .filter_map(|rule| rule.login.as_ref())
                .filter_map(|login| login.operation.as_deref().or(login.request.as_deref()))
                .collect(),
            common_members: OnceCell::new(),
        }
    }

    /// Why an operation handles credentials, if it does. `media_type` picks one of its bodies.
    pub fn handles_credentials(
        &self,
        operation: &Operation,
        media_type: Option<&str>,
    ) -> Option<String> {
        if let Some(reason) = credential_operation(self.api, operation) {
            return Some(reason);
        }
        let is_login = self.logins.iter().any(|named| {
            operation.id.as_deref() == Some(named) || operation.route().eq_ignore_ascii_case(named)
        });
        if is_login {
            return Some("the server signs in with it".to_owned());
        }
        let path = self.secret_in_body(operation, media_type)?;
        Some(format!("its body requires the secret `{path}`"))
    }

    /// Whether a parameter is the caller's own credential.
    pub fn is_credential_parameter(
        &self,
        operation: &Operation,
        input: &Input,
        schema: &Schema,
        location: Location,
    ) -> bool {
        if self.schemes.any_fills(operation, input) {
            return true;
        }
        if self.is_allowed(&input.wire) {
            return false;
        }
        if is_paging_token(self.api, operation, input, schema) {
            return false;
        }
        let is_by_place = match input.place {
            Place::Path => is_credential_in_path(&input.wire, &operation.path),
            Place::Query => input.required && input.wire.eq_ignore_ascii_case("password"),
            _ => false,
        };
        is_by_place || is_credential_parameter(&input.wire, self.described(schema), Some(location))
    }

    /// Whether a member of the body is the caller's own credential.
    pub fn is_credential_member(&self, operation: &Operation, name: &str, schema: &Schema) -> bool {
        if self.is_allowed(name) || !is_credential_parameter(name, self.described(schema), None) {
            return false;
        }
        // With no scheme, a token in a few bodies is what those operations act on.
        self.schemes.secures(operation)
            || self
                .common_members
                .get_or_init(|| common_members(self.api))
                .contains(name)
    }

    /// Why the model must not give this property, if it is a secret.
    pub fn secret(&self, parent: &str, name: &str, schema: &Schema) -> Option<&'static str> {
        let finding = judge_property(self.api, parent, name, schema)?;
        if finding.class != Class::Secret
            || self.allowed.iter().any(|rule| covers(rule, parent, name))
        {
            return None;
        }
        Some(finding.reason)
    }

    /// Only the exact name clears a credential, so that a glob cannot hand one to the model.
    fn is_allowed(&self, name: &str) -> bool {
        self.allowed.iter().any(|rule| rule == name)
    }

    fn described<'s>(&'s self, schema: &'s Schema) -> &'s Schema {
        if schema.description.is_some() {
            schema
        } else {
            self.api.resolve(schema).0
        }
    }

    /// The path of a secret that the body cannot do without, and that the server does not supply.
    fn secret_in_body(&self, operation: &Operation, media_type: Option<&str>) -> Option<String> {
        let sent = body::choose(self.api, operation, media_type)?;
        let (schema, name) = self.api.resolve(&sent.content.schema);
        let parent = name.unwrap_or_default();
        if !body::has_members(schema) {
            return self.required_secret(parent, schema, 0);
        }
        for (name, property) in self.required_properties(schema) {
            if self.secret(parent, name, property).is_some() {
                if !self.is_credential_member(operation, name, property) {
                    return Some(name.clone());
                }
            } else if let Some(path) = self.required_secret(name, property, 1) {
                return Some(format!("{name}.{path}"));
            }
        }
        None
    }

    /// The path of a secret without which no value is valid.
    fn required_secret(&self, parent: &str, schema: &Schema, depth: usize) -> Option<String> {
        if depth >= REACH {
            return None;
        }
        let (schema, name) = self.api.resolve(schema);
        let parent = name.unwrap_or(parent);
        for (name, property) in self.required_properties(schema) {
            if self.secret(parent, name, property).is_some() {
                return Some(name.clone());
            }
            if let Some(path) = self.required_secret(name, property, depth + 1) {
                return Some(format!("{name}.{path}"));
            }
        }
        if let Some(items) = &schema.items
            && let Some(path) = self.required_secret(parent, items, depth + 1)
        {
            return Some(path);
        }
        // A union needs a secret only if every branch does.
        let mut first = None;
        for branch in &schema.any_of {
            first.get_or_insert(self.required_secret(parent, branch, depth + 1)?);
        }
        first
    }

    fn required_properties<'s>(
        &'s self,
        schema: &'s Schema,
    ) -> impl Iterator<Item = (&'s String, &'s Schema)> {
        let required = schema.required.iter();
        required
            .filter_map(|name| schema.properties.get_key_value(name))
            .filter(|(_, property)| !self.api.is_read_only(property))
    }
}

/// A rule is a bare name or `Schema.property`, and may be a glob.
fn covers(rule: &str, parent: &str, name: &str) -> bool {
    glob_matches(rule, name)
        || (rule.contains('.') && glob_matches(rule, &format!("{parent}.{name}")))
}

fn common_members(api: &Api) -> HashSet<&str> {
    let mut bodies = 0;
    let mut counts = HashMap::<&str, usize>::new();
    for operation in &api.operations {
        let Some(sent) = body::choose(api, operation, None) else {
            continue;
        };
        bodies += 1;
        for member in api.resolve(&sent.content.schema).0.properties.keys() {
            *counts.entry(member).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count * 2 >= bodies);
    counts.into_keys().collect()
}
