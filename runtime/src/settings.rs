//! The flags that decide how a server calls its API.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use secrecy::SecretString;
use url::Url;

use openapi2mcp_contract::size::parse_size;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Server")]
pub(crate) struct Settings {
    /// Send every request for the main API here, in place of the spec's servers
    #[arg(long, value_name = "URL", global = true, value_parser = parse_url)]
    pub base_url: Option<Url>,
    /// Send the requests for one of the curation's `apis` here
    #[arg(long, value_name = "NAME=URL", global = true, value_delimiter = ',')]
    pub api_url: Vec<String>,
    /// How long one request may take, with its retries
    #[arg(long, value_name = "TIME", global = true, default_value = "30s", value_parser = parse_duration)]
    pub timeout: Duration,
    /// Offer only the tools that change nothing
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Whether tools are listed or searched
    #[arg(long, value_enum, global = true, default_value = "auto")]
    pub listing: Listing,
    /// Who asks the person before a tool that has `confirm`
    #[arg(long, value_enum, global = true, default_value = "server")]
    pub confirm: Confirm,
    /// With `--confirm host`, the only tools that the host asks before; others keep their questions
    #[arg(long, value_name = "TOOLS", global = true, value_delimiter = ',')]
    pub host_asks: Vec<String>,
    /// What holds for tools that delete or overwrite
    #[arg(long, value_enum, global = true, default_value = "allow")]
    pub destructive: Destructive,
    /// Send a request without a credential when none is set
    #[arg(long, global = true)]
    pub anonymous: bool,
    /// Also trust the authorities, or the server's own certificate, in this file
    #[arg(long, value_name = "PEM", global = true)]
    pub ca_file: Option<PathBuf>,
    /// Present the certificate and key in this file to the main API
    #[arg(long, value_name = "PEM", global = true)]
    pub client_cert: Option<PathBuf>,
    /// The largest API reply, after decompression
    #[arg(long, value_name = "SIZE", global = true, default_value = "32MiB", value_parser = parse_size)]
    pub max_reply_size: usize,
    /// How much of large replies is held at once; further ones wait
    #[arg(long, value_name = "SIZE", global = true, default_value = "96MiB", value_parser = parse_size)]
    pub reply_budget: usize,
    /// The largest incoming MCP message
    #[arg(long, value_name = "SIZE", global = true, default_value = "16MiB", value_parser = parse_size)]
    pub max_message_size: usize,
    /// Seals cursors, confirmations and shared tokens; replicas must share it [default: derived from the credentials]
    #[arg(long, value_name = "SECRET", global = true, value_parser = secret)]
    pub state_key: Option<SecretString>,
    /// Share rate limits, confirmations and tokens with other replicas in this Redis or Valkey
    #[arg(long, value_name = "URL", global = true, value_parser = secret)]
    pub store: Option<SecretString>,
    /// Append a JSON line for each call to this file; `-` is standard error
    #[arg(long, value_name = "FILE", global = true)]
    pub audit_log: Option<PathBuf>,
    /// This is `openapi2mcp serve`, and no generated program.
    #[arg(skip)]
    pub is_served_from_spec: bool,
}

impl Settings {
    /// Whether search mode has a tool of its own for destructive calls. A host's approval can
    /// stand for a question only if approving a mere write does not give it too.
    pub fn separates_destructive(&self) -> bool {
        self.destructive == Destructive::Separate || self.confirm == Confirm::Host
    }

    /// Whether the server asks before a destructive tool that has no question.
    pub fn asks_before_destructive(&self, tool: &str) -> bool {
        self.destructive == Destructive::Confirm && !self.leaves_to_host(tool)
    }

    /// Whether the host's own approval stands for the question before this tool.
    pub fn leaves_to_host(&self, tool: &str) -> bool {
        let is_named = self.host_asks.is_empty() || self.host_asks.iter().any(|name| name == tool);
        self.confirm == Confirm::Host && is_named
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Destructive {
    /// Treat them as any other write
    Allow,
    /// In search mode, run them only through `call_destructive_tool`
    Separate,
    /// Ask the person before each call
    Confirm,
    /// Leave them out
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Confirm {
    /// Ask the curation's question through the host
    Server,
    /// Mark such tools as destructive, and trust the host's own approval
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Listing {
    /// List up to 64 tools, and search more
    Auto,
    /// List every tool
    All,
    /// List only the tools that find and call the others
    Search,
}

fn parse_url(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("give a whole URL that starts with http:// or https://".into()),
    }
}

/// `--base-url` takes this check after its parsing, since clap quotes a value that it refuses.
pub(crate) fn parse_base_url(text: &str) -> Result<Url, String> {
    let url = parse_url(text)?;
    if url.password().is_some() || !url.username().is_empty() {
        return Err("give credentials in their variables, not in the URL".into());
    }
    Ok(url)
}

/// Such as `30s` or `1m 30s`. A bare number is seconds.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
    let duration = match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => humantime::parse_duration(text),
    };
    match duration {
        Ok(duration) if !duration.is_zero() && duration <= LONGEST => Ok(duration),
        _ => Err("give a time such as 500ms, 30s or 5m".into()),
    }
}

fn secret(text: &str) -> Result<SecretString, Infallible> {
    Ok(text.into())
}
