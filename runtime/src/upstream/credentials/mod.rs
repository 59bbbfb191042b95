//! The secrets that a server holds, and how each is put on a request.

mod oauth;
mod variables;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::COOKIE;
use secrecy::{ExposeSecret, SecretString};
use tokio::time::Instant;

pub(crate) use variables::{Variables, placeholder};

use crate::Error;
use crate::context::{Context, lock};
use crate::engine::call::Call;
use crate::filter::Known;
use crate::upstream::encode::style::Pair;
use crate::upstream::encode::{Request, override_query, set_header};
use oauth::{Lease, TokenSource};
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::sensitive;
use openapi2mcp_contract::{Applies, Contracts, Credential, CredentialKind, Operation, Place};

/// Fetched tokens that are still searched for after they were replaced.
const REMEMBERED_TOKENS: usize = 32;

pub(crate) struct Credentials {
    entries: Vec<(Credential, Held)>,
    /// The variables that pin arguments and headers.
    variables: BTreeMap<String, SecretString>,
    configured: Vec<SecretString>,
    fetched: Mutex<VecDeque<SecretString>>,
    known: Mutex<Arc<Known>>,
}

enum Held {
    Unset,
    /// What goes on the wire, after any leading word.
    Ready(SecretString),
    Fetched(Box<TokenSource>),
}

impl Credentials {
    pub fn read(contracts: &Contracts, variables: &Variables) -> Result<Self, String> {
        let mut configured = Vec::new();
        let mut entries = Vec::new();
        for credential in &contracts.credentials {
            entries.push((
                credential.clone(),
                hold(credential, variables, &mut configured)?,
            ));
        }
        let mut pinned = BTreeMap::new();
        for (target, name) in contracts.variables() {
            if let Some(value) = variables.get(name)? {
                let is_secret = [target, name].into_iter().any(sensitive::names_a_secret);
                configured.extend(is_secret.then(|| value.clone()));
                pinned.insert(name.to_owned(), value);
            }
        }
        let known = Mutex::new(index(configured.iter()));
        Ok(Self {
            entries,
            variables: pinned,
            configured,
            fetched: Mutex::default(),
            known,
        })
    }

    /// The secrets that the server was started with.
    pub fn configured(&self) -> &[SecretString] {
        &self.configured
    }

    /// Every secret that the server holds now, for the filter.
    pub fn known(&self) -> Arc<Known> {
        Arc::clone(&lock(&self.known))
    }

    fn remember(&self, token: &SecretString) {
        let mut fetched = lock(&self.fetched);
        fetched.push_front(token.clone());
        fetched.truncate(REMEMBERED_TOKENS);
        *lock(&self.known) = index(self.configured.iter().chain(&*fetched));
    }

    pub fn variable(&self, name: &str) -> Result<&str, Error> {
        let value = self.variables.get(name).map(ExposeSecret::expose_secret);
        value.ok_or_else(|| {
            Error::new(format!(
                "The server lacks a value for this tool: set {name}."
            ))
        })
    }

    /// Whether a credential has a value, for this call's caller.
    pub fn is_set(&self, name: &str, context: &Context) -> bool {
        self.entry(name)
            .is_some_and(|(credential, held)| match &credential.caller_header {
                Some(header) => context.caller.credentials.contains_key(&**header),
                None => !matches!(held, Held::Unset),
            })
    }

    /// The value of a credential that the spec declares as a parameter.
    pub fn parameter(
        &self,
        name: &str,
        context: &Context,
        is_required: bool,
    ) -> Result<Option<String>, Error> {
        let value = self
            .entry(name)
            .and_then(|(credential, held)| ready(credential, held, context));
        match value {
            None if is_required && context.dry_run => Ok(Some(MARK.to_owned())),
            None if is_required => Err(Error::new(format!(
                "The server lacks a credential for this tool: set {}.",
                self.to_set(name)
            ))),
            value => Ok(value.map(|value| value.expose_secret().to_owned())),
        }
    }

    /// Puts the operation's credentials on a request. Gives the token that it fetched, if any.
    pub async fn authorize(
        &self,
        call: &Call<'_>,
        operation: &Operation,
        request: &mut Request<'_>,
        deadline: Instant,
    ) -> Result<Option<Lease<'_>>, Error> {
        let mut lease = None;
        for (credential, held) in self.choose(call, operation)? {
            let secret = match (ready(credential, held, call.context), held) {
                _ if call.context.dry_run => MARK.into(),
                (Some(secret), _) => secret.clone(),
                (None, Held::Fetched(source)) => lease
                    .insert(source.token(call, operation, deadline).await?)
                    .token
                    .clone(),
                (None, _) => continue,
            };
            attach(&credential.kind, secret.expose_secret(), request).map_err(|problem| {
                Error::new(format!(
                    "The credential in {} {problem}.",
                    credential.to_set()
                ))
            })?;
        }
        Ok(lease)
    }

    /// The first alternative that is configured, and the credentials that every request carries.
    fn choose(
        &self,
        call: &Call<'_>,
        operation: &Operation,
    ) -> Result<Vec<&(Credential, Held)>, Error> {
        let is_set = |name: &str| self.is_set(name, call.context);
        let offered = || operation.security.iter().filter(|names| !names.is_empty());
        let is_optional = offered().count() < operation.security.len().max(1);
        let chosen = offered().find(|names| names.iter().all(|name| is_set(name)));
        let chosen = chosen.or_else(|| {
            offered()
                .next()
                .filter(|_| call.context.dry_run && !is_optional)
        });
        let common = self
            .entries
            .iter()
            .filter(|(credential, _)| match credential.applies {
                Applies::Always => true,
                Applies::WheneverSet => is_set(&credential.name),
                Applies::WhereNamed => false,
            });
        let mut missing: Vec<String> = common
            .clone()
            .filter(|(own, _)| !is_set(&own.name))
            .map(|(own, _)| own.to_set())
            .collect();
        // A credential that the curation adds may be just what the spec's scheme stands for.
        let is_replaced = common.clone().any(|(own, _)| {
            offered()
                .flatten()
                .filter_map(|name| self.entry(name))
                .any(|(other, _)| slot(&other.kind).eq_ignore_ascii_case(slot(&own.kind)))
        });
        if chosen.is_none() && !is_optional && !is_replaced {
            let unset = |names: &Vec<_>| {
                let unset = names
                    .iter()
                    .map(|name: &openapi2mcp_contract::Text| &**name)
                    .filter(|name| !is_set(name));
                unset
                    .map(|name| self.to_set(name))
                    .collect::<Vec<_>>()
                    .join(" and ")
            };
            missing.push(offered().map(unset).collect::<Vec<_>>().join(", or "));
        }
        if !missing.is_empty() && !call.engine.settings.anonymous && !call.context.dry_run {
            return Err(Error::new(format!(
                "The server lacks a credential for this tool: set {}.",
                missing.join(" and ")
            )));
        }
        Ok(common
            .chain(
                chosen
                    .into_iter()
                    .flatten()
                    .filter_map(|name| self.entry(name)),
            )
            .collect())
    }

    fn entry(&self, name: &str) -> Option<&(Credential, Held)> {
        self.entries
            .iter()
            .find(|(credential, _)| credential.name == name)
    }

    fn to_set(&self, name: &str) -> String {
        self.entry(name)
            .map_or_else(|| name.to_owned(), |(credential, _)| credential.to_set())
    }
}

fn index<'s>(secrets: impl Iterator<Item = &'s SecretString>) -> Arc<Known> {
    let mut known = Known::default();
    secrets.for_each(|secret| known.add_credential(secret.expose_secret()));
    Arc::new(known)
}

/// Reads one credential's variables, and adds what is secret in them to `secrets`.
fn hold(
    credential: &Credential,
    variables: &Variables,
    secrets: &mut Vec<SecretString>,
) -> Result<Held, String> {
    let read = |suffix: &str| variables.get(&format!("{}{suffix}", credential.variable));
    let ready = match &credential.kind {
        _ if credential.caller_header.is_some() => None,
        CredentialKind::Basic => {
            read("_USERNAME")?
                .zip(Some(read("_PASSWORD")?))
                .map(|(user, password)| {
                    let (name, word) = (
                        user.expose_secret(),
                        password.as_ref().map_or("", ExposeSecret::expose_secret),
                    );
                    let encoded = basic(name, word);
                    // Some APIs take their key as the user, with no password or a fixed one.
                    let is_placeholder = word.len() < 4;
                    let is_key = !name.contains('@')
                        && (name.len() >= 20 || sensitive::names_a_secret(word));
                    secrets.extend((is_placeholder || is_key).then(|| user.clone()));
                    secrets.extend(password.clone().filter(|_| !is_placeholder));
                    encoded
                })
        }
        CredentialKind::OAuth {
            token_url,
            refresh_url,
        } => {
            if let Some(source) = TokenSource::read(
                credential,
                token_url.as_deref(),
                refresh_url.as_deref(),
                &read,
                secrets,
            )? {
                secrets.extend(read("")?);
                return Ok(Held::Fetched(Box::new(source)));
            }
            read("")?
        }
        CredentialKind::Key { .. } | CredentialKind::Parameter => read("")?,
    };
    secrets.extend(ready.clone());
    Ok(ready.map_or(Held::Unset, Held::Ready))
}

fn basic(user: &str, password: &str) -> SecretString {
    BASE64_STANDARD.encode(format!("{user}:{password}")).into()
}

fn ready<'a>(
    credential: &Credential,
    held: &'a Held,
    context: &'a Context,
) -> Option<&'a SecretString> {
    match (&credential.caller_header, held) {
        (Some(header), _) => context.caller.credentials.get(&**header),
        (None, Held::Ready(secret)) => Some(secret),
        (None, Held::Unset | Held::Fetched(_)) => None,
    }
}

fn slot(kind: &CredentialKind) -> &str {
    kind.placement().map_or("", |(_, name, _)| name)
}

fn attach(
    kind: &CredentialKind,
    secret: &str,
    request: &mut Request<'_>,
) -> Result<(), &'static str> {
    let Some((place, name, prefix)) = kind.placement() else {
        return Ok(());
    };
    // People often paste the leading word along with the token.
    let has_prefix = secret
        .get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let value = if has_prefix {
        secret.to_owned()
    } else {
        format!("{prefix}{secret}")
    };
    match place {
        Place::Header => set_header(&mut request.headers, name, &value),
        Place::Cookie if value.contains(';') => Err("must not hold a semicolon"),
        Place::Cookie => {
            let others = request
                .headers
                .get(COOKIE)
                .map(|others| format!("; {}", String::from_utf8_lossy(others.as_bytes())));
            set_header(
                &mut request.headers,
                "cookie",
                &format!("{name}={value}{}", others.unwrap_or_default()),
            )
        }
        _ => {
            override_query(&mut request.url, &[Pair::new(name, &value)]);
            Ok(())
        }
    }
}
