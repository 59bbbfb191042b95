//! Where an issuer is: by the user's variables, else by the spec, else by the issuer's own word.

use std::sync::Arc;

use openapi2mcp_contract::{Credential, CredentialKind, Endpoint};
use reqwest::Method;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use crate::upstream::credentials::renewal::{Failure, Services};
use crate::upstream::credentials::variables::Reader;

/// What a URL is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Authorization,
    Device,
    Token,
    Refresh,
    Password,
    CodeToken,
    DeviceToken,
}

impl Purpose {
    /// The end of its variable, and its key in an issuer's metadata.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Authorization => ("_AUTHORIZATION_URL", "authorization_endpoint"),
            Self::Device => ("_DEVICE_URL", "device_authorization_endpoint"),
            _ => ("_TOKEN_URL", "token_endpoint"),
        }
    }
}

pub(super) struct Endpoints {
    credential: Arc<Credential>,
    /// By the end of the variable.
    given: Vec<(&'static str, String)>,
    /// It stands in place of all that the spec says.
    issuer: Option<Url>,
    metadata: OnceCell<Value>,
}

impl Endpoints {
    pub fn read(credential: &Arc<Credential>, reader: &Reader<'_>) -> Result<Self, String> {
        let mut given = Vec::new();
        for purpose in [Purpose::Authorization, Purpose::Device, Purpose::Token] {
            let (suffix, _) = purpose.names();
            if let Some(url) = reader.part(credential, suffix)? {
                given.push((suffix, url.text()));
            }
        }
        let mut issuer = None;
        if let Some(url) = reader.part(credential, "_ISSUER")? {
            let url = Url::parse(&url.text()).ok().filter(is_web);
            issuer = Some(url.ok_or_else(|| {
                let stem = &credential.variable;
                format!("{stem}_ISSUER must be a whole URL that starts with https://")
            })?);
        }
        Ok(Self {
            credential: Arc::clone(credential),
            given,
            issuer,
            metadata: OnceCell::new(),
        })
    }

    /// Whether the URL is known, or could be asked for.
    pub fn may_have(&self, purpose: Purpose) -> bool {
        self.known(purpose).is_some()
            || self.issuer.is_some()
            || self.credential.url_of(Endpoint::Discovery).is_some()
    }

    pub async fn url(
        &self,
        purpose: Purpose,
        base_url: &Url,
        services: &Services,
    ) -> Result<Url, Failure> {
        let (suffix, key) = purpose.names();
        let written = match self.known(purpose) {
            Some(url) => Some(url),
            None => self.metadata(base_url, services).await?[key].as_str(),
        };
        match written.and_then(|written| self.resolve(written, base_url)) {
            Some(url) => Ok(url),
            None => Err(Failure::trouble(format!(
                "No usable {} is known; set {}{suffix}.",
                key.replace('_', " "),
                self.credential.variable
            ))),
        }
    }

    /// The issuer's description of itself (RFC 8414, OpenID Connect), or null if it is not known.
    pub async fn metadata(&self, base_url: &Url, services: &Services) -> Result<&Value, Failure> {
        let places = self.metadata_places(base_url);
        let fetch = || fetch_metadata(places, services);
        self.metadata.get_or_try_init(fetch).await
    }

    fn metadata_places(&self, base_url: &Url) -> Vec<Url> {
        let Some(issuer) = &self.issuer else {
            let written = self.credential.url_of(Endpoint::Discovery);
            return Vec::from_iter(written.and_then(|url| self.resolve(url, base_url)));
        };
        let path = issuer.path().trim_end_matches('/');
        let paths = [
            format!("{path}/.well-known/openid-configuration"),
            format!("/.well-known/oauth-authorization-server{path}"),
        ];
        paths.iter().flat_map(|path| issuer.join(path)).collect()
    }

    fn known(&self, purpose: Purpose) -> Option<&str> {
        let (suffix, _) = purpose.names();
        if let Some((_, url)) = self.given.iter().find(|(own, _)| *own == suffix) {
            return Some(url);
        }
        let credential = &self.credential;
        let CredentialKind::OAuth {
            token_url,
            refresh_url,
        } = &credential.kind
        else {
            return None;
        };
        let own = match purpose {
            _ if self.issuer.is_some() => return None,
            Purpose::Authorization => return credential.url_of(Endpoint::Authorization),
            Purpose::Device => return credential.url_of(Endpoint::Device),
            Purpose::Token => None,
            Purpose::Refresh => refresh_url.as_deref(),
            Purpose::Password => credential.url_of(Endpoint::PasswordToken),
            Purpose::CodeToken => credential.url_of(Endpoint::CodeToken),
            Purpose::DeviceToken => credential.url_of(Endpoint::DeviceToken),
        };
        own.or(token_url.as_deref())
    }

    /// Where a token from the browser is renewed, if that is not where it came from.
    pub fn own_refresh_url(&self, base_url: &Url) -> Option<Url> {
        let refresh = self.known(Purpose::Refresh)?;
        if Some(refresh) == self.known(Purpose::Token) {
            return None;
        }
        self.resolve(refresh, base_url)
    }

    fn resolve(&self, written: &str, base_url: &Url) -> Option<Url> {
        let mut base_url = base_url.clone();
        if self.credential.in_folder && !base_url.path().ends_with('/') {
            base_url.set_path(&format!("{}/", base_url.path()));
        }
        base_url.join(written).ok().filter(is_web)
    }
}

/// A spec must not have a browser open anything else.
pub(super) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

async fn fetch_metadata(places: Vec<Url>, services: &Services) -> Result<Value, Failure> {
    let mut outcome = Ok(Value::Null);
    for url in places {
        let request = reqwest::Request::new(Method::GET, url);
        let received = services.send(request, "The issuer").await?;
        if received.status.is_success()
            && let Ok(metadata @ Value::Object(_)) = serde_json::from_slice(&received.bytes)
        {
            return Ok(metadata);
        }
        outcome = Err(Failure::trouble(format!(
            "The issuer answered {} without the list of its endpoints.",
            received.status
        )));
    }
    outcome
}
