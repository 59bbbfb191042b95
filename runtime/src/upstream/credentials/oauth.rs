//! OAuth 2 tokens by client credentials or a refresh token (RFC 6749): fetched once, kept, and
//! renewed before they run out.

use std::time::{Duration, Instant};

use openapi2mcp_contract::{Credential, CredentialKind, Operation};
use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::timeout_at;
use url::Url;

use super::attach::basic;
use super::variables::Variables;
use crate::error::Error;
use crate::filter::Secrets;
use crate::state::{Store, Token, TokenKey};
use crate::upstream::encode::set_header;
use crate::upstream::encode::style::{Pair, escape};
use crate::upstream::transport::{Fault, Transport};
use crate::value::plain;

const EARLY: Duration = Duration::from_secs(60);

/// What a token is wanted for, and the means to ask for it.
pub(crate) struct TokenRequest<'a> {
    pub operation: &'a Operation,
    pub base_url: &'a Url,
    pub transport: &'a Transport,
    pub deadline: tokio::time::Instant,
}

pub(super) struct OAuthClient {
    /// Its variables' prefix, which no other API of the server shares.
    name: String,
    url: String,
    client_id: Option<SecretString>,
    client_secret: Option<SecretString>,
    /// Held while a token is fetched, so that many calls at once fetch one.
    grant: Mutex<Grant>,
}

struct Grant {
    refresh_token: Option<SecretString>,
    /// Some servers want the client's secret in the form, and say so only by refusing the header.
    secret_in_form: bool,
}

impl OAuthClient {
    /// `None` if the variables do not ask for tokens to be fetched.
    pub fn read(
        credential: &Credential,
        variables: &Variables,
        secrets: &mut Vec<SecretString>,
    ) -> Result<Option<Self>, String> {
        let CredentialKind::OAuth {
            token_url,
            refresh_url,
        } = &credential.kind
        else {
            return Ok(None);
        };
        let client_id = variables.part(credential, "CLIENT_ID")?;
        let client_secret = variables.part(credential, "CLIENT_SECRET")?;
        let refresh_token = variables.part(credential, "REFRESH_TOKEN")?;
        secrets.extend(client_secret.iter().chain(&refresh_token).cloned());
        if refresh_token.is_none() && (client_id.is_none() || client_secret.is_none()) {
            return Ok(None);
        }
        let url = if let Some(url) = variables.part(credential, "TOKEN_URL")? {
            url.expose_secret().to_owned()
        } else if let (Some(url), Some(_)) = (refresh_url, &refresh_token) {
            url.to_string()
        } else if let Some(url) = token_url {
            url.to_string()
        } else {
            let variable = &credential.variable;
            return Err(format!(
                "the spec names no token URL; set {variable}_TOKEN_URL"
            ));
        };
        Ok(Some(Self {
            name: format!("{} {}", credential.variable, credential.name),
            url,
            client_id,
            client_secret,
            grant: Mutex::new(Grant {
                refresh_token,
                secret_in_form: false,
            }),
        }))
    }

    pub async fn token(
        &self,
        request: &TokenRequest<'_>,
        store: &Store,
        secrets: &Secrets,
    ) -> Result<SecretString, Error> {
        let token = self.kept_or_fetched(request, store, secrets).await;
        token.map_err(|error| {
            error.reworded(|cause| {
                format!("No OAuth token could be fetched, so nothing was sent. {cause}")
            })
        })
    }

    async fn kept_or_fetched(
        &self,
        request: &TokenRequest<'_>,
        store: &Store,
        secrets: &Secrets,
    ) -> Result<SecretString, Error> {
        let Ok(mut grant) = timeout_at(request.deadline, self.grant.lock()).await else {
            return Err(request.transport.explain(&Fault::TimedOut));
        };
        let scope = match (&grant.refresh_token, &request.operation.oauth_scope) {
            (None, Some(scope)) => scope.to_string(),
            // A refresh token brings the scopes that it was granted.
            _ => String::new(),
        };
        let key = TokenKey {
            credential: self.name.clone(),
            scope,
        };
        if let Some(token) = store.token(&key, Instant::now()) {
            return Ok(token);
        }
        let reply = self.fetch(request, &mut grant, &key.scope).await?;
        let Some(value) = secret_in(&reply, "access_token") else {
            return Err(Error::new(
                "The token endpoint's reply has no access token.",
            ));
        };
        secrets.add_obtained(&value);
        if let Some(rotated) = secret_in(&reply, "refresh_token") {
            secrets.add_obtained(&rotated);
            if grant.refresh_token.is_some() {
                grant.refresh_token = Some(rotated);
            }
        }
        let token = Token {
            value: value.clone(),
            renew_at: renewal_time(&reply),
        };
        store.keep_token(key, token);
        Ok(value)
    }

    /// The token endpoint's reply, if it is a success.
    async fn fetch(
        &self,
        request: &TokenRequest<'_>,
        grant: &mut Grant,
        scope: &str,
    ) -> Result<Value, Error> {
        let url = request.base_url.join(&self.url)?;
        let transport = request.transport;
        let mut may_switch = self.client_secret.is_some();
        loop {
            let outgoing = self.request(grant, &url, scope)?;
            let received = transport.attempt(outgoing, request.deadline).await;
            let received = received.map_err(|fault| transport.explain(&fault))?;
            let reply: Value = serde_json::from_slice(&received.bytes)
                .unwrap_or_else(|_| url::form_urlencoded::parse(&received.bytes).collect());
            if received.status.is_success() {
                return Ok(reply);
            }
            let code = error_code(&reply);
            let refuses_client = matches!(received.status.as_u16(), 400 | 401)
                && matches!(code, None | Some("invalid_client" | "invalid_request"));
            if !(refuses_client && may_switch) {
                return Err(Error::new(format!(
                    "The token endpoint answered {} ({}).",
                    received.status,
                    code.unwrap_or("no code")
                )));
            }
            grant.secret_in_form = !grant.secret_in_form;
            may_switch = false;
        }
    }

    fn request(&self, grant: &Grant, url: &Url, scope: &str) -> Result<reqwest::Request, Error> {
        let mut request = reqwest::Request::new(Method::POST, url.clone());
        let headers = request.headers_mut();
        let mut form = match &grant.refresh_token {
            Some(token) => vec![
                Pair::new("grant_type", "refresh_token"),
                Pair::new("refresh_token", token.expose_secret()),
            ],
            None => vec![Pair::new("grant_type", "client_credentials")],
        };
        if !scope.is_empty() {
            form.push(Pair::new("scope", scope));
        }
        if let (Some(id), Some(secret)) = (&self.client_id, &self.client_secret)
            && !grant.secret_in_form
        {
            let encoded = basic(&escape(id.expose_secret()), &escape(secret.expose_secret()));
            let value = format!("Basic {}", encoded.expose_secret());
            set_header(headers, "authorization", &value).map_err(Error::new)?;
        } else {
            if let Some(id) = &self.client_id {
                form.push(Pair::new("client_id", id.expose_secret()));
            }
            if let Some(secret) = &self.client_secret {
                form.push(Pair::new("client_secret", secret.expose_secret()));
            }
        }
        headers.insert("content-type", "application/x-www-form-urlencoded".parse()?);
        headers.insert("accept", "application/json".parse()?);
        *request.body_mut() = Some(Pair::join(&form, "&").into());
        Ok(request)
    }
}

fn secret_in(reply: &Value, key: &str) -> Option<SecretString> {
    match reply[key].as_str()? {
        "" => None,
        text => Some(text.into()),
    }
}

/// Only a standard code is shown: the rest of a failed reply may hold a secret.
fn error_code(reply: &Value) -> Option<&str> {
    let code = reply["error"].as_str()?;
    if code.len() >= 40 || !code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_') {
        return None;
    }
    Some(code)
}

fn renewal_time(reply: &Value) -> Option<Instant> {
    let seconds = plain(&reply["expires_in"]).parse().ok()?;
    let lifetime = Duration::try_from_secs_f64(seconds).ok()?;
    Instant::now().checked_add(lifetime - EARLY.min(lifetime / 2))
}
