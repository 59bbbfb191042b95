//! The names and paths that the server answers to, and the web pages that may call it: [`Site::check`].

use std::net::SocketAddr;

use hyper::StatusCode;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::uri::Authority;
use url::{Host, Url};

use super::Options;
use super::reply::{self, Reason, Refusal, Response, single};

pub(super) struct Site {
    /// The MCP endpoint as clients know it.
    pub url: Url,
    /// The same for `--legacy-sse`.
    pub sse_url: Option<Url>,
    hosts: Vec<String>,
    origins: Vec<String>,
}

/// What a request's path asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Mcp,
    Sse,
    Messages,
    Health,
    Metrics,
    /// The OAuth metadata, or nothing.
    Other,
}

impl Route {
    fn of(path: &str) -> Self {
        match path {
            "/mcp" | "/mcp/" => Self::Mcp,
            "/sse" => Self::Sse,
            "/messages" => Self::Messages,
            "/healthz" => Self::Health,
            "/metrics" => Self::Metrics,
            _ => Self::Other,
        }
    }
}

impl Site {
    /// `address` is that of the server's own listener, if it has one.
    pub fn new(options: &Options, address: Option<SocketAddr>) -> Result<Self, String> {
        const NO_URL: &str = "give the endpoint's URL, as clients know it, with --public-url";
        let scheme = options.scheme();
        let mut url = match (&options.public_url, address) {
            (Some(url), _) => url.clone(),
            (None, Some(address)) => {
                Url::parse(&format!("{scheme}://{address}")).map_err(|_| NO_URL)?
            }
            (None, None) => return Err(NO_URL.into()),
        };
        if url.path() == "/" {
            url.set_path("/mcp");
        }
        let mut hosts = options.allow_host.clone();
        hosts.extend(url.host_str().map(str::to_owned));
        hosts.push("localhost".to_owned());
        let mut origins = options.allow_origin.clone();
        origins.push(url.origin().ascii_serialization());
        if let Some(address) = address {
            let port = address.port();
            for host in ["localhost", "127.0.0.1", "[::1]"] {
                origins.extend(parse_origin(&format!("{scheme}://{host}:{port}")));
            }
        }
        let mut sse_url = None;
        if options.legacy_sse {
            sse_url = url.join("sse").ok();
        }
        Ok(Self {
            sse_url,
            url,
            hosts,
            origins,
        })
    }

    /// What a proxy or a router puts before the routes, as the public URL shows it.
    pub fn prefix(&self) -> &str {
        let (prefix, _) = self.url.path().rsplit_once('/').unwrap_or_default();
        prefix
    }

    /// A proxy or a router may have taken the prefix off a path, or left it on.
    pub fn route(&self, path: &str) -> Route {
        match (Route::of(path), path.strip_prefix(self.prefix())) {
            _ if path.trim_end_matches('/') == self.url.path().trim_end_matches('/') => Route::Mcp,
            (Route::Other, Some(rest)) => Route::of(rest),
            (route, _) => route,
        }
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
            return Err(Refusal::new(Reason::Host, message));
        }
        if let Some(origin) = single(headers, "origin")?
            && !self
                .origins
                .iter()
                .any(|own| own.eq_ignore_ascii_case(origin))
        {
            let message = "This Origin is not allowed; see --allow-origin.";
            return Err(Refusal::new(Reason::Origin, message));
        }
        Ok(headers.get(header::ORIGIN).cloned())
    }

    fn answers_to(&self, authority: &Authority) -> bool {
        if authority.as_str().contains('@') {
            return false;
        }
        let host = authority.host();
        if self
            .hosts
            .iter()
            .any(|own| own == "*" || own.eq_ignore_ascii_case(host))
        {
            return true;
        }
        // Only a name can be rebound, so an address needs no entry.
        matches!(Host::parse(host), Ok(Host::Ipv4(_) | Host::Ipv6(_)))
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
    match Url::parse(text) {
        Ok(url) if matches!(url.path(), "" | "/") && url.has_host() && !text.contains('*') => {
            Ok(format!("{}://{}", url.scheme(), url.authority()))
        }
        _ => Err("give one origin with no path, such as https://app.example.com"),
    }
}
