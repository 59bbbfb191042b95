//! OAuth 2 (RFC 6749): the grants by which a server gets its tokens.

mod browser;
mod device;
mod endpoints;
mod file;
mod person;
mod request;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures::FutureExt;
use openapi2mcp_contract::{Credential, CredentialKind};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

pub(crate) use person::{Flow, Instruction, LoginRequest};

use super::renewal::{Failure, Reach, Services, SignIn, after_seconds, digest};
use super::variables::{Reader, Variable};
use crate::caller::Caller;
use crate::error::Error;
use crate::state::{Token, TokenKey};
use endpoints::{Endpoints, Purpose};
use file::TokenFile;
use request::{Form, Issued};

/// What a server shows to get a token.
pub(super) enum Grant {
    /// The caller's own verified token (RFC 8693).
    Exchange,
    Refresh(Variable),
    Password {
        user: Variable,
        password: Variable,
    },
    /// The client's credentials, unless a person has run `login`.
    Client,
    /// Only what `login` stored.
    Person,
}

pub(crate) struct OAuthClient {
    pub credential: Arc<Credential>,
    /// In backquotes, for an error.
    pub login_command: String,
    base_url: Option<Url>,
    endpoints: Endpoints,
    client_id: Option<Variable>,
    client_secret: Option<Variable>,
    /// Some issuers want the client's secret in the form, and say so only by refusing the header.
    secret_in_form: AtomicBool,
    /// `None` where the API or the user's folder is not known.
    file: Option<TokenFile>,
    /// The stored access token that this process took last.
    taken: Mutex<Option<SecretString>>,
    services: Services,
}

/// The server that a client is part of.
pub(super) struct Home {
    pub base_url: Option<Url>,
    pub login_command: String,
}

/// The call that wants a token.
pub(super) struct Occasion<'a> {
    pub scope: &'a str,
    pub base_url: &'a Url,
    pub parameters: Vec<(String, String)>,
    pub caller: &'a Caller,
}

impl OAuthClient {
    /// `None` for any other kind of credential.
    pub(super) fn read(
        credential: &Arc<Credential>,
        home: Home,
        services: &Services,
        reader: &mut Reader<'_>,
    ) -> Result<Option<Self>, String> {
        let is_oauth = matches!(credential.kind, CredentialKind::OAuth { .. });
        if !is_oauth || credential.caller_header.is_some() {
            return Ok(None);
        }
        let file = match &home.base_url {
            Some(api) if reader.sees_the_user() => TokenFile::locate(credential, api),
            _ => None,
        };
        Ok(Some(Self {
            credential: Arc::clone(credential),
            login_command: home.login_command,
            endpoints: Endpoints::read(credential, reader)?,
            client_id: reader.part(credential, "_CLIENT_ID")?,
            client_secret: reader.secret(credential, "_CLIENT_SECRET")?,
            secret_in_form: AtomicBool::new(false),
            file,
            base_url: home.base_url,
            taken: Mutex::default(),
            services: services.clone(),
        }))
    }

    /// `None` if the variables do not ask for tokens to be fetched.
    pub(super) fn read_grant(&self, reader: &mut Reader<'_>) -> Result<Option<Grant>, String> {
        let credential = &self.credential;
        let refresh_token = reader.secret(credential, "_REFRESH_TOKEN")?;
        let user = reader.part(credential, "_USERNAME")?;
        let password = reader.secret(credential, "_PASSWORD")?;
        let grant = match (refresh_token, user, password) {
            _ if credential.exchange => Grant::Exchange,
            (Some(token), ..) => Grant::Refresh(token),
            (None, Some(user), Some(password)) => Grant::Password { user, password },
            _ if self.client_id.is_some() && self.client_secret.is_some() => Grant::Client,
            _ => return Ok(None),
        };
        if !self.endpoints.may_have(Purpose::Token) {
            let variable = &credential.variable;
            return Err(format!(
                "the spec names no token URL; set {variable}_TOKEN_URL"
            ));
        }
        Ok(Some(grant))
    }

    /// Those of the client's own variables that are not set.
    pub(super) fn unset(&self) -> Vec<String> {
        let stem = &self.credential.variable;
        let parts = [("ID", &self.client_id), ("SECRET", &self.client_secret)];
        let unset = parts.iter().filter(|(_, value)| value.is_none());
        unset
            .map(|(part, _)| format!("{stem}_CLIENT_{part}"))
            .collect()
    }

    pub fn has_browser_flow(&self) -> bool {
        self.endpoints.may_have(Purpose::Authorization) || self.endpoints.may_have(Purpose::Device)
    }

    /// `None` if there is nothing to show.
    pub(super) fn sign_in(
        self: &Arc<Self>,
        grant: &Grant,
        occasion: Occasion<'_>,
    ) -> Result<Option<SignIn>, Error> {
        if matches!(grant, Grant::Client | Grant::Person)
            && let Some(stored) = self.stored_login().map_err(Error::new)?
        {
            return Ok(Some(self.by_stored_login(&stored, occasion.parameters)));
        }
        let stem = &self.credential.variable;
        Ok(match grant {
            Grant::Person => None,
            Grant::Exchange => self.by_exchange(occasion),
            Grant::Refresh(token) => Some(self.by_refresh_token(token.current(), occasion)),
            Grant::Password { user, password } => {
                let form = Form::grant("password")
                    .with("username", &user.text())
                    .with("password", &password.text());
                let advice = format!("Check {stem}_USERNAME and {stem}_PASSWORD.");
                Some(self.by_form(form, Purpose::Password, advice, occasion))
            }
            Grant::Client => {
                let mut advice = format!("Check {stem}_CLIENT_ID and {stem}_CLIENT_SECRET");
                if self.has_browser_flow() {
                    advice += &format!(", or run {}", self.login_command);
                }
                let form = Form::grant("client_credentials");
                Some(self.by_form(form, Purpose::Token, advice + ".", occasion))
            }
        })
    }

    /// One request, whose refresh token is not needed since the request can be made again.
    fn by_form(
        self: &Arc<Self>,
        form: Form,
        purpose: Purpose,
        advice: String,
        occasion: Occasion<'_>,
    ) -> SignIn {
        let key = self.key(occasion.scope, &form.encode());
        let form = form.with("scope", occasion.scope).and(&occasion.parameters);
        let (client, base_url) = (Arc::clone(self), occasion.base_url.clone());
        let run = async move {
            let issued = client.fetch(purpose, &base_url, &form).await;
            Ok(issued.map_err(|failure| failure.advising(&advice))?.token)
        };
        let (reach, run) = (Reach::Replicas, run.boxed());
        SignIn { key, reach, run }
    }

    /// The caller's token is part of the key, so what it is traded for serves nobody else.
    fn by_exchange(self: &Arc<Self>, occasion: Occasion<'_>) -> Option<SignIn> {
        let subject = occasion.caller.token.clone()?;
        let expiry = occasion.caller.claims.get("exp").unwrap_or(&Value::Null);
        let expiry = after_seconds(SystemTime::UNIX_EPOCH, expiry);
        let form = Form::grant("urn:ietf:params:oauth:grant-type:token-exchange")
            .with("subject_token", subject.expose_secret())
            .with(
                "subject_token_type",
                "urn:ietf:params:oauth:token-type:access_token",
            );
        let advice = "The issuer must let this server's client exchange the caller's token.";
        let SignIn { key, reach, run } =
            self.by_form(form, Purpose::Token, advice.to_owned(), occasion);
        let run = async move {
            let mut token = run.await?;
            if token.value.expose_secret() == subject.expose_secret() {
                return Err(Failure::refusal(
                    "The token endpoint gave the caller's own token back, which is not for the API.",
                ));
            }
            // The store forgets only what expires, and the key is useless from then on.
            token.expires = token.expires.or(expiry);
            Ok(token)
        };
        let run = run.boxed();
        Some(SignIn { key, reach, run })
    }

    /// A refresh token brings the scopes that it was granted, and may be replaced by each use.
    fn by_refresh_token(self: &Arc<Self>, first: SecretString, occasion: Occasion<'_>) -> SignIn {
        let key = self.key("", first.expose_secret());
        let successor = TokenKey {
            credential: format!("{} refresh", key.credential),
            scope: String::new(),
            grant: digest([first.expose_secret()]),
        };
        let (client, base_url) = (Arc::clone(self), occasion.base_url.clone());
        let (reach, parameters) = (Reach::Refresh(successor.clone()), occasion.parameters);
        let run = async move {
            let store = &client.services.store;
            let latest = store.token(&successor, SystemTime::now());
            let revision = latest.as_ref().map_or(0, |token| token.revision) + 1;
            let latest = latest.map_or(first, |token| token.value);
            let form = Form::refresh(latest.expose_secret()).and(&parameters);
            let advice = format!("Set a new {}_REFRESH_TOKEN.", client.credential.variable);
            let issued = client.fetch(Purpose::Refresh, &base_url, &form).await;
            let issued = issued.map_err(|failure| failure.advising(&advice))?;
            if let Some(rotated) = issued.refresh_token {
                let mut rotated = Token::new(rotated, None);
                rotated.revision = revision;
                store.keep_later(&successor, &rotated);
            }
            Ok(issued.token)
        };
        let run = run.boxed();
        SignIn { key, reach, run }
    }

    async fn fetch(
        &self,
        purpose: Purpose,
        base_url: &Url,
        form: &Form,
    ) -> Result<Issued, Failure> {
        let url = self
            .endpoints
            .url(purpose, base_url, &self.services)
            .await?;
        let client_id = self.client_id.as_ref().map(Variable::text);
        self.token(&url, client_id.as_deref(), form).await
    }

    /// `shown` is what the issuer gets to see, besides the client.
    fn key(&self, scope: &str, shown: &str) -> TokenKey {
        let [id, secret] = [&self.client_id, &self.client_secret]
            .map(|part| part.as_ref().map(Variable::text).unwrap_or_default());
        TokenKey {
            credential: self.credential.variable.to_string(),
            scope: scope.to_owned(),
            grant: digest([&*self.credential.name, shown, &id, &secret]),
        }
    }
}
