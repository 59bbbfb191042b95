//! Which credentials a request carries, and what to say when one is missing.

use openapi2mcp_contract::{Applies, Credential, CredentialKind, Operation, Text};

use super::attach::stands_for;
use super::oauth::Grant;
use super::source::TokenSource;
use super::{Credentials, Scheme};
use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;

impl Credentials {
    /// Whether a request of this operation would carry a credential.
    pub fn carries(&self, operation: &Operation, name: &str) -> bool {
        let chosen = self.choose(operation, &Context::default());
        chosen.is_ok_and(|schemes| schemes.iter().any(|own| own.credential.name == name))
    }

    /// The credentials that every request carries, and the first alternative that is configured.
    pub(super) fn choose(
        &self,
        operation: &Operation,
        context: &Context,
    ) -> Result<Vec<&Scheme>, Error> {
        let caller = &context.caller;
        let mut schemes = self.common(operation, caller);
        let mut missing = Vec::new();
        for scheme in &schemes {
            if !scheme.source.is_set(caller) {
                missing.push(self.to_set(&scheme.credential.name));
            }
        }
        let security = &operation.security;
        let is_optional = security.is_empty() || security.iter().any(Vec::is_empty);
        let mut chosen = security
            .iter()
            .find(|names| !names.is_empty() && self.are_set(names, caller));
        if chosen.is_none() && !is_optional && !self.is_replaced(security, &schemes) {
            if context.dry_run {
                chosen = security.first();
            } else {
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

    /// A session brings the other cookies, and the CSRF header, that a spec may ask for with it.
    fn are_set(&self, names: &[Text], caller: &Caller) -> bool {
        let mut unset = Vec::new();
        let mut session = None;
        for name in names {
            let Some(Scheme {
                credential, source, ..
            }) = self.scheme(name)
            else {
                return false;
            };
            if !source.is_set(caller) {
                unset.push(&credential.kind);
            } else if matches!(credential.kind, CredentialKind::Cookies { .. }) {
                session = Some(&credential.kind);
            }
        }
        let mut unset = unset.into_iter();
        unset.all(|kind| session.is_some_and(|session| stands_for(session, kind)))
    }

    fn common(&self, operation: &Operation, caller: &Caller) -> Vec<&Scheme> {
        let schemes = self.schemes.iter();
        let common = schemes.filter(|scheme| match scheme.credential.applies {
            Applies::Always => true,
            Applies::WheneverSet => {
                scheme.source.is_set(caller) && !self.is_parameter_of(operation, scheme)
            }
            Applies::WhereNamed => false,
        });
        common.collect()
    }

    /// Whether the operation has its own place for the same variable.
    fn is_parameter_of(&self, operation: &Operation, scheme: &Scheme) -> bool {
        let mut credentials = self.contracts.credentials.iter();
        credentials.any(|own| own.variable == scheme.credential.variable && operation.takes(own))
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
                .any(|own| stands_for(&own.credential.kind, kind))
        })
    }

    fn unset_among(&self, names: &[Text], caller: &Caller) -> String {
        let unset = names.iter().filter(|name| !self.is_set(name, caller));
        let variables: Vec<String> = unset.map(|name| self.to_set(name)).collect();
        variables.join(" and ")
    }

    /// Says which way is in use, for a credential that is set.
    pub fn way_in_use(&self, credential: &Credential) -> String {
        let stem = &credential.variable;
        let both = |one: &str, other: &str| format!("{stem}_{one} and {stem}_{other} are set");
        let Some(Scheme { source, .. }) = self.scheme(&credential.name) else {
            return format!("{stem} is set");
        };
        match source {
            TokenSource::Login => match &credential.login_variables()[..] {
                [] => "the login needs no variable".to_owned(),
                [only] => format!("{only} is set"),
                several => format!("{} are set", several.join(" and ")),
            },
            TokenSource::Command(_) => format!("{stem}_COMMAND is set"),
            TokenSource::Basic { .. } | TokenSource::OAuth(_, Grant::Password { .. }) => {
                both("USERNAME", "PASSWORD")
            }
            TokenSource::OAuth(_, Grant::Refresh(_)) => format!("{stem}_REFRESH_TOKEN is set"),
            TokenSource::OAuth(client, _) if client.has_stored_login() => {
                format!("a login is stored for {stem}")
            }
            TokenSource::OAuth(..) => both("CLIENT_ID", "CLIENT_SECRET"),
            _ => format!("{stem} is set"),
        }
    }

    /// What a person has to do for a credential, to follow the word "set".
    pub fn to_set(&self, name: &str) -> String {
        let Some(Scheme {
            credential, client, ..
        }) = self.scheme(name)
        else {
            return name.to_owned();
        };
        if credential.exchange {
            return "--oauth-issuer and call over HTTP, so that there is a token to exchange"
                .into();
        }
        match client {
            Some(client) if client.has_browser_flow() && credential.login.is_none() => {
                format!("{}, or run {}", credential.to_set(), client.login_command)
            }
            _ => credential.to_set(),
        }
    }
}

pub(super) fn lacks(variables: &str) -> Error {
    Error::new(format!(
        "The server lacks a credential for this tool: set {variables}."
    ))
}
