//! OAuth 2 tokens by client credentials or a refresh token (RFC 6749): fetched once, kept, and
//! renewed before they run out.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::basic;
use crate::Error;
use crate::engine::call::Call;
use crate::upstream::Fault;
use crate::upstream::encode::set_header;
use crate::upstream::encode::style::{Pair, escape, plain};
use openapi2mcp_contract::{Credential, Operation};

const EARLY: Duration = Duration::from_secs(60);

pub(super) struct TokenSource {
    url: String,
    client_id: Option<SecretString>,
    client_secret: Option<SecretString>,
    /// Held while a token is fetched, so that many calls at once fetch one.
    state: Mutex<State>,
}

struct State {
    refresh_token: Option<SecretString>,
    /// Some servers want the client's secret in the form, and say so only by refusing the header.
    secret_in_form: bool,
    /// By scope, with the time at which each is due for renewal.
    tokens: HashMap<String, (SecretString, Option<Instant>)>,
}

/// A token in use.
pub(crate) struct Lease<'a> {
    pub(super) token: SecretString,
    source: &'a TokenSource,
}

impl Lease<'_> {
    /// Forgets a token that the API refused, unless another call has replaced it already.
    pub async fn discard(self) {
        let mut state = self.source.state.lock().await;
        state
            .tokens
            .retain(|_, (token, _)| token.expose_secret() != self.token.expose_secret());
    }
}

impl TokenSource {
    /// `None` if the variables do not ask for tokens to be fetched.
    pub fn read(
        credential: &Credential,
        token_url: Option<&str>,
        refresh_url: Option<&str>,
        read: &dyn Fn(&str) -> Result<Option<SecretString>, String>,
        secrets: &mut Vec<SecretString>,
    ) -> Result<Option<Self>, String> {
        let (client_id, client_secret, refresh_token) = (
            read("_CLIENT_ID")?,
            read("_CLIENT_SECRET")?,
            read("_REFRESH_TOKEN")?,
        );
        secrets.extend(client_secret.iter().chain(&refresh_token).cloned());
        if refresh_token.is_none() && (client_id.is_none() || client_secret.is_none()) {
            return Ok(None);
        }
        let declared = refresh_url
            .filter(|_| refresh_token.is_some())
            .or(token_url)
            .map(str::to_owned);
        let url = read("_TOKEN_URL")?
            .map(|url| url.expose_secret().to_owned())
            .or(declared);
        let url = url.ok_or_else(|| {
            format!(
                "the spec names no token URL; set {}_TOKEN_URL",
                credential.variable
            )
        })?;
        let state = Mutex::new(State {
            refresh_token,
            secret_in_form: false,
            tokens: HashMap::new(),
        });
        Ok(Some(Self {
            url,
            client_id,
            client_secret,
            state,
        }))
    }

    pub async fn token(
        &self,
        call: &Call<'_>,
        operation: &Operation,
        deadline: Instant,
    ) -> Result<Lease<'_>, Error> {
        let failed = |error: Error| {
            error.reworded(|cause| {
                format!("No OAuth token could be fetched, so nothing was sent. {cause}")
            })
        };
        let mut state = timeout_at(deadline, self.state.lock())
            .await
            .map_err(|_| failed(call.explain(&Fault::TimedOut, true)))?;
        // A refresh token brings the scopes that it was granted.
        let scope = operation
            .oauth_scope
            .as_deref()
            .filter(|_| state.refresh_token.is_none())
            .unwrap_or_default();
        let kept = state
            .tokens
            .get(scope)
            .filter(|(_, due)| due.is_none_or(|due| Instant::now() < due));
        let token = match kept {
            Some((token, _)) => token.clone(),
            None => {
                let url = call
                    .engine
                    .base_url(operation)?
                    .join(&self.url)
                    .map_err(|error| failed(error.into()))?;
                self.fetch(call, &mut state, &url, scope, deadline)
                    .await
                    .map_err(failed)?
            }
        };
        Ok(Lease {
            token,
            source: self,
        })
    }

    async fn fetch(
        &self,
        call: &Call<'_>,
        state: &mut State,
        url: &Url,
        scope: &str,
        deadline: Instant,
    ) -> Result<SecretString, Error> {
        let mut may_switch = self.client_secret.is_some();
        let grant = loop {
            let request = self.request(state, url, scope)?;
            let received = call
                .engine
                .transport
                .attempt(request, deadline)
                .await
                .map_err(|fault| call.explain(&fault, true))?;
            let grant: Value = serde_json::from_slice(&received.bytes)
                .unwrap_or_else(|_| url::form_urlencoded::parse(&received.bytes).collect());
            // Only a standard code is shown: the rest of this reply may hold a secret.
            let code = grant["error"].as_str().filter(|code| {
                code.len() < 40 && code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
            });
            match received.status.as_u16() {
                200..=299 => break grant,
                400 | 401
                    if may_switch
                        && matches!(code, None | Some("invalid_client" | "invalid_request")) =>
                {
                    (state.secret_in_form, may_switch) = (!state.secret_in_form, false);
                }
                _ => {
                    return Err(Error::new(format!(
                        "The token endpoint answered {} ({}).",
                        received.status,
                        code.unwrap_or("no code")
                    )));
                }
            }
        };
        let secret = |key: &str| {
            let secret = grant[key]
                .as_str()
                .filter(|text| !text.is_empty())
                .map(SecretString::from);
            secret.inspect(|secret| call.engine.credentials.remember(secret))
        };
        let token = secret("access_token")
            .ok_or_else(|| Error::new("The token endpoint's reply has no access token."))?;
        if let (Some(rotated), Some(old)) = (secret("refresh_token"), &mut state.refresh_token) {
            *old = rotated;
        }
        let lifetime = plain(&grant["expires_in"])
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let due = lifetime
            .and_then(|lifetime| Instant::now().checked_add(lifetime - EARLY.min(lifetime / 2)));
        state.tokens.insert(scope.to_owned(), (token.clone(), due));
        Ok(token)
    }

    fn request(&self, state: &State, url: &Url, scope: &str) -> Result<reqwest::Request, Error> {
        let mut request = reqwest::Request::new(Method::POST, url.clone());
        let mut form = match &state.refresh_token {
            Some(token) => vec![
                ("grant_type", "refresh_token"),
                ("refresh_token", token.expose_secret()),
            ],
            None => vec![("grant_type", "client_credentials")],
        };
        form.extend((!scope.is_empty()).then_some(("scope", scope)));
        let mut header =
            |name, value: &str| set_header(request.headers_mut(), name, value).map_err(Error::new);
        let [id, secret] = [&self.client_id, &self.client_secret]
            .map(|part| part.as_ref().map(ExposeSecret::expose_secret));
        match id.zip(secret).filter(|_| !state.secret_in_form) {
            Some((id, secret)) => header(
                "authorization",
                &format!(
                    "Basic {}",
                    basic(&escape(id), &escape(secret)).expose_secret()
                ),
            )?,
            None => form.extend(
                Some("client_id")
                    .zip(id)
                    .into_iter()
                    .chain(Some("client_secret").zip(secret)),
            ),
        }
        header("content-type", "application/x-www-form-urlencoded")?;
        header("accept", "application/json")?;
        let pairs: Vec<Pair> = form
            .into_iter()
            .map(|(key, value)| Pair::new(key, value))
            .collect();
        *request.body_mut() = Some(Pair::join(&pairs, "&").into());
        Ok(request)
    }
}
