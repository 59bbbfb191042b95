//! Downloading a spec, or a document that it refers to: [`fetch`].

use std::time::Duration;

use openapi2mcp_codegen::{Bounds, Fetched};
use openapi2mcp_contract::size::show_size;
use openapi2mcp_runtime::internal::{client_builder, describe, read_capped};
use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(120);
const USER_AGENT: &str = concat!("openapi2mcp/", env!("CARGO_PKG_VERSION"));

/// Blocks until the document is here, or says why it cannot be had.
pub fn fetch(url: &Url, bounds: Bounds) -> Result<Fetched, String> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start: {error}"))?;
    runtime.block_on(download(url, bounds))
}

async fn download(url: &Url, bounds: Bounds) -> Result<Fetched, String> {
    // A system with no certificates of its own can still reach `http://`.
    let client = builder(url, bounds)
        .build()
        .or_else(|_| builder(url, bounds).tls_certs_only([]).build())
        .map_err(describe)?;
    let mut response = client.get(url.clone()).send().await.map_err(describe)?;
    if !response.status().is_success() {
        return Err(format!("the server answered {}", response.status()));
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

fn builder(url: &Url, bounds: Bounds) -> ClientBuilder {
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        if bounds.may_leave_origin || attempt.url().origin() == origin {
            Policy::default().redirect(attempt)
        } else {
            attempt.error("it redirects to another origin, which needs --allow-remote-refs")
        }
    });
    client_builder()
        .timeout(TIMEOUT)
        .redirect(redirects)
        .user_agent(USER_AGENT)
}
