//! The flags of a server on a network.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use url::Url;

use super::site::{parse_host, parse_origin};
use crate::settings::{parse_base_url, parse_duration};
use crate::state::Rate;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "HTTP")]
#[group(skip)]
pub(crate) struct Options {
    /// Serve at /mcp on this address, in place of stdio; a bare port means 127.0.0.1
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    pub http: Option<SocketAddr>,
    /// The endpoint as clients know it, such as https://mcp.example.com/mcp
    #[arg(long, value_name = "URL", value_parser = parse_base_url)]
    pub public_url: Option<Url>,
    /// Also answer to this host name, or with `*` to any
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = parse_host)]
    pub allow_host: Vec<String>,
    /// Let web pages of this origin call the server
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    pub allow_origin: Vec<String>,
    /// Serve HTTPS with this certificate chain
    #[arg(long, value_name = "PEM", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "PEM", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Keep a session for each client older than 2026-07-28, so that it can confirm and resume
    #[arg(long)]
    pub sessions: bool,
    /// Also serve the 2024-11-05 transport at /sse
    #[arg(long)]
    pub legacy_sse: bool,

    /// Admit the API keys in this file; the `key` command makes them
    #[arg(long, value_name = "FILE", help_heading = "Sign-in")]
    pub api_keys: Option<PathBuf>,
    /// Admit the JWT access tokens of this issuer
    #[arg(long, value_name = "URL", help_heading = "Sign-in")]
    pub oauth_issuer: Option<String>,
    /// The audience that a token must name [default: the public URL]
    #[arg(
        long,
        value_name = "TEXT",
        help_heading = "Sign-in",
        requires = "oauth_issuer"
    )]
    pub oauth_audience: Option<String>,
    /// Where the issuer's keys are [default: as its metadata says]
    #[arg(
        long,
        value_name = "URL",
        help_heading = "Sign-in",
        requires = "oauth_issuer"
    )]
    pub oauth_jwks: Option<String>,
    /// Admit everyone, even on an address that is not loopback
    #[arg(long, help_heading = "Sign-in")]
    pub no_auth: bool,

    /// Requests allowed to each caller, such as 20/s or 600/m
    #[arg(long, value_name = "RATE", help_heading = "Limits")]
    pub rate_limit: Option<Rate>,
    /// Calls in flight
    #[arg(long, value_name = "N", help_heading = "Limits", default_value = "512", value_parser = count())]
    pub max_calls: usize,
    /// Calls in flight for each caller [default: no cap of its own]
    #[arg(long, value_name = "N", help_heading = "Limits", value_parser = count())]
    pub max_calls_per_caller: Option<usize>,
    /// Open connections
    #[arg(long, value_name = "N", help_heading = "Limits", default_value = "2048", value_parser = count())]
    pub max_connections: usize,
    /// Open sessions, those at /sse included
    #[arg(long, value_name = "N", help_heading = "Limits", default_value = "1000", value_parser = count())]
    pub max_sessions: usize,
    /// How long an unused session is kept
    #[arg(long, value_name = "TIME", help_heading = "Limits", default_value = "30m", value_parser = parse_duration)]
    pub session_timeout: Duration,
    /// How long a client may take to send a request, or to read on in a reply
    #[arg(long, value_name = "TIME", help_heading = "Limits", default_value = "30s", value_parser = parse_duration)]
    pub client_timeout: Duration,
    /// After SIGTERM, keep serving for this long while /healthz fails
    #[arg(long, value_name = "TIME", help_heading = "Limits", value_parser = parse_duration)]
    pub shutdown_delay: Option<Duration>,
    /// How long calls may take to finish after that
    #[arg(long, value_name = "TIME", help_heading = "Limits", default_value = "30s", value_parser = parse_duration)]
    pub shutdown_timeout: Duration,
}

impl Options {
    /// The flags that only the server's own listener heeds, by their ids.
    pub const OF_LISTENER: [&str; 6] = [
        "http",
        "tls_cert",
        "tls_key",
        "max_connections",
        "shutdown_delay",
        "shutdown_timeout",
    ];

    pub fn scheme(&self) -> &'static str {
        match self.tls_cert {
            Some(_) => "https",
            None => "http",
        }
    }
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=10_000_000)
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.parse() {
        return Ok(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    }
    (text.to_socket_addrs().ok())
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6))
        .ok_or("give an address and a port, such as 127.0.0.1:8080")
}
