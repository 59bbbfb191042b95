//! Where a token comes from. Each way of signing in is one [`TokenSource`].

use openapi2mcp_contract::{Credential, CredentialKind, Text, sensitive};
use secrecy::{ExposeSecret, SecretString};

use super::attach::basic;
use super::oauth::{OAuthClient, TokenRequest};
use super::variables::Variables;
use crate::caller::Caller;
use crate::error::Error;
use crate::filter::Secrets;
use crate::state::Store;

pub(super) enum TokenSource {
    Unset,
    /// What goes on the wire, after any leading word.
    Fixed(SecretString),
    /// Each HTTP caller gives their own, in this header.
    Caller(Text),
    OAuth(Box<OAuthClient>),
}

impl TokenSource {
    /// Reads one credential's variables, and adds what is secret in them to `secrets`.
    pub fn read(
        credential: &Credential,
        variables: &Variables,
        secrets: &mut Vec<SecretString>,
    ) -> Result<Self, String> {
        if let Some(header) = &credential.caller_header {
            return Ok(Self::Caller(header.clone()));
        }
        let client = OAuthClient::read(credential, variables, secrets)?;
        let token = match credential.kind {
            CredentialKind::Basic => read_basic(credential, variables, secrets)?,
            _ => variables.get(&credential.variable)?,
        };
        if let Some(token) = &token {
            secrets.push(token.clone());
        }
        Ok(match (client, token) {
            (Some(client), _) => Self::OAuth(Box::new(client)),
            (None, Some(token)) => Self::Fixed(token),
            (None, None) => Self::Unset,
        })
    }

    pub fn is_set(&self, caller: &Caller) -> bool {
        matches!(self, Self::OAuth(_)) || self.at_hand(caller).is_some()
    }

    /// The token, if there is one that takes no request to get.
    pub fn at_hand<'a>(&'a self, caller: &'a Caller) -> Option<&'a SecretString> {
        match self {
            Self::Fixed(token) => Some(token),
            Self::Caller(header) => caller.credentials.get(&**header),
            Self::Unset | Self::OAuth(_) => None,
        }
    }

    /// The token, if this source asks someone for it. It is kept in `store` and joins `secrets`.
    pub async fn obtain(
        &self,
        request: &TokenRequest<'_>,
        store: &Store,
        secrets: &Secrets,
    ) -> Result<Option<SecretString>, Error> {
        match self {
            Self::OAuth(client) => Ok(Some(client.token(request, store, secrets).await?)),
            Self::Unset | Self::Fixed(_) | Self::Caller(_) => Ok(None),
        }
    }
}

fn read_basic(
    credential: &Credential,
    variables: &Variables,
    secrets: &mut Vec<SecretString>,
) -> Result<Option<SecretString>, String> {
    let user = variables.part(credential, "USERNAME")?;
    let password = variables.part(credential, "PASSWORD")?.unwrap_or_default();
    let Some(user) = user else {
        return Ok(None);
    };
    let (name, word) = (user.expose_secret(), password.expose_secret());
    // Some APIs take their key as the user, with no password or a fixed one.
    let is_placeholder = word.len() < 4;
    let is_key = !name.contains('@') && (name.len() >= 20 || sensitive::names_a_secret(word));
    if is_placeholder || is_key {
        secrets.push(user.clone());
    }
    if !is_placeholder {
        secrets.push(password.clone());
    }
    Ok(Some(basic(name, word)))
}
