//! The HTTP client, and one attempt at a request within the limits of size and time.

use std::error::Error as _;
use std::path::Path;
use std::sync::OnceLock;

use reqwest::header::HeaderMap;
use reqwest::{Certificate, Client, Identity, Response, StatusCode};
use tokio::time::{Instant, timeout_at};

use crate::settings::Settings;

pub(crate) struct Transport {
    user_agent: String,
    authorities: Vec<Certificate>,
    identity: Option<Identity>,
    max_reply_size: usize,
    /// Built on first use: loading the system's certificates would slow every start.
    client: OnceLock<Result<Client, String>>,
}

pub(crate) struct Received {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

/// Why there is no reply. No text here holds a URL, since that may hold a credential.
pub(crate) enum Fault {
    /// The request never left.
    Unreachable(String),
    Lost(String),
    TimedOut,
    TooLarge(StatusCode),
}

impl Transport {
    pub fn new(name: &str, settings: &Settings) -> Result<Self, String> {
        let authorities = pem(
            "--ca-file",
            settings.ca_file.as_deref(),
            "certificate",
            |pem| {
                Certificate::from_pem_bundle(pem)
                    .ok()
                    .filter(|found| !found.is_empty())
            },
        )?;
        let identity = pem(
            "--client-cert",
            settings.client_cert.as_deref(),
            "certificate with its key",
            |pem| Identity::from_pem(pem).ok(),
        )?;
        Ok(Self {
            user_agent: format!("{name}-mcp openapi2mcp/{}", crate::VERSION),
            authorities: authorities.unwrap_or_default(),
            identity,
            max_reply_size: settings.max_reply_size,
            client: OnceLock::new(),
        })
    }

    pub async fn attempt(
        &self,
        request: reqwest::Request,
        deadline: Instant,
    ) -> Result<Received, Fault> {
        let client = self
            .client
            .get_or_init(|| self.build())
            .as_ref()
            .map_err(|cause| Fault::Unreachable(cause.clone()))?;
        let work = async {
            let mut response = client.execute(request).await?;
            let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
            let Some(bytes) = read_capped(&mut response, self.max_reply_size).await? else {
                return Err(Fault::TooLarge(status));
            };
            Ok(Received {
                status,
                headers,
                bytes,
            })
        };
        timeout_at(deadline, work)
            .await
            .unwrap_or(Err(Fault::TimedOut))
    }

    pub fn build(&self) -> Result<Client, String> {
        let builder = || {
            let builder = client_builder()
                .user_agent(&self.user_agent)
                .redirect(reqwest::redirect::Policy::none());
            self.identity
                .iter()
                .cloned()
                .fold(builder, reqwest::ClientBuilder::identity)
        };
        // A system with no certificates of its own can still reach `http://` and `--ca-file` hosts.
        (builder().tls_certs_merge(self.authorities.clone()).build())
            .or_else(|_| builder().tls_certs_only(self.authorities.clone()).build())
            .map_err(describe)
    }
}

/// A response's body, or `None` as soon as it passes `max_bytes`.
pub async fn read_capped(
    response: &mut Response,
    max_bytes: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(Some(bytes))
}

/// A client builder with TLS ready to use.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds five times as fast as aws-lc-rs"
)]
pub fn client_builder() -> reqwest::ClientBuilder {
    // This fails only if the program has chosen a provider already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
}

fn pem<T>(
    flag: &str,
    path: Option<&Path>,
    what: &str,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<Option<T>, String> {
    let Some(path) = path else { return Ok(None) };
    let bytes = std::fs::read(path)
        .map_err(|error| format!("{flag}: cannot read {}: {error}", path.display()))?;
    parse(&bytes)
        .map(Some)
        .ok_or_else(|| format!("{flag}: {} holds no {what} in PEM form", path.display()))
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() || error.is_builder() {
            Self::Unreachable(describe(error))
        } else {
            Self::Lost(describe(error))
        }
    }
}

/// The innermost cause, which is the one that says something.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
