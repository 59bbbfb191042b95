//! The names that the server answers to, and the web pages that may call it: [`Site::check`].

use std::net::SocketAddr;

use hyper::StatusCode;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::uri::Authority;
use url::{Host, Url};

use super::Options;
use super::reply::{self, Refusal, Response, single};

pub(super) struct Site {
    /// The MCP endpoint as clients know it.
    pub url: Url,
    /// The same for `--legacy-sse`.
    pub sse_url: Option<Url>,
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Site {
    pub fn new(options: &Options, address: SocketAddr) -> Result<Self, String> {
        let scheme = if options.tls_cert.is_some() {
            "https"
        } else {
            "http"
        };
        let mut url = match &options.public_url {
            Some(url) => url.clone(),
            None => {
                Url::parse(&format!("{scheme}://{address}")).map_err(|_| "give --public-url")?
            }
        };
        if url.path() == "/" {
            url.set_path("/mcp");
        }
        let mut hosts = options.allow_host.clone();
        hosts.extend(
            url.host_str()
                .into_iter()
                .chain(["localhost"])
                .map(str::to_owned),
        );
        let mut origins = options.allow_origin.clone();
        origins.push(url.origin().ascii_serialization());
        for host in ["localhost", "127.0.0.1", "[::1]"] {
            origins.extend(parse_origin(&format!(
                "{scheme}://{host}:{}",
                address.port()
            )));
        }
        Ok(Self {
            sse_url: url.join("sse").ok().filter(|_| options.legacy_sse),
            url,
            hosts,
            origins,
        })
    }

    /// Each endpoint is an OAuth resource of its own, since clients compare it with their URL.
    pub fn resources(&self) -> impl Iterator<Item = &Url> {
        [&self.url].into_iter().chain(&self.sse_url)
    }

    /// Stops DNS rebinding and calls from foreign pages. Gives the admitted origin, if one was sent.
    pub fn check(&self, headers: &HeaderMap) -> Result<Option<HeaderValue>, Refusal> {
        let host = single(headers, "host")?.and_then(|host| host.parse::<Authority>().ok());
        if !host.is_some_and(|host| self.answers_to(&host)) {
            let message = "This Host is not allowed; see --public-url and --allow-host.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, "host", message));
        }
        let is_listed = |origin: &str| {
            self.origins
                .iter()
                .any(|own| own.eq_ignore_ascii_case(origin))
        };
        if !single(headers, "origin")?.is_none_or(is_listed) {
            let message = "This Origin is not allowed; see --allow-origin.";
            return Err(Refusal::new(StatusCode::FORBIDDEN, "origin", message));
        }
        Ok(headers.get(header::ORIGIN).cloned())
    }

    fn answers_to(&self, authority: &Authority) -> bool {
        let host = authority.host();
        // Only a name can be rebound, so an address needs no entry.
        let is_address = || matches!(Host::parse(host), Ok(Host::Ipv4(_) | Host::Ipv6(_)));
        !authority.as_str().contains('@')
            && (self
                .hosts
                .iter()
                .any(|own| own == "*" || own.eq_ignore_ascii_case(host))
                || is_address())
    }
}

/// Tells a browser that an admitted origin may send its request.
pub(super) fn preflight(request: &HeaderMap) -> Response {
    let mut response = reply::text(StatusCode::NO_CONTENT, "");
    let headers = response.headers_mut();
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, DELETE"),
    );
    headers.insert(header::ACCESS_CONTROL_MAX_AGE, HeaderValue::from(600));
    if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}

/// Lets a page of an admitted origin read the reply.
pub(super) fn share(response: &mut Response, origin: HeaderValue) {
    let exposed = HeaderValue::from_static("Mcp-Session-Id, Retry-After, WWW-Authenticate");
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    headers.insert(header::VARY, HeaderValue::from_static("Origin"));
}

pub(super) fn parse_host(text: &str) -> Result<String, &'static str> {
    match Host::parse(text) {
        Ok(host) if text == "*" || !text.contains('*') => Ok(host.to_string()),
        _ => Err("give one name with no scheme or port, such as mcp.example.com"),
    }
}

pub(super) fn parse_origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.path(), "" | "/"));
    match url.filter(|url| url.has_host() && !text.contains('*')) {
        Some(url) => Ok(format!("{}://{}", url.scheme(), url.authority())),
        None => Err("give one origin with no path, such as https://app.example.com"),
    }
}
