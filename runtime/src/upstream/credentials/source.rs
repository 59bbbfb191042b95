//! Where a token comes from. Each way of signing in is one [`TokenSource`].

use std::sync::Arc;

use openapi2mcp_contract::{Credential, CredentialKind, Text, sensitive};
use secrecy::SecretString;

use super::attach::basic;
use super::oauth::{Grant, OAuthClient};
use super::variables::{Reader, Variable};
use crate::caller::Caller;
use crate::filter::Secrets;

pub(super) enum TokenSource {
    Unset,
    /// What goes on the wire, after any leading word.
    Given(Variable),
    Basic {
        user: Variable,
        password: Option<Variable>,
    },
    /// Each HTTP caller gives their own, in this header.
    Caller(Text),
    /// A shell's command line.
    Command(String),
    /// The API's own login, whose variables are set.
    Login,
    OAuth(Arc<OAuthClient>, Grant),
}

impl TokenSource {
    /// Reads one credential's variables. Where they allow several ways, the first here wins.
    pub fn read(
        credential: &Credential,
        client: Option<Arc<OAuthClient>>,
        may_log_in: bool,
        reader: &mut Reader<'_>,
    ) -> Result<Self, String> {
        if let Some(header) = &credential.caller_header {
            return Ok(Self::Caller(header.clone()));
        }
        if credential.kind == CredentialKind::Basic {
            return read_basic(credential, reader);
        }
        let grant = match &client {
            Some(client) => client.read_grant(reader)?,
            None => None,
        };
        let token = reader.secret(credential, "")?;
        let command = reader.command(credential);
        if token.is_some() && command.is_some() {
            let name = &credential.variable;
            return Err(format!("both {name} and {name}_COMMAND are set; unset one"));
        }
        Ok(match (client, grant, token, command) {
            _ if may_log_in => Self::Login,
            (Some(client), Some(grant), ..) => Self::OAuth(client, grant),
            (.., Some(token), _) => Self::Given(token),
            (.., Some(command)) => Self::Command(command),
            (Some(client), ..) => Self::OAuth(client, Grant::Person),
            (None, ..) => Self::Unset,
        })
    }

    pub fn is_set(&self, caller: &Caller) -> bool {
        match self {
            Self::Unset => false,
            Self::Caller(header) => caller.credentials.contains_key(&**header),
            Self::OAuth(_, Grant::Exchange) => caller.token.is_some(),
            Self::OAuth(client, Grant::Person) => client.has_stored_login(),
            _ => true,
        }
    }

    /// The token, if there is one that takes no request to get.
    pub fn at_hand(&self, caller: &Caller, secrets: &Secrets) -> Option<SecretString> {
        match self {
            Self::Given(token) => Some(token.current()),
            Self::Basic { user, password } => {
                let encoded = encode_basic(user, password.as_ref());
                secrets.add_obtained(&encoded);
                Some(encoded)
            }
            Self::Caller(header) => caller.credentials.get(&**header).cloned(),
            Self::Unset | Self::Command(_) | Self::Login | Self::OAuth(..) => None,
        }
    }
}

fn read_basic(credential: &Credential, reader: &mut Reader<'_>) -> Result<TokenSource, String> {
    let user = reader.part(credential, "_USERNAME")?;
    let mut password = reader.part(credential, "_PASSWORD")?;
    let Some(mut user) = user else {
        return Ok(TokenSource::Unset);
    };
    let name = user.text();
    let word = password.as_ref().map(Variable::text).unwrap_or_default();
    // Some APIs take their key as the user, with no password or a fixed one.
    let is_placeholder = word.len() < 4;
    let is_key = !name.contains('@') && (name.len() >= 20 || sensitive::names_a_secret(&word));
    if is_placeholder || is_key {
        reader.conceal(&mut user);
    }
    if !is_placeholder && let Some(password) = &mut password {
        reader.conceal(password);
    }
    reader.conceal_value(basic(&name, &word));
    Ok(TokenSource::Basic { user, password })
}

fn encode_basic(user: &Variable, password: Option<&Variable>) -> SecretString {
    basic(
        &user.text(),
        &password.map(Variable::text).unwrap_or_default(),
    )
}
