//! An API's credentials: which of them a request needs, and how each is put on it.

mod attach;
mod oauth;
mod source;
mod variables;

use std::collections::BTreeMap;
use std::sync::Arc;

use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::{Applies, Contracts, Credential, Operation, Text, sensitive};
use secrecy::{ExposeSecret, SecretString};

pub(crate) use oauth::TokenRequest;
pub(crate) use variables::{Variables, placeholder};

use super::encode::Request;
use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;
use crate::filter::Secrets;
use crate::settings::Settings;
use crate::state::Store;
use attach::{attach, same_slot};
use source::TokenSource;

pub(crate) struct Credentials {
    schemes: Vec<Scheme>,
    /// The variables that pin arguments and headers.
    variables: BTreeMap<String, SecretString>,
    /// A request goes out even if a credential is missing.
    anonymous: bool,
    secrets: Arc<Secrets>,
    store: Arc<Store>,
}

struct Scheme {
    credential: Credential,
    source: TokenSource,
}

impl Credentials {
    pub fn read(
        contracts: &Contracts,
        variables: &Variables,
        settings: &Settings,
        secrets: &Arc<Secrets>,
        store: &Arc<Store>,
    ) -> Result<Self, String> {
        let mut configured = Vec::new();
        let mut schemes = Vec::new();
        for credential in &contracts.credentials {
            schemes.push(Scheme {
                credential: credential.clone(),
                source: TokenSource::read(
                    &variables.locate(credential),
                    variables,
                    &mut configured,
                )?,
            });
        }
        let mut pinned = BTreeMap::new();
        for (target, name) in contracts.variables() {
            let Some(value) = variables.get(name)? else {
                continue;
            };
            if sensitive::names_a_secret(target) || sensitive::names_a_secret(name) {
                configured.push(value.clone());
            }
            pinned.insert(name.to_owned(), value);
        }
        secrets.add_configured(configured);
        Ok(Self {
            schemes,
            variables: pinned,
            anonymous: settings.anonymous,
            secrets: Arc::clone(secrets),
            store: Arc::clone(store),
        })
    }

    pub fn variable(&self, name: &str) -> Result<&str, Error> {
        match self.variables.get(name) {
            Some(value) => Ok(value.expose_secret()),
            None => Err(Error::new(format!(
                "The server lacks a value for this tool: set {name}."
            ))),
        }
    }

    /// Whether a credential has a value for this caller.
    pub fn is_set(&self, name: &str, caller: &Caller) -> bool {
        self.scheme(name)
            .is_some_and(|scheme| scheme.source.is_set(caller))
    }

    /// The value of a credential that the spec declares as a parameter.
    pub(super) fn parameter(
        &self,
        name: &str,
        context: &Context,
        is_required: bool,
    ) -> Result<Option<String>, Error> {
        if let Some(scheme) = self.scheme(name)
            && let Some(value) = scheme.source.at_hand(&context.caller)
        {
            return Ok(Some(value.expose_secret().to_owned()));
        }
        if !is_required || self.anonymous {
            return Ok(None);
        }
        if context.dry_run {
            return Ok(Some(MARK.to_owned()));
        }
        Err(lacks(&self.to_set(name)))
    }

    /// Puts the operation's credentials on a request. Gives the token that it obtained, if any.
    pub(super) async fn authorize(
        &self,
        request: &mut Request<'_>,
        token_request: &TokenRequest<'_>,
        context: &Context,
    ) -> Result<Option<SecretString>, Error> {
        let mut obtained = None;
        for Scheme { credential, source } in self.choose(token_request.operation, context)? {
            let secret = if context.dry_run {
                MARK.into()
            } else if let Some(secret) = source.at_hand(&context.caller) {
                secret.clone()
            } else if let Some(token) = source
                .obtain(token_request, &self.store, &self.secrets)
                .await?
            {
                obtained = Some(token.clone());
                token
            } else {
                continue;
            };
            attach(&credential.kind, secret.expose_secret(), request).map_err(|problem| {
                let variable = credential.to_set();
                Error::new(format!("The credential in {variable} {problem}."))
            })?;
        }
        Ok(obtained)
    }

    /// Forgets an obtained token that the API refused.
    pub(super) fn discard(&self, token: &SecretString) {
        self.store.forget_token(token);
    }

    /// The credentials that every request carries, and the first alternative that is configured.
    fn choose(&self, operation: &Operation, context: &Context) -> Result<Vec<&Scheme>, Error> {
        let caller = &context.caller;
        let mut schemes = self.common(caller);
        let mut missing = Vec::new();
        for scheme in &schemes {
            if !scheme.source.is_set(caller) {
                missing.push(scheme.credential.to_set());
            }
        }
        let security = &operation.security;
        let is_optional = security.is_empty() || security.iter().any(Vec::is_empty);
        let mut chosen = security
            .iter()
            .find(|names| !names.is_empty() && names.iter().all(|name| self.is_set(name, caller)));
        if chosen.is_none() && !is_optional {
            if context.dry_run {
                chosen = security.first();
            } else if !self.is_replaced(security, &schemes) {
                let alternatives = security.iter().map(|names| self.unset_among(names, caller));
                missing.push(alternatives.collect::<Vec<_>>().join(", or "));
            }
        }
        if !missing.is_empty() && !self.anonymous && !context.dry_run {
            return Err(lacks(&missing.join(" and ")));
        }
        if let Some(names) = chosen {
            schemes.extend(names.iter().filter_map(|name| self.scheme(name)));
        }
        Ok(schemes)
    }

    fn common(&self, caller: &Caller) -> Vec<&Scheme> {
        let schemes = self.schemes.iter();
        let common = schemes.filter(|scheme| match scheme.credential.applies {
            Applies::Always => true,
            Applies::WheneverSet => scheme.source.is_set(caller),
            Applies::WhereNamed => false,
        });
        common.collect()
    }

    /// A credential that the curation adds may be just what the spec's scheme stands for.
    fn is_replaced(&self, security: &[Vec<Text>], common: &[&Scheme]) -> bool {
        let mut declared = security
            .iter()
            .flatten()
            .filter_map(|name| self.scheme(name));
        declared.any(|declared| {
            let kind = &declared.credential.kind;
            common
                .iter()
                .any(|own| same_slot(&own.credential.kind, kind))
        })
    }

    fn unset_among(&self, names: &[Text], caller: &Caller) -> String {
        let unset = names.iter().filter(|name| !self.is_set(name, caller));
        let variables: Vec<String> = unset.map(|name| self.to_set(name)).collect();
        variables.join(" and ")
    }

    fn scheme(&self, name: &str) -> Option<&Scheme> {
        let mut schemes = self.schemes.iter();
        schemes.find(|scheme| scheme.credential.name == name)
    }

    fn to_set(&self, name: &str) -> String {
        match self.scheme(name) {
            Some(scheme) => scheme.credential.to_set(),
            None => name.to_owned(),
        }
    }
}

fn lacks(variables: &str) -> Error {
    Error::new(format!(
        "The server lacks a credential for this tool: set {variables}."
    ))
}
