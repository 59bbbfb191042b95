//! One request to an issuer, as its client.

use std::sync::atomic::Ordering::Relaxed;

use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use super::OAuthClient;
use crate::error::Error;
use crate::state::Token;
use crate::upstream::credentials::attach::basic;
use crate::upstream::credentials::renewal::{Cause, Failure, expiring};
use crate::upstream::credentials::variables::Variable;
use crate::upstream::encode::set_header;
use crate::upstream::encode::style::{Pair, escape};

#[derive(Clone, Default)]
pub(super) struct Form(pub Vec<Pair>);

impl Form {
    pub fn grant(kind: &str) -> Self {
        Self::default().with("grant_type", kind)
    }

    pub fn refresh(token: &str) -> Self {
        Self::grant("refresh_token").with("refresh_token", token)
    }

    /// In place of a field of that name. An empty value counts as none (RFC 6749, 3.1).
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|pair| pair.name() != name);
        if !value.is_empty() {
            self.0.push(Pair::new(name, value));
        }
        self
    }

    /// Adds the curation's `parameters`.
    pub fn and(mut self, parameters: &[(String, String)]) -> Self {
        for (name, value) in parameters {
            self = self.with(name, value);
        }
        self
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let pair = self.0.iter().find(|pair| pair.name() == name)?;
        Some(pair.value().into_owned())
    }

    pub fn encode(&self) -> String {
        Pair::join(&self.0, "&")
    }
}

pub(super) struct Issued {
    pub token: Token,
    pub refresh_token: Option<SecretString>,
}

impl OAuthClient {
    pub(super) async fn token(
        &self,
        url: &Url,
        client_id: Option<&str>,
        form: &Form,
    ) -> Result<Issued, Failure> {
        let reply = self
            .post(url, "The token endpoint", client_id, form)
            .await?;
        let Some(value) = secret_in(&reply, "access_token") else {
            return Err(Failure::refusal(
                "The token endpoint's reply has no access token.",
            ));
        };
        let refresh_token = secret_in(&reply, "refresh_token");
        if let Some(token) = &refresh_token
            && !self.credential.exchange
        {
            self.services.secrets.add_obtained(token);
        }
        Ok(Issued {
            token: expiring(value, &reply["expires_in"]),
            refresh_token,
        })
    }

    /// The reply, if it is a success.
    pub(super) async fn post(
        &self,
        url: &Url,
        party: &str,
        client_id: Option<&str>,
        form: &Form,
    ) -> Result<Value, Failure> {
        let mut in_form = self.secret_in_form.load(Relaxed);
        let mut may_switch = client_id.is_some() && self.client_secret.is_some();
        let has_password = form.get("password").is_some();
        loop {
            let request = self.request(url, client_id, form, in_form)?;
            let received = self.services.send(request, party).await?;
            let reply: Value = serde_json::from_slice(&received.bytes)
                .unwrap_or_else(|_| url::form_urlencoded::parse(&received.bytes).collect());
            let (status, code) = (received.status, error_code(&reply));
            // Some issuers refuse with 200.
            if status.is_success() && (code.is_none() || reply["access_token"].is_string()) {
                self.secret_in_form.store(in_form, Relaxed);
                return Ok(reply);
            }
            let refuses_client = match code {
                Some("invalid_client") => true,
                // It may as well be the password, which must not be tried twice.
                None | Some("invalid_request") => !has_password,
                Some(_) => false,
            };
            if may_switch && refuses_client && matches!(status.as_u16(), 400 | 401) {
                (in_form, may_switch) = (!in_form, false);
                continue;
            }
            let message = format!("{party} answered {status} ({}).", code.unwrap_or("no code"));
            let mut failure = Failure::of_reply(message, &received);
            match code {
                Some("invalid_scope") => failure.cause = Cause::ScopeRefusal,
                Some("temporarily_unavailable") => failure.cause = Cause::Trouble(None),
                _ => {}
            }
            failure.code = code.map(str::to_owned);
            return Err(failure);
        }
    }

    fn request(
        &self,
        url: &Url,
        client_id: Option<&str>,
        form: &Form,
        secret_in_form: bool,
    ) -> Result<reqwest::Request, Error> {
        let mut request = reqwest::Request::new(Method::POST, url.clone());
        let headers = request.headers_mut();
        let mut form = form.clone();
        let secret = self.client_secret.as_ref().map(Variable::text);
        if let (Some(id), Some(secret), false) = (client_id, &secret, secret_in_form) {
            let encoded = basic(&escape(id), &escape(secret));
            let value = format!("Basic {}", encoded.expose_secret());
            set_header(headers, "authorization", &value).map_err(Error::new)?;
        } else {
            form = form
                .with("client_id", client_id.unwrap_or_default())
                .with("client_secret", &secret.unwrap_or_default());
        }
        headers.insert("content-type", "application/x-www-form-urlencoded".parse()?);
        headers.insert("accept", "application/json".parse()?);
        *request.body_mut() = Some(form.encode().into());
        Ok(request)
    }
}

fn secret_in(reply: &Value, key: &str) -> Option<SecretString> {
    match reply[key].as_str()? {
        "" => None,
        text => Some(text.into()),
    }
}

fn error_code(reply: &Value) -> Option<&str> {
    reply["error"].as_str().filter(|code| is_code(code))
}

/// Only a standard code is shown: the rest of a failed reply may hold a secret.
pub(super) fn is_code(text: &str) -> bool {
    (1..40).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
}
