//! An OAuth issuer, whose rotating keys [`Issuer::verify`] checks access tokens against.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use openapi2mcp_contract::size::show_size;
use serde_json::{Map, Value};
use url::{Host, Url};

use super::Denial;
use super::jwt::{self, Key, Token};
use crate::caller::Caller;
use crate::serve::http::Options;
use crate::serve::http::site::Site;
use crate::sync::lock;
use crate::upstream::Transport;
use crate::upstream::transport::{describe, read_capped};

/// Tokens with made-up keys cannot make the server fetch more often than this.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a key that the issuer has withdrawn may still be accepted.
const FRESH_FOR: Duration = Duration::from_secs(300);
/// How long keys are trusted while the issuer cannot be reached.
const TRUSTED_FOR: Duration = Duration::from_secs(3600);
const MAX_DOCUMENT: usize = 1 << 20;

pub(super) struct Issuer {
    pub name: String,
    url: Url,
    audiences: Vec<String>,
    jwks: Option<Url>,
    client: reqwest::Client,
    keys: Mutex<Option<(Instant, Arc<[Key]>)>>,
    /// When a fetch last ended. Whoever fetches holds the lock.
    last_fetch: tokio::sync::Mutex<Option<Instant>>,
}

impl Issuer {
    pub fn new(
        name: &str,
        options: &Options,
        site: &Site,
        transport: &Transport,
    ) -> Result<Self, String> {
        let jwks = options.oauth_jwks.as_deref().map(secure_url).transpose();
        Ok(Self {
            name: name.to_owned(),
            url: secure_url(name).map_err(|problem| format!("--oauth-issuer {problem}"))?,
            audiences: match &options.oauth_audience {
                Some(audience) => vec![audience.clone()],
                None => site.resources().map(Url::to_string).collect(),
            },
            jwks: jwks.map_err(|problem| format!("--oauth-jwks {problem}"))?,
            client: transport.build()?,
            keys: Mutex::default(),
            last_fetch: tokio::sync::Mutex::default(),
        })
    }

    pub async fn verify(self: &Arc<Self>, token: &str) -> Result<Caller, Denial> {
        let claims = self
            .signed_claims(&Token::parse(token).map_err(Denial::Invalid)?)
            .await?;
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .map_err(|_| Denial::Undecided)?;
        jwt::check(&claims, &self.name, &self.audiences, now.as_secs_f64())
            .map_err(Denial::Invalid)?;
        let name = match claims.get("sub") {
            Some(Value::String(subject)) if !subject.is_empty() => {
                format!("{}#{subject}", self.name)
            }
            _ => return Err(Denial::Invalid("names no subject")),
        };
        Ok(Caller {
            name: Some(name),
            scopes: Some(scopes(&claims)),
            claims,
            token: Some(token.into()),
            ..Caller::default()
        })
    }

    async fn signed_claims(
        self: &Arc<Self>,
        token: &Token<'_>,
    ) -> Result<Map<String, Value>, Denial> {
        // While one request renews the keys, the others go on with those at hand.
        let is_renewing = self.last_fetch.try_lock().is_err();
        let at_hand = self.keys(if is_renewing { TRUSTED_FOR } else { FRESH_FOR });
        if let Some(claims) = at_hand.and_then(|keys| token.claims(&keys)) {
            return Ok(claims);
        }
        // In a task of its own, so that a client that hangs up does not cancel it for the others.
        let issuer = Arc::clone(self);
        let renewed = tokio::spawn(async move { issuer.renew().await }).await;
        renewed.map_err(|_| Denial::Undecided)?;
        let keys = self.keys(TRUSTED_FOR).ok_or(Denial::Undecided)?;
        token
            .claims(&keys)
            .ok_or(Denial::Invalid("is not signed by the issuer"))
    }

    fn keys(&self, max_age: Duration) -> Option<Arc<[Key]>> {
        let (fetched, keys) = lock(&self.keys).clone()?;
        (fetched.elapsed() < max_age).then_some(keys)
    }

    async fn renew(&self) {
        let mut last_fetch = self.last_fetch.lock().await;
        if last_fetch.is_some_and(|ended| ended.elapsed() < FETCH_PAUSE) {
            return;
        }
        match self.fetch_keys().await {
            Ok(keys) => *lock(&self.keys) = Some((Instant::now(), keys)),
            Err(problem) => tracing::error!("cannot get the keys of {}: {problem}", self.name),
        }
        *last_fetch = Some(Instant::now());
    }

    async fn fetch_keys(&self) -> Result<Arc<[Key]>, String> {
        let url = match &self.jwks {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        let document = self.get(url.as_str()).await?;
        let keys = document["keys"]
            .as_array()
            .ok_or("the JWKS has no `keys`")?;
        Ok(keys.iter().filter_map(Key::from_jwk).collect())
    }

    /// Finds the JWKS through OpenID discovery or RFC 8414.
    async fn discover(&self) -> Result<Url, String> {
        let (origin, path) = (
            self.url.origin().ascii_serialization(),
            self.url.path().trim_end_matches('/'),
        );
        let metadata = match self
            .get(&format!("{origin}{path}/.well-known/openid-configuration"))
            .await
        {
            Ok(metadata) => metadata,
            Err(_) => {
                self.get(&format!(
                    "{origin}/.well-known/oauth-authorization-server{path}"
                ))
                .await?
            }
        };
        if metadata["issuer"] != *self.name {
            return Err(format!(
                "it calls itself {}; give --oauth-issuer exactly that",
                metadata["issuer"]
            ));
        }
        let url = metadata["jwks_uri"]
            .as_str()
            .ok_or("its metadata has no jwks_uri; give --oauth-jwks")?;
        secure_url(url).map_err(|problem| format!("its jwks_uri {problem}"))
    }

    async fn get(&self, url: &str) -> Result<Value, String> {
        let mut response = self
            .client
            .get(url)
            .timeout(FETCH_TIMEOUT)
            .send()
            .await
            .map_err(describe)?;
        if !response.status().is_success() {
            return Err(format!("{url} answered {}", response.status()));
        }
        let Some(bytes) = read_capped(&mut response, MAX_DOCUMENT)
            .await
            .map_err(describe)?
        else {
            return Err(format!("{url} is larger than {}", show_size(MAX_DOCUMENT)));
        };
        serde_json::from_slice(&bytes).map_err(|_| format!("{url} is not JSON"))
    }
}

/// `scope` is the standard claim, and `scp` that of Entra ID and Okta. Either may be a list.
fn scopes(claims: &Map<String, Value>) -> Vec<String> {
    match claims.get("scope").or_else(|| claims.get("scp")) {
        Some(Value::String(scopes)) => scopes.split_whitespace().map(str::to_owned).collect(),
        Some(Value::Array(scopes)) => scopes
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect(),
        _ => Vec::new(),
    }
}

/// Whoever can alter the keys on their way can sign in as anyone.
fn secure_url(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "https" => Ok(url),
        Ok(url) if url.scheme() == "http" && is_loopback(&url) => Ok(url),
        _ => Err("must be an https:// URL, or an http:// one on loopback"),
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
