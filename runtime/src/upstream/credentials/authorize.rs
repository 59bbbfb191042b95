//! Puts credentials on a request, signing in where that is needed, and learns from the reply
//! whether they still hold.

use futures::FutureExt;
use openapi2mcp_contract::naming::MARK;
use openapi2mcp_contract::{CredentialKind, Operation};
use reqwest::StatusCode;
use reqwest::header::SET_COOKIE;
use secrecy::ExposeSecret;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::attach::attach;
use super::cookies::Jar;
use super::oauth::Occasion;
use super::renewal::{Reach, SignIn, digest};
use super::session::Standing;
use super::source::TokenSource;
use super::{Credentials, Scheme, command, login};
use crate::caller::Caller;
use crate::context::Context;
use crate::error::Error;
use crate::state::{Token, TokenKey};
use crate::sync::lock;
use crate::upstream::encode::{Request, set_header};
use crate::upstream::transport::{Fault, Received};

/// What a token is wanted for.
pub(crate) struct TokenRequest<'a> {
    pub operation: &'a Operation,
    pub base_url: &'a Url,
    pub deadline: Instant,
}

/// A token that the server signed in for, and put on a request.
pub(crate) struct Obtained<'a> {
    scheme: &'a Scheme,
    key: TokenKey,
    token: Token,
}

impl Credentials {
    /// Puts the operation's credentials on a request. Gives the tokens that it signed in for.
    pub(in crate::upstream) async fn authorize(
        &self,
        request: &mut Request<'_>,
        wanted: &TokenRequest<'_>,
        context: &Context,
    ) -> Result<Vec<Obtained<'_>>, Error> {
        let secrets = &self.services.secrets;
        let mut all = Vec::new();
        for scheme in self.choose(wanted.operation, context)? {
            let credential = &scheme.credential;
            if context.omits(&credential.name) {
                continue;
            }
            let attached = if context.dry_run {
                if let CredentialKind::Cookies { csrf: Some(csrf) } = &credential.kind {
                    let _ = set_header(&mut request.headers, &csrf.header, MARK);
                }
                attach(credential, MARK, request)
            } else if let Some(secret) = scheme.source.at_hand(&context.caller, secrets) {
                attach(credential, secret.expose_secret(), request)
            } else if let Some(obtained) = self.obtain(scheme, wanted, context).await? {
                let value = obtained.token.value.clone();
                all.push(obtained);
                match &credential.kind {
                    CredentialKind::Cookies { csrf } => {
                        Jar::from_token(&value).attach(csrf.as_ref(), request, secrets)
                    }
                    _ => attach(credential, value.expose_secret(), request),
                }
            } else {
                continue;
            };
            attached.map_err(|problem| {
                let variable = credential.to_set();
                Error::new(format!("The credential in {variable} {problem}."))
            })?;
        }
        self.halt_if_stopping().await;
        Ok(all)
    }

    /// Signs in as a call of this operation would. `false` if the credential takes no sign-in.
    pub async fn sign_in(&self, name: &str, wanted: &TokenRequest<'_>) -> Result<bool, Error> {
        let Some(scheme) = self.scheme(name) else {
            return Ok(false);
        };
        let obtained = self.token(scheme, wanted, &Caller::default()).await?;
        Ok(obtained.is_some())
    }

    async fn obtain<'a>(
        &self,
        scheme: &'a Scheme,
        wanted: &TokenRequest<'_>,
        context: &Context,
    ) -> Result<Option<Obtained<'a>>, Error> {
        let obtained = self.token(scheme, wanted, &context.caller).await;
        let obtained = obtained.map_err(|error| {
            error.reworded(|cause| {
                format!("The server could not sign in to the API, so nothing was sent. {cause}")
            })
        })?;
        // One caller's token is looked for in that caller's results, however many callers there are.
        if let Some(Obtained { token, .. }) = &obtained
            && scheme.credential.exchange
        {
            lock(&context.known).add_credential(token.value.expose_secret());
        }
        Ok(obtained)
    }

    async fn token<'a>(
        &self,
        scheme: &'a Scheme,
        wanted: &TokenRequest<'_>,
        caller: &Caller,
    ) -> Result<Option<Obtained<'a>>, Error> {
        let Some(sign_in) = self.plan(scheme, wanted, caller)? else {
            return Ok(None);
        };
        self.halt_if_stopping().await;
        let sign_in = self.share(scheme, sign_in)?;
        let key = sign_in.key.clone();
        let (services, deadline) = (&self.services, wanted.deadline);
        let token = scheme.renewer.token(sign_in, &services.store, deadline);
        let token = match timeout_at(deadline, token).await {
            Ok(outcome) => outcome.map_err(Error::new)?,
            Err(_) => return Err(services.transport.explain(&Fault::TimedOut)),
        };
        let is_session = matches!(scheme.credential.kind, CredentialKind::Cookies { .. });
        if !is_session && !scheme.credential.exchange {
            self.services.secrets.add_obtained(&token.value);
        }
        Ok(Some(Obtained { scheme, key, token }))
    }

    fn plan(
        &self,
        scheme: &Scheme,
        wanted: &TokenRequest<'_>,
        caller: &Caller,
    ) -> Result<Option<SignIn>, Error> {
        let credential = &scheme.credential;
        match (&scheme.source, &credential.login) {
            (TokenSource::Login, Some(own)) => login::sign_in(self, credential, own).map(Some),
            (TokenSource::OAuth(client, grant), _) => {
                let occasion = Occasion {
                    scope: wanted.operation.oauth_scope.as_deref().unwrap_or_default(),
                    base_url: wanted.base_url,
                    parameters: self.constants(&credential.parameters)?,
                    caller,
                };
                client.sign_in(grant, occasion)
            }
            (TokenSource::Command(line), _) => {
                let variable = format!("{}_COMMAND", credential.variable);
                let key = TokenKey {
                    credential: variable.clone(),
                    scope: String::new(),
                    grant: digest([&**line]),
                };
                let (line, services) = (line.clone(), self.services.clone());
                let run = async move { command::run(&variable, &line, services.deadline()).await };
                let (reach, run) = (Reach::Process, run.boxed());
                Ok(Some(SignIn { key, reach, run }))
            }
            _ => Ok(None),
        }
    }

    /// Forgets the tokens that a reply refuses, and says whether to send the request again. After
    /// that they stay, so that an operation which refuses every token costs no further sign-in.
    pub(in crate::upstream) fn review(
        &self,
        all: &[Obtained<'_>],
        trip: &RoundTrip<'_>,
    ) -> Result<bool, Error> {
        let mut is_refused = false;
        for obtained in all {
            is_refused |= match obtained.scheme.credential.kind {
                CredentialKind::Cookies { .. } => self.review_session(obtained, trip)?,
                _ => self.review_token(obtained, trip),
            };
        }
        Ok(is_refused)
    }

    fn review_token(&self, obtained: &Obtained<'_>, trip: &RoundTrip<'_>) -> bool {
        let Obtained { scheme, key, token } = obtained;
        let (history, status) = (&scheme.history, trip.received.status);
        if status.is_success() {
            history.note_success(&key.grant, trip.operation);
        }
        if status != StatusCode::UNAUTHORIZED || history.is_futile(&key.grant, trip.operation) {
            return false;
        }
        if trip.tried_new(token) {
            history.note_futile(&key.grant, trip.operation);
            return false;
        }
        self.services.store.forget_token(key, token);
        true
    }

    fn review_session(
        &self,
        Obtained { scheme, key, token }: &Obtained<'_>,
        trip: &RoundTrip<'_>,
    ) -> Result<bool, Error> {
        let (history, grant) = (&scheme.history, &key.grant);
        let (store, received) = (&self.services.store, trip.received);
        let standing = Standing::of(trip.request, received);
        if received.headers.contains_key(SET_COOKIE) {
            // Even if the session has been replaced since, these are secrets.
            Jar::default().update(&received.headers, &self.services.secrets);
            let updated = store.update_token(key, token, |value| {
                let mut jar = Jar::from_token(value);
                jar.update(&received.headers, &self.services.secrets);
                jar.to_token()
            });
            if let (Some(session), Standing::Fine) = (updated, standing) {
                self.share_update(scheme, key, session);
            }
        }
        if standing == Standing::Fine {
            if received.status.is_success() {
                history.note_success(grant, trip.operation);
            }
            return Ok(false);
        }
        // A write in doubt is not sent again, so the next such write is the new session's trial.
        if trip.tried_new(token) || (standing == Standing::Ended && history.was_just_dropped(grant))
        {
            history.note_futile(grant, trip.operation);
        } else if !history.is_futile(grant, trip.operation) && !history.may_be_wrong(grant) {
            store.forget_token(key, token);
            if standing != Standing::Ended {
                return Ok(true);
            }
            history.note_dropped(grant);
            return Err(Error::new("The API answered with its login page."));
        }
        // The page itself would pass for a success.
        match standing {
            Standing::TurnedAway | Standing::Ended => Err(Error::new(format!(
                "The API sent the request to its login page, although the server had signed in. \
                 Check {}.",
                scheme.credential.to_set()
            ))),
            Standing::Fine | Standing::Refused => Ok(false),
        }
    }
}

/// A request that carried obtained tokens, and its reply.
pub(crate) struct RoundTrip<'a> {
    pub operation: &'a Operation,
    pub request: &'a Request<'a>,
    pub received: &'a Received,
    /// The request was sent before, with older tokens.
    pub is_repeat: bool,
}

impl RoundTrip<'_> {
    /// Whether a refusal shows that signing in again does not help.
    fn tried_new(&self, token: &Token) -> bool {
        self.is_repeat && !token.is_adopted
    }
}
