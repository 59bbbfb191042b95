//! Which credentials a server holds, where each comes from, and which requests carry it.

use std::collections::HashMap;

use openapi2mcp_contract::naming;
use openapi2mcp_contract::{
    Applies, Credential, CredentialKind, Input, Operation, Place, Schema, Source,
};

use super::operation::place;
use super::{Compiler, suggest};
use crate::curation::{CredentialRule, CredentialType, KeyPlace};
use crate::judge::credential_use::{is_credential_in_path, is_credential_parameter};
use crate::spec::model::{self, Location, SchemeKind};

impl Compiler<'_> {
    /// Whether the spec defines this scheme, or at least asks for it.
    pub(super) fn knows_scheme(&self, name: &str) -> bool {
        let mut asked = self
            .api
            .operations
            .iter()
            .flat_map(|operation| operation.security.iter().flatten());
        self.api.schemes.contains_key(name) || asked.any(|requirement| requirement.scheme == name)
    }

    /// Checks the curation's credentials, and adds those that the spec forgot.
    pub(super) fn common_credentials(&mut self) {
        for (name, rule) in &self.curation.credentials {
            let origin = self.origin.child("credentials").child(name);
            let mut refuse = |key: &str, message: &str, help: &str| {
                self.diagnostics.error(&origin.child(key), message, help)
            };
            match rule.kind {
                Some(CredentialType::ApiKey) if rule.name.is_none() => refuse(
                    "type",
                    "an API key needs a `name`",
                    "name its header, query parameter or cookie",
                ),
                Some(CredentialType::ApiKey) => {}
                _ if rule.name.is_some() || rule.place.is_some() => refuse(
                    "name",
                    "`name` and `in` belong to an API key",
                    "add `type: api_key`, or remove them",
                ),
                _ => {}
            }
            if rule.env.is_some() && rule.from_header.is_some() {
                refuse(
                    "from_header",
                    "a credential has one source",
                    "keep either `env` or `from_header`",
                );
            }
            rule.env
                .iter()
                .for_each(|variable| self.check_variable(variable, &origin.child("env")));
            rule.from_header
                .iter()
                .for_each(|header| self.check_header(header, &origin.child("from_header")));
            match (self.knows_scheme(name), rule.kind) {
                (true, _) => {}
                (false, Some(_)) => {
                    if let Some(credential) = self.scheme_credential(name) {
                        credential.applies = Applies::Always;
                    }
                }
                (false, None) => {
                    let help = format!(
                        "{} To add a scheme, give it a `type`.",
                        suggest(name, self.api.schemes.keys().map(String::as_str))
                    );
                    self.diagnostics.error(
                        &origin,
                        format!("the spec has no security scheme `{name}`"),
                        help,
                    );
                }
            }
        }
    }

    /// The credential of a scheme, added on first use. Mutual TLS needs none: `--client-cert` meets it.
    fn scheme_credential(&mut self, name: &str) -> Option<&mut Credential> {
        let position = self
            .contracts
            .credentials
            .iter()
            .position(|credential| credential.name == name);
        if position.is_none() {
            let rule = self.curation.credentials.get(name);
            let variable = rule
                .and_then(|rule| rule.env.clone())
                .unwrap_or_else(|| naming::variable(&self.contracts.name, name));
            let mut credential =
                Credential::new(name.to_owned(), variable, self.scheme_kind(name)?);
            credential.caller_header = rule
                .and_then(|rule| rule.from_header.clone())
                .map(Into::into);
            let declared = self
                .api
                .schemes
                .get(name)
                .filter(|_| rule.is_none())
                .map(|scheme| scheme.origin.clone());
            self.credential_origins
                .push(declared.unwrap_or_else(|| self.origin.child("credentials").child(name)));
            self.contracts.credentials.push(credential);
        }
        let last = self.contracts.credentials.len() - 1;
        self.contracts.credentials.get_mut(position.unwrap_or(last))
    }

    fn scheme_kind(&self, name: &str) -> Option<CredentialKind> {
        let rule = self.curation.credentials.get(name);
        let kind = match (
            rule.and_then(curated_kind),
            self.api.schemes.get(name).map(|scheme| &scheme.kind),
        ) {
            (Some(kind), _) => kind,
            (_, Some(SchemeKind::MutualTls)) => return None,
            (_, Some(SchemeKind::Http(word))) if word.eq_ignore_ascii_case("basic") => {
                CredentialKind::Basic
            }
            (_, Some(SchemeKind::Http(word))) if !word.eq_ignore_ascii_case("bearer") => {
                CredentialKind::key(Place::Header, "Authorization", format!("{word} "))
            }
            (_, Some(SchemeKind::ApiKey { location, name })) => {
                CredentialKind::key(place(*location), name.clone(), "")
            }
            (
                _,
                Some(SchemeKind::OAuth {
                    token_url,
                    refresh_url,
                }),
            ) => CredentialKind::OAuth {
                token_url: token_url.clone().map(Into::into),
                refresh_url: refresh_url.clone().map(Into::into),
            },
            (_, Some(SchemeKind::Http(_)) | None) => CredentialKind::bearer(),
        };
        Some(
            match (rule.and_then(|rule| rule.prefix.as_ref()), kind.placement()) {
                // YAML drops the space after an unquoted word.
                (Some(word), Some((place, name, _))) if word.ends_with(char::is_alphanumeric) => {
                    CredentialKind::key(place, name.to_owned(), format!("{word} "))
                }
                (Some(prefix), Some((place, name, _))) => {
                    CredentialKind::key(place, name.to_owned(), prefix.clone())
                }
                _ => kind,
            },
        )
    }

    pub(super) fn secure(&mut self, source: &model::Operation, operation: &mut Operation) {
        for alternative in &source.security {
            let mut names = Vec::new();
            for requirement in alternative {
                let Some(credential) = self.scheme_credential(&requirement.scheme) else {
                    continue;
                };
                if matches!(credential.kind, CredentialKind::OAuth { .. })
                    && !requirement.scopes.is_empty()
                {
                    operation
                        .oauth_scope
                        .get_or_insert_with(|| requirement.scopes.join(" ").into());
                }
                names.push(credential.name.clone());
            }
            if !operation.security.contains(&names) {
                operation.security.push(names);
            }
        }
    }

    /// The schemes that an operation's requests may carry.
    fn schemes_of<'s>(&'s self, source: &'s model::Operation) -> impl Iterator<Item = &'s str> {
        let common = self
            .contracts
            .credentials
            .iter()
            .filter(|credential| credential.applies == Applies::Always);
        source
            .security
            .iter()
            .flatten()
            .map(|requirement| &*requirement.scheme)
            .chain(common.map(|credential| &*credential.name))
    }

    fn goes_in(&self, scheme: &str, input: &Input) -> bool {
        let is_there = |(place, name, _): (Place, &str, &str)| {
            place == input.place && name.eq_ignore_ascii_case(&input.wire)
        };
        self.scheme_kind(scheme)
            .is_some_and(|kind| kind.placement().is_some_and(is_there))
    }

    /// Whether an input is the caller's own credential.
    pub(super) fn is_credential(
        &self,
        source: &model::Operation,
        input: &Input,
        schema: &Schema,
        location: Option<Location>,
    ) -> bool {
        let is_allowed = self
            .curation
            .fields
            .allow
            .iter()
            .any(|rule| *rule == *input.wire);
        let is_by_place = match input.place {
            Place::Path => is_credential_in_path(&input.wire, &source.path),
            Place::Query => input.required && input.wire.eq_ignore_ascii_case("password"),
            _ => false,
        };
        let is_by_words =
            !is_allowed && is_credential_parameter(&input.wire, self.described(schema), location);
        let mut schemes = self.schemes_of(source);
        if input.place == Place::Member {
            // With no scheme, a token in a few bodies is what those operations act on.
            return is_by_words && (schemes.next().is_some() || self.is_common_member(&input.wire));
        }
        is_by_words
            || is_by_place && !is_allowed
            || schemes.any(|scheme| self.goes_in(scheme, input))
    }

    fn described<'s>(&'s self, schema: &'s Schema) -> &'s Schema {
        if schema.description.is_some() {
            schema
        } else {
            self.schemas.resolve(schema).0
        }
    }

    /// Makes the server supply such an input. `None` where a scheme puts its value there anyway.
    pub(super) fn credential_input(
        &mut self,
        source: &model::Operation,
        mut input: Input,
    ) -> Option<Input> {
        if self
            .schemes_of(source)
            .any(|scheme| self.goes_in(scheme, &input))
        {
            return None;
        }
        let is_covered = self.schemes_of(source).next().is_some() && input.place != Place::Path;
        input.required &= !is_covered;
        input.schema = Schema::default().into();
        let variable = naming::variable(&self.contracts.name, &input.wire);
        // A scheme for the same key, or of the same name, is the same credential declared twice.
        let is_twin = |name: &&String| match self.scheme_kind(name) {
            Some(CredentialKind::Key { prefix, .. })
                if prefix.is_empty() && self.goes_in(name, &input) =>
            {
                true
            }
            Some(CredentialKind::Basic) | None => false,
            Some(_) => naming::variable(&self.contracts.name, name) == variable,
        };
        let name = match self.api.schemes.keys().find(is_twin) {
            Some(scheme) if self.schemes_of(source).any(|own| own == scheme) && is_covered => {
                return Some(super::operation::unsent(input));
            }
            Some(scheme) => self.scheme_credential(scheme)?.name.clone(),
            None => {
                let known = self.contracts.credentials.iter().find(|known| {
                    known.variable == variable && known.kind != CredentialKind::Basic
                });
                known.map(|known| known.name.clone()).unwrap_or_else(|| {
                    let credential = Credential::new(
                        format!("{} parameter", input.wire),
                        variable,
                        CredentialKind::Parameter,
                    );
                    self.credential_origins.push(source.origin.clone());
                    self.contracts.credentials.push(credential.clone());
                    credential.name
                })
            }
        };
        Some(input.source(Source::Credential(name)))
    }

    pub(super) fn finish_credentials(&mut self) {
        self.add_fallback_token();
        self.check_shared_variables();
    }

    /// A spec with no security scheme at all may still need a token.
    fn add_fallback_token(&mut self) {
        let token = naming::variable(&self.contracts.name, "token");
        let has_no_scheme = self.api.schemes.is_empty()
            && self
                .contracts
                .credentials
                .iter()
                .all(|own| own.kind == CredentialKind::Parameter && own.variable != token);
        let sets_header =
            self.curation
                .headers
                .keys()
                .any(|name| name.eq_ignore_ascii_case("authorization"))
                || self.contracts.credentials.iter().any(|own| {
                    own.variable == naming::variable(&self.contracts.name, "authorization")
                })
                || self
                    .contracts
                    .variables()
                    .any(|(_, variable)| variable == token);
        if has_no_scheme && !sets_header {
            self.contracts.credentials.push(
                Credential::new("token", token, CredentialKind::bearer())
                    .applies(Applies::WheneverSet),
            );
        }
    }

    fn check_shared_variables(&mut self) {
        let mut owners = HashMap::<String, &Credential>::new();
        for (credential, origin) in self
            .contracts
            .credentials
            .iter()
            .zip(&self.credential_origins)
        {
            let variables = credential
                .variables()
                .into_iter()
                .flat_map(|name| [name.clone(), name + "_FILE"]);
            let clashes: Vec<_> = variables
                .filter_map(|name| Some((owners.insert(name.clone(), credential)?, name)))
                .collect();
            // Naming one variable twice in the curation is a choice, and so is one scheme under two names.
            let is_chosen = |name: &str| {
                self.curation
                    .credentials
                    .get(name)
                    .is_some_and(|rule| rule.env.is_some())
            };
            let own_prefix = naming::settings_prefix(&self.contracts.name);
            if credential.variable.starts_with(&own_prefix) && !is_chosen(&credential.name) {
                self.diagnostics.error(
                    origin,
                    format!(
                        "the credential `{}` would be read from {}, \
                             among the server's own settings",
                        credential.name, credential.variable
                    ),
                    "give it its own `env` under `credentials` in the curation",
                );
            }
            let is_meant = |other: &Credential| {
                let is_twin = other.kind == credential.kind
                    && is_chosen(&other.name) == is_chosen(&credential.name);
                is_twin || is_client_of(other, credential) || is_client_of(credential, other)
            };
            if let Some((other, variable)) = clashes.first().filter(|(other, _)| !is_meant(other)) {
                let message = format!(
                    "the credentials `{}` and `{}` would share the variable {variable}",
                    other.name, credential.name
                );
                self.diagnostics.error(
                    origin,
                    message,
                    "give one of them its own `env` under `credentials` in the curation",
                );
            }
        }
    }
}

/// A key named after an OAuth scheme's client, such as `oauth2ClientSecret`, is that same value.
fn is_client_of(key: &Credential, oauth: &Credential) -> bool {
    let part = key.variable.strip_prefix(&*oauth.variable);
    matches!(oauth.kind, CredentialKind::OAuth { .. })
        && matches!(part, Some("_CLIENT_ID" | "_CLIENT_SECRET"))
}

fn curated_kind(rule: &CredentialRule) -> Option<CredentialKind> {
    let place = match rule.place {
        None | Some(KeyPlace::Header) => Place::Header,
        Some(KeyPlace::Query) => Place::Query,
        Some(KeyPlace::Cookie) => Place::Cookie,
    };
    Some(match rule.kind? {
        CredentialType::Bearer => CredentialKind::bearer(),
        CredentialType::Basic => CredentialKind::Basic,
        CredentialType::ApiKey => {
            CredentialKind::key(place, rule.name.clone().unwrap_or_default(), "")
        }
    })
}
