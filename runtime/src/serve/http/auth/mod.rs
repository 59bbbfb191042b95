//! Who is calling: [`Gate::identify`] turns a request's headers into a verified [`Caller`].

mod issuer;
mod jwt;
mod keys;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::Arc;

use hyper::header::{HeaderMap, WWW_AUTHENTICATE};
use serde_json::{Value, json};
use url::Url;

pub(crate) use keys::NewKey;

use super::Options;
use super::reply::{Reason, Refusal, single};
use super::site::Site;
use crate::caller::Caller;
use crate::engine::Engine;
use issuer::Issuer;
use keys::Keys;

/// RFC 9728.
const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(super) struct Gate {
    keys: Option<Keys>,
    issuer: Option<Arc<Issuer>>,
    /// Every scope that some tool needs.
    scopes: Vec<String>,
    /// The headers in which callers bring their own API credentials.
    caller_headers: Vec<String>,
}

enum Denial {
    /// Completes "The token ...".
    Invalid(&'static str),
    /// What tokens are checked against cannot be read.
    Undecided,
}

/// Refuses to open a server to a network by accident. A service has no `address` of its own, and
/// might be mounted anywhere.
pub(super) fn check_exposure(options: &Options, address: Option<SocketAddr>) -> Result<(), String> {
    let has_sign_in = options.api_keys.is_some() || options.oauth_issuer.is_some();
    let is_local = address.is_some_and(|address| address.ip().to_canonical().is_loopback());
    if has_sign_in && options.no_auth {
        return Err("--no-auth contradicts --api-keys and --oauth-issuer; drop one".into());
    }
    if !has_sign_in && !options.no_auth && !is_local {
        let place = match address {
            Some(address) => address.to_string(),
            None => "the service".to_owned(),
        };
        return Err(format!(
            "anyone who reaches {place} could call the API; \
             give --api-keys or --oauth-issuer, or accept that with --no-auth"
        ));
    }
    if options.oauth_issuer.is_some() && options.public_url.is_none() && !is_local {
        return Err("tokens are issued for the server's URL; give it with --public-url".into());
    }
    Ok(())
}

impl Gate {
    pub fn new(engine: &Engine, options: &Options, site: &Site) -> Result<Self, String> {
        let apis = engine.tools.apis().iter();
        let mut credentials = apis.flat_map(|api| &api.contracts.credentials);
        let caller_headers: Vec<_> = credentials
            .clone()
            .filter_map(|own| own.caller_header.as_deref().map(str::to_owned))
            .collect();
        if caller_headers
            .iter()
            .any(|name| name.eq_ignore_ascii_case("authorization"))
        {
            return Err(
                "`from_header: Authorization` would hand callers' MCP tokens to the API; \
                        name another header in the curation"
                    .into(),
            );
        }
        let exchanges = credentials.any(|own| own.exchange);
        if exchanges && options.oauth_issuer.is_none() {
            return Err("`exchange` trades each caller's token; give --oauth-issuer".into());
        }
        let everyone = Caller::default();
        let scopes: BTreeSet<_> = engine
            .tools
            .of(&everyone)
            .flat_map(|tool| &tool.scopes)
            .collect();
        let issuer = match &options.oauth_issuer {
            Some(name) => Some(Issuer::new(
                name,
                options,
                site,
                &engine.tools.main().transport,
            )?),
            None => None,
        };
        Ok(Self {
            keys: options.api_keys.as_deref().map(Keys::open).transpose()?,
            issuer: issuer.map(Arc::new),
            scopes: scopes.into_iter().map(ToString::to_string).collect(),
            caller_headers,
        })
    }

    pub async fn identify(&self, headers: &HeaderMap, resource: &Url) -> Result<Caller, Refusal> {
        let token = single(headers, "authorization")?.and_then(bearer);
        let mut caller = self.verify(token, resource).await?;
        for name in &self.caller_headers {
            let Some(value) = single(headers, name)?.filter(|value| !value.is_empty()) else {
                continue;
            };
            if caller.name.is_some() && token.is_some_and(|token| value.contains(token)) {
                return Err(Refusal::bad_request(format!(
                    "{name} is for the API's credential, not the token of this server."
                )));
            }
            caller.credentials.insert(name.clone(), value.into());
        }
        Ok(caller)
    }

    /// Admits only a caller who holds `scope`, where there is sign-in.
    pub async fn require(
        &self,
        headers: &HeaderMap,
        resource: &Url,
        scope: &str,
    ) -> Result<(), Refusal> {
        let held = self.identify(headers, resource).await?.scopes;
        if held.is_none_or(|held| held.iter().any(|own| own == scope)) {
            return Ok(());
        }
        Err(self.lacking(scope, resource))
    }

    /// `scopes` are all that the request needs, with spaces between them.
    pub fn lacking(&self, scopes: &str, resource: &Url) -> Refusal {
        let message = format!("This needs the scope `{scopes}`.");
        self.challenge(
            Refusal::new(Reason::InsufficientScope, message),
            resource,
            scopes,
        )
    }

    async fn verify(&self, token: Option<&str>, resource: &Url) -> Result<Caller, Refusal> {
        let verdict = match (token, &self.keys, &self.issuer) {
            (_, None, None) => Ok(Caller::default()),
            (None, ..) => {
                let message = "Send `Authorization: Bearer TOKEN`.";
                return Err(self.unauthorized(Refusal::new(Reason::NoToken, message), resource));
            }
            (Some(token), Some(keys), None) => keys.verify(token),
            (Some(token), Some(keys), _) if token.starts_with(keys::PREFIX) => keys.verify(token),
            (Some(token), _, Some(issuer)) => issuer.verify(token).await,
        };
        verdict.map_err(|denial| match denial {
            Denial::Invalid(fault) => {
                let refusal = Refusal::new(Reason::InvalidToken, format!("The token {fault}."));
                self.unauthorized(refusal, resource)
            }
            Denial::Undecided => {
                Refusal::new(Reason::SignInUnavailable, "Tokens cannot be checked now.")
            }
        })
    }

    fn unauthorized(&self, refusal: Refusal, resource: &Url) -> Refusal {
        self.challenge(refusal, resource, &self.scopes.join(" "))
    }

    /// Tells the client how to get a token that will do (RFC 6750, section 3).
    fn challenge(&self, refusal: Refusal, resource: &Url, scope: &str) -> Refusal {
        let mut challenge = r#"Bearer realm="mcp""#.to_owned();
        if refusal.reason != Reason::NoToken {
            challenge += &format!(r#", error="{}""#, refusal.reason.word());
        }
        if self.issuer.is_some() {
            let (origin, path) = (resource.origin().ascii_serialization(), resource.path());
            challenge += &format!(r#", resource_metadata="{origin}{METADATA_PATH}{path}""#);
            if !scope.is_empty() {
                challenge += &format!(", scope={scope:?}");
            }
        }
        refusal.header(WWW_AUTHENTICATE, &challenge)
    }

    /// The protected-resource metadata, if `path` is one of its places.
    pub fn metadata(&self, path: &str, site: &Site) -> Option<Value> {
        let (issuer, rest) = self.issuer.as_ref().zip(path.strip_prefix(METADATA_PATH))?;
        let resource = site
            .resources()
            .find(|own| rest.is_empty() || rest == own.path())?;
        let mut metadata = json!({
            "resource": resource.as_str(),
            "authorization_servers": [issuer.name],
            "bearer_methods_supported": ["header"],
        });
        if !self.scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.scopes);
        }
        Some(metadata)
    }
}

fn bearer(authorization: &str) -> Option<&str> {
    let (scheme, token) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
