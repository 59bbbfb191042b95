//! The API's own login, which gives a token or a session in cookies.

use std::sync::Arc;

use futures::FutureExt;
use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::{
    Body, Contracts, Credential, CredentialKind, Csrf, Format, Input, Login, Method, Operation,
    Schema,
};
use reqwest::header::CONTENT_TYPE;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value, json};
use url::Url;

use super::Credentials;
use super::attach::{attach, basic};
use super::cookies::Jar;
use super::renewal::{Failure, Reach, Services, SignIn, after_seconds, digest, expiring};
use super::session::is_login_page;
use crate::error::Error;
use crate::state::{Token, TokenKey};
use crate::upstream::encode::{self, Request, set_header};
use crate::upstream::send::redirect_target;
use crate::upstream::transport::Received;
use crate::value::plain;

/// One try at a login, with every variable read.
struct Attempt {
    credential: Arc<Credential>,
    contracts: Arc<Contracts>,
    services: Services,
    base_url: Url,
    /// One for each of the login's arguments.
    values: Vec<Value>,
    headers: Vec<(String, String)>,
    /// Those that every request carries, such as a gateway's key.
    others: Vec<(Arc<Credential>, SecretString)>,
}

pub(super) fn sign_in(
    credentials: &Credentials,
    credential: &Arc<Credential>,
    login: &Login,
) -> Result<SignIn, Error> {
    let mut values = Vec::new();
    for (_, _, value) in &login.arguments {
        values.push(filled(value, credentials)?);
    }
    let mut headers = credentials.constants(&credentials.contracts.headers)?;
    if let Some(account) = &login.basic {
        let account = filled(account, credentials)?;
        let value = basic(&plain(&account["user"]), &plain(&account["password"]));
        let value = format!("Basic {}", value.expose_secret());
        headers.push(("authorization".to_owned(), value));
    }
    let key = TokenKey {
        credential: credential.variable.to_string(),
        scope: credential.name.to_string(),
        grant: digest([&*json!([values, headers]).to_string()]),
    };
    let attempt = Attempt {
        credential: Arc::clone(credential),
        contracts: Arc::clone(&credentials.contracts),
        services: credentials.services.clone(),
        base_url: credentials.base_url(login.server.as_deref())?,
        values,
        headers,
        others: credentials.always_at_hand(),
    };
    Ok(SignIn {
        key,
        reach: Reach::Replicas,
        run: attempt.run().boxed(),
    })
}

fn filled(value: &Value, credentials: &Credentials) -> Result<Value, Error> {
    if let Some(name) = Login::variable_in(value) {
        return Ok(credentials.variable(name)?.into());
    }
    let mut value = value.clone();
    match &mut value {
        Value::Object(members) => {
            for member in members.values_mut() {
                *member = filled(member, credentials)?;
            }
        }
        Value::Array(items) => {
            for item in items {
                *item = filled(item, credentials)?;
            }
        }
        _ => {}
    }
    Ok(value)
}

impl Attempt {
    async fn run(self) -> Result<Token, Failure> {
        let login = self.credential.login.as_ref();
        let login = login.expect("only a credential with a login signs in this way");
        let outcome = match &self.credential.kind {
            CredentialKind::Cookies { csrf } => self.session(login, csrf.as_ref()).await,
            _ => self.token(login).await,
        };
        let advice = format!("Check {}.", self.credential.to_set());
        outcome.map_err(|failure| failure.advising(&advice))
    }

    async fn token(&self, login: &Login) -> Result<Token, Failure> {
        let received = self.send(self.request(login)?, login).await?;
        if !received.status.is_success() {
            return Err(answered(login, &received));
        }
        let reply = Reply::read(login, &received)?;
        match reply.value(login.token.as_deref()) {
            Value::String(token) if !token.trim().is_empty() => Ok(expiring(
                token.trim().into(),
                &reply.value(login.expires_in.as_deref()),
            )),
            _ => Err(Failure::refusal(format!(
                "{} answered {} with no token at `{}`.{}",
                login.route(),
                received.status,
                login.token.as_deref().unwrap_or_default(),
                reply.members()
            ))),
        }
    }

    async fn session(&self, login: &Login, csrf: Option<&Csrf>) -> Result<Token, Failure> {
        let secrets = &self.services.secrets;
        let mut jar = Jar::default();
        let request = self.request(login)?;
        if let Some(path) = csrf.and_then(|csrf| csrf.from.as_deref()) {
            self.visit(path, login, &mut jar).await?;
        }
        let mut received = self.send_with(&jar, csrf, request.clone(), login).await?;
        // A login that is itself guarded refuses before it looks at the password, and its form
        // hands out the cookie.
        if let Some(guard) = csrf
            && !jar.has(&guard.cookie)
            && matches!(received.status.as_u16(), 403 | 419)
        {
            self.visit(request.url.as_str(), login, &mut jar).await?;
            if jar.has(&guard.cookie) {
                received = self.send_with(&jar, csrf, request.clone(), login).await?;
            }
        }
        let has_set_cookies = jar.update(&received.headers, secrets);
        check_session(login, &request.url, &received, has_set_cookies)?;
        let life = Reply::read(login, &received)?.value(login.expires_in.as_deref());
        let expires = after_seconds(std::time::SystemTime::now(), &life);
        Ok(Token::new(jar.to_token(), expires))
    }

    /// Reads a page for the cookies that it sets.
    async fn visit(&self, path: &str, login: &Login, jar: &mut Jar) -> Result<(), Failure> {
        let page = Login::new(Method::Get, path.to_owned());
        let mut request = self.request(&page)?;
        set_header(&mut request.headers, "accept", "*/*").map_err(Error::new)?;
        let received = self.send(request, login).await?;
        jar.update(&received.headers, &self.services.secrets);
        Ok(())
    }

    fn request(&self, login: &Login) -> Result<Request<'static>, Error> {
        let (base_url, path) = match Url::parse(&login.path) {
            Ok(url) => (url.join("/")?, path_of(&login.path)),
            Err(_) => (self.base_url.clone(), &*login.path),
        };
        let mut operation = Operation::new(login.method.clone(), path.to_owned());
        for (place, name, _) in &login.arguments {
            operation = operation.input(Input::new(*place, name.clone(), Schema::default()));
        }
        if let Some(media_type) = &login.media_type {
            let body = Body::new(Format::of(media_type), media_type.clone());
            operation = operation.body(body.required());
        }
        let values: Vec<_> = operation.inputs.iter().zip(self.values.clone()).collect();
        let encoded = encode::request(&operation, &values, base_url, &self.contracts)?;
        let mut request = Request {
            shapes: Vec::new(),
            ..encoded
        };
        // The API's headers and keys stay on its origin.
        let is_home = request.url.origin() == self.base_url.origin();
        for (credential, secret) in &self.others {
            if is_home {
                attach(credential, secret.expose_secret(), &mut request).map_err(Error::new)?;
            }
        }
        for (name, value) in &self.headers {
            let is_basic = login.basic.is_some() && name == "authorization";
            if is_basic || (is_home && !request.headers.contains_key(name)) {
                set_header(&mut request.headers, name, value).map_err(Error::new)?;
            }
        }
        Ok(request)
    }

    async fn send_with(
        &self,
        jar: &Jar,
        csrf: Option<&Csrf>,
        mut request: Request<'_>,
        login: &Login,
    ) -> Result<Received, Failure> {
        jar.attach(csrf, &mut request, &self.services.secrets)
            .map_err(|problem| Failure::refusal(format!("A cookie {problem}.")))?;
        self.send(request, login).await
    }

    /// No redirect is followed, so the password goes nowhere else.
    async fn send(&self, request: Request<'_>, login: &Login) -> Result<Received, Failure> {
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = request.body.map(Into::into);
        self.services.send(outgoing, &login.route()).await
    }
}

/// What follows the host of a whole URL, with its `{name}`s as they are written.
fn path_of(url: &str) -> &str {
    let after_scheme = url.split_once("//").map_or(url, |(_, rest)| rest);
    after_scheme
        .find('/')
        .map_or("/", |start| &after_scheme[start..])
}

fn answered(login: &Login, received: &Received) -> Failure {
    let message = format!("{} answered {}.", login.route(), received.status);
    Failure::of_reply(message, received)
}

/// A form answers a wrong password with itself, or with a redirect to itself.
fn check_session(
    login: &Login,
    url: &Url,
    received: &Received,
    has_set_cookies: bool,
) -> Result<(), Failure> {
    let is_form_again = match redirect_target(received, url) {
        Some(target) => target.path() == url.path() || is_login_page(&target),
        None if received.status.is_success() => asks_for_password(received),
        None => return Err(answered(login, received)),
    };
    let what = if is_form_again {
        "led to a login form again"
    } else if !has_set_cookies {
        "set no cookie"
    } else {
        return Ok(());
    };
    let (route, status) = (login.route(), received.status);
    Err(Failure::refusal(format!(
        "{route} answered {status}, and {what}."
    )))
}

fn asks_for_password(received: &Received) -> bool {
    let media_type = received.headers.get(CONTENT_TYPE);
    if !media_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html")) {
        return false;
    }
    let page = String::from_utf8_lossy(&received.bytes).to_ascii_lowercase();
    page.replace(['"', '\''], "").contains("type=password")
}

/// A login's reply, as its expressions see it.
struct Reply {
    body: Value,
    /// `_status` and `_headers`, with the body's members if it has any.
    whole: Map<String, Value>,
}

impl Reply {
    /// Fails if the login's `error_when` holds.
    fn read(login: &Login, received: &Received) -> Result<Self, Failure> {
        let body = serde_json::from_slice(&received.bytes)
            .unwrap_or_else(|_| Value::from(String::from_utf8_lossy(&received.bytes)));
        let mut headers = Map::new();
        for (name, value) in &received.headers {
            let value = String::from_utf8_lossy(value.as_bytes());
            headers.insert(name.to_string(), value.into());
        }
        let mut whole = body.as_object().cloned().unwrap_or_default();
        whole.insert("_status".to_owned(), received.status.as_u16().into());
        whole.insert("_headers".to_owned(), headers.into());
        let reply = Self { body, whole };
        if let Some(condition) = &login.error_when
            && reply.scope(condition).holds(condition) != Ok(false)
        {
            let (route, status) = (login.route(), received.status);
            return Err(Failure::refusal(format!(
                "{route} answered {status} with an error."
            )));
        }
        Ok(reply)
    }

    fn scope(&self, expression: &str) -> Scope {
        let reads_head = expression.contains("_headers") || expression.contains("_status");
        if reads_head {
            return Scope::with("reply", &Value::from(self.whole.clone()));
        }
        Scope::with("reply", &self.body)
    }

    /// Null if there is none. Why is not told, since that might quote the reply.
    fn value(&self, expression: Option<&str>) -> Value {
        let Some(expression) = expression else {
            return Value::Null;
        };
        let value = self.scope(expression).value(expression);
        value.ok().flatten().unwrap_or_default()
    }

    /// A sentence with the names in the reply that are plainly names.
    fn members(&self) -> String {
        let mut names = Vec::new();
        for (name, _) in self.body.as_object().into_iter().flatten().take(12) {
            if name.len() <= 20 && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
                names.push(format!("`{name}`"));
            }
        }
        if names.is_empty() {
            return String::new();
        }
        format!(" The reply has {}.", names.join(", "))
    }
}
