//! A person's sign-in: `login` stores its tokens, and every server of that user renews them.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::FutureExt;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::OAuthClient;
use super::endpoints::Purpose;
use super::file::{Stored, TokenFile};
use super::request::{Form, Issued};
use crate::error::Error;
use crate::state::{Token, random};
use crate::sync::lock;
use crate::upstream::credentials::renewal::{Cause, Failure, Reach, SignIn};
use crate::upstream::credentials::variables::Variable;

/// What `login` is asked to do.
pub(crate) struct LoginRequest<'a> {
    pub flow: Flow,
    /// `None` asks for what the tools need.
    pub scopes: Option<Vec<String>>,
    pub needed_scopes: Vec<String>,
    pub parameters: Vec<(String, String)>,
    /// The names of those that go in no URL.
    pub secret_parameters: Vec<&'a str>,
    pub instruct: &'a (dyn Fn(Instruction<'_>) + Sync),
}

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    /// The browser comes back to this port on loopback; 0 is any.
    Browser {
        port: u16,
    },
    Device,
}

/// What the person must do.
pub(crate) struct Instruction<'a> {
    pub url: &'a Url,
    /// To be entered there.
    pub user_code: Option<&'a str>,
}

/// A login under way.
pub(super) struct Visit<'a> {
    pub client_id: &'a str,
    pub base_url: &'a Url,
    /// The scopes and the curation's parameters.
    pub fields: Form,
    pub request: &'a LoginRequest<'a>,
}

impl OAuthClient {
    /// Gives the file that holds the tokens, and whether they can be renewed.
    pub async fn log_in(&self, request: &LoginRequest<'_>) -> Result<(&Path, bool), String> {
        let (file, base_url) = self.place()?;
        let Some(client_id) = self.client_id.as_ref().map(Variable::text) else {
            return Err(format!(
                "set {}_CLIENT_ID to the id of the app that you registered with the API's issuer",
                self.credential.variable
            ));
        };
        // Nobody should sign in only to hear that there is no place for the tokens.
        drop(file.lock(self.services.deadline()).await?);
        let outcome = self.visit(&client_id, base_url, request).await;
        let (issued, token_url) = outcome.map_err(|failure| failure.message)?;
        let token_url = self
            .endpoints
            .own_refresh_url(base_url)
            .unwrap_or(token_url);
        let mut stored = Stored {
            login: unguessable().map_err(|error| error.message)?,
            client_id,
            token_url: token_url.into(),
            access_token: String::new(),
            expires_at: None,
            refresh_token: None,
        };
        stored.update(&issued);
        file.lock(self.services.deadline()).await?.write(&stored)?;
        Ok((&file.path, stored.refresh_token.is_some()))
    }

    /// Says whether there was anything to forget.
    pub async fn log_out(&self) -> Result<bool, String> {
        let (file, _) = self.place()?;
        if !file.path.exists() {
            return Ok(false);
        }
        file.lock(self.services.deadline()).await?.remove()?;
        Ok(true)
    }

    fn place(&self) -> Result<(&TokenFile, &Url), String> {
        match (&self.file, &self.base_url) {
            (Some(file), Some(base_url)) => Ok((file, base_url)),
            (_, None) => Err("tokens are kept for one API; give it with --base-url".to_owned()),
            (None, _) => Err("there is no folder for the tokens; set HOME".to_owned()),
        }
    }

    /// The tokens, and the URL that gave them.
    async fn visit(
        &self,
        client_id: &str,
        base_url: &Url,
        request: &LoginRequest<'_>,
    ) -> Result<(Issued, Url), Failure> {
        let mut fields = Form::default().and(&request.parameters);
        if let Some(scopes) = &request.scopes {
            fields = fields.with("scope", &scopes.join(" "));
        } else if fields.get("scope").is_none() {
            let scopes = self.usual_scopes(base_url, &request.needed_scopes).await;
            fields = fields.with("scope", &scopes.join(" "));
        }
        let visit = Visit {
            client_id,
            base_url,
            fields,
            request,
        };
        let purpose = match request.flow {
            Flow::Browser { .. } => Purpose::CodeToken,
            Flow::Device => Purpose::DeviceToken,
        };
        let token_url = self
            .endpoints
            .url(purpose, base_url, &self.services)
            .await?;
        let issued = match request.flow {
            Flow::Browser { port } => self.in_browser(&visit, port, &token_url).await?,
            Flow::Device => self.on_device(&visit, &token_url).await?,
        };
        Ok((issued, token_url))
    }

    /// An OpenID issuer gives a refresh token only for `offline_access`.
    async fn usual_scopes(&self, base_url: &Url, needed: &[String]) -> Vec<String> {
        let mut scopes = needed.to_vec();
        if let Ok(metadata) = self.endpoints.metadata(base_url, &self.services).await
            && let Some(supported) = metadata["scopes_supported"].as_array()
        {
            for scope in ["openid", "offline_access"] {
                if supported.contains(&scope.into()) && !scopes.iter().any(|own| own == scope) {
                    scopes.push(scope.to_owned());
                }
            }
        }
        scopes
    }

    /// A file that cannot be used counts, so that a call says what is wrong with it.
    pub fn has_stored_login(&self) -> bool {
        !matches!(self.stored_login(), Ok(None))
    }

    /// Tokens of another client than the one that is set are not this server's.
    pub(super) fn stored_login(&self) -> Result<Option<Stored>, String> {
        let Some(file) = &self.file else {
            return Ok(None);
        };
        let stored = file.read();
        let stored = stored.map_err(|problem| format!("{problem} {}.", self.login_command))?;
        match (stored, &self.client_id) {
            (Some(stored), Some(id)) if stored.client_id != id.text() => Ok(None),
            (stored, _) => Ok(stored),
        }
    }

    pub(super) fn by_stored_login(
        self: &Arc<Self>,
        stored: &Stored,
        parameters: Vec<(String, String)>,
    ) -> SignIn {
        let key = self.key("", &stored.login);
        let client = Arc::clone(self);
        let run = async move {
            let advice = format!("Run {}.", client.login_command);
            let token = client.stored_or_renewed(&parameters).await;
            let token = token.map_err(|failure| failure.advising(&advice))?;
            *lock(&client.taken) = Some(token.value.clone());
            Ok(token)
        };
        let (reach, run) = (Reach::Process, run.boxed());
        SignIn { key, reach, run }
    }

    /// The lock is held from reading the refresh token to storing its successor, since an issuer
    /// ends the whole sign-in if it sees one twice.
    async fn stored_or_renewed(&self, parameters: &[(String, String)]) -> Result<Token, Failure> {
        if let Some(token) = self.news(&self.current_login()?) {
            return Ok(token);
        }
        let (file, _) = self.place().map_err(Failure::trouble)?;
        let locked = file.lock(self.services.deadline()).await;
        let locked = locked.map_err(Failure::trouble)?;
        let mut stored = self.current_login()?;
        if let Some(token) = self.news(&stored) {
            return Ok(token);
        }
        let Some(refresh_token) = &stored.refresh_token else {
            // The token may still do for other operations, so the next call takes it again.
            *lock(&self.taken) = None;
            let mut failure = Failure::trouble(format!(
                "The stored token has run out or was refused, and cannot be renewed. Run {}.",
                self.login_command
            ));
            failure.cause = Cause::Trouble(Some(Duration::ZERO));
            return Err(failure);
        };
        let url = Url::parse(&stored.token_url).map_err(Error::from)?;
        let form = Form::refresh(refresh_token).and(parameters);
        let issued = self.token(&url, Some(&stored.client_id), &form).await?;
        stored.update(&issued);
        if let Err(problem) = locked.write(&stored) {
            tracing::error!("{problem}");
        }
        Ok(issued.token)
    }

    fn current_login(&self) -> Result<Stored, Failure> {
        let Some(stored) = self.stored_login().map_err(Failure::trouble)? else {
            return Err(Failure::refusal("Nobody is signed in."));
        };
        if let Some(token) = &stored.refresh_token {
            self.services.secrets.add_obtained(&token.as_str().into());
        }
        Ok(stored)
    }

    /// The stored access token, unless it has run out or is the one that is to be replaced.
    fn news(&self, stored: &Stored) -> Option<Token> {
        let taken = lock(&self.taken).clone();
        let is_taken = taken.is_some_and(|taken| taken.expose_secret() == stored.access_token);
        let expires = stored
            .expires_at
            .and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
        let token = Token::new(SecretString::from(&*stored.access_token), expires);
        (!is_taken && token.is_valid(SystemTime::now())).then_some(token)
    }
}

impl Stored {
    fn update(
        &mut self,
        Issued {
            token,
            refresh_token,
        }: &Issued,
    ) {
        self.access_token = token.value.expose_secret().to_owned();
        self.expires_at = token
            .expires
            .and_then(|end| end.duration_since(SystemTime::UNIX_EPOCH).ok())
            .map(|since| since.as_secs());
        if let Some(rotated) = refresh_token {
            self.refresh_token = Some(rotated.expose_secret().to_owned());
        }
    }
}

pub(super) fn unguessable() -> Result<String, Error> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random::<[u8; 32]>()?))
}
