//! What the `openapi2mcp` binary borrows: a server's command line, and an HTTP client.

use std::time::Duration;

use reqwest::redirect::Policy;
use url::Url;

pub use crate::api::run;
pub use crate::serve::cli::augment;
pub use crate::upstream::transport::{client_builder, describe, read_capped};
use openapi2mcp_contract::size::show_size;

/// Downloads a document. Gives the URL that it came from after redirects, and its bytes.
pub fn fetch(url: &Url, max_bytes: u64, may_leave_origin: bool) -> Result<(Url, Vec<u8>), String> {
    const TIMEOUT: Duration = Duration::from_secs(120);
    let max_bytes = usize::try_from(max_bytes).unwrap_or(usize::MAX);
    let builder = || {
        client_builder()
            .timeout(TIMEOUT)
            .redirect(redirects(url, may_leave_origin))
            .user_agent(format!("openapi2mcp/{}", crate::VERSION))
    };
    let download = async {
        let client = builder()
            .build()
            .or_else(|_| builder().tls_certs_only([]).build())
            .map_err(describe)?;
        let mut response = client.get(url.clone()).send().await.map_err(describe)?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()));
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(describe)? {
            if bytes.len() + chunk.len() > max_bytes {
                return Err(format!(
                    "it is over the limit of {} (--max-spec-size)",
                    show_size(max_bytes)
                ));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok((response.url().clone(), bytes))
    };
    crate::serve::cli::runtime()?.block_on(download)
}

fn redirects(from: &Url, may_leave_origin: bool) -> Policy {
    let origin = from.origin();
    Policy::custom(move |attempt| {
        if may_leave_origin || attempt.url().origin() == origin {
            Policy::default().redirect(attempt)
        } else {
            attempt.error("it redirects to another origin, which needs --allow-remote-refs")
        }
    })
}
