//! Downloading a spec, or a document that it refers to: [`Downloader::fetch`].

use std::time::Duration;

use openapi2mcp_codegen::{Bounds, Fetched};
use openapi2mcp_contract::size::show_size;
use openapi2mcp_runtime::internal::{client_builder, describe, read_capped};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::redirect::Policy;
use reqwest::{ClientBuilder, Response, StatusCode};
use url::{Origin, Url};

const TIMEOUT: Duration = Duration::from_secs(120);
const USER_AGENT: &str = concat!("openapi2mcp/", env!("CARGO_PKG_VERSION"));
const MAX_REDIRECTS: usize = 10;

#[derive(clap::Args)]
pub struct HeaderArgs {
    /// Send 'Name: value' with the download of the spec, to its origin only
    #[arg(
        long,
        value_name = "HEADER",
        env = "OPENAPI2MCP_SPEC_HEADER",
        hide_env_values = true,
        value_delimiter = '\n'
    )]
    spec_header: Vec<String>,
}

pub struct Downloader {
    /// That of the spec, if it is given by URL. No other gets the headers.
    home: Option<Origin>,
    headers: Vec<String>,
}

impl Downloader {
    pub fn new(spec: Option<&Url>, args: &HeaderArgs) -> Self {
        Self {
            home: spec.map(Url::origin),
            headers: args.spec_header.clone(),
        }
    }

    /// Blocks until the document is here, or says why it cannot be had.
    pub fn fetch(&self, url: &Url, bounds: Bounds) -> Result<Fetched, String> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| format!("cannot start: {error}"))?;
        runtime.block_on(self.download(url, bounds))
    }

    async fn download(&self, url: &Url, bounds: Bounds) -> Result<Fetched, String> {
        let mut response = self.get(url, bounds).await?;
        let status = response.status();
        if status == StatusCode::UNAUTHORIZED && self.headers.is_empty() {
            return Err(format!(
                "the server answered {status}; --spec-header can send a token"
            ));
        }
        if !status.is_success() {
            return Err(format!("the server answered {status}"));
        }
        let max_bytes = usize::try_from(bounds.max_bytes).unwrap_or(usize::MAX);
        let body = read_capped(&mut response, max_bytes).await;
        let Some(bytes) = body.map_err(describe)? else {
            let limit = show_size(max_bytes);
            return Err(format!("it is over the limit of {limit} (--max-spec-size)"));
        };
        Ok(Fetched {
            url: response.url().clone(),
            bytes,
        })
    }

    /// The client would carry a header of any name to another origin, so it follows redirects only
    /// within one, and the others start a new request here.
    async fn get(&self, url: &Url, bounds: Bounds) -> Result<Response, String> {
        // A system with no certificates of its own can still reach `http://`.
        let client = builder()
            .build()
            .or_else(|_| builder().tls_certs_only([]).build())
            .map_err(describe)?;
        let mut request = client.get(url.clone());
        if self.home == Some(url.origin()) {
            request = request.headers(self.header_map()?);
        }
        for _ in 0..MAX_REDIRECTS {
            let response = request.send().await.map_err(describe)?;
            let Some(target) = redirect_target(&response) else {
                return Ok(response);
            };
            if !bounds.may_leave_origin {
                return Err(
                    "it redirects to another origin, which needs --allow-remote-refs".into(),
                );
            }
            request = client.get(target);
        }
        Err("it redirects too many times".into())
    }

    /// A fault never quotes a header, whose value is a secret.
    fn header_map(&self) -> Result<HeaderMap, &'static str> {
        let mut map = HeaderMap::new();
        for line in self.headers.iter().filter(|line| !line.trim().is_empty()) {
            let (name, value) =
                header(line).ok_or("--spec-header must be written as 'Name: value'")?;
            map.append(name, value);
        }
        Ok(map)
    }
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    let mut value: HeaderValue = value.trim().parse().ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}

fn redirect_target(response: &Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(LOCATION)?;
    response
        .url()
        .join(str::from_utf8(location.as_bytes()).ok()?)
        .ok()
}

fn builder() -> ClientBuilder {
    let redirects = Policy::custom(|attempt| {
        if attempt.previous().first().map(Url::origin) == Some(attempt.url().origin()) {
            Policy::default().redirect(attempt)
        } else {
            attempt.stop()
        }
    });
    client_builder()
        .timeout(TIMEOUT)
        .redirect(redirects)
        .user_agent(USER_AGENT)
}
