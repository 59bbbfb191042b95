//! The store that replicas share (`--store`), and the few operations that it must have.

#[cfg(test)]
pub(super) mod memory;

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::future::BoxFuture;
use ring::hmac;
use rustls::ClientConfig;
use secrecy::SecretString;
use serde_json::json;

#[cfg(feature = "http")]
use super::Rate;
use super::random::random;
use crate::error::Error;

pub(crate) struct Shared {
    pub(super) backend: Box<dyn Backend>,
    /// Starts every name, so that different servers can use one store.
    pub(super) server: String,
    /// Where it is, with no password.
    pub address: String,
}

/// Each operation is atomic, and ends within seconds.
pub(super) trait Backend: Send + Sync {
    fn read<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Reading, Outage>>;

    /// Says whether the value was `old`, and so is `new` now.
    fn swap<'a>(&'a self, swap: Swap<'a>) -> BoxFuture<'a, Result<bool, Outage>>;

    /// Takes one request from an allowance, or says how long that must wait.
    #[cfg(feature = "http")]
    fn spend<'a>(
        &'a self,
        name: &'a str,
        rate: Rate,
    ) -> BoxFuture<'a, Result<Option<Duration>, Outage>>;
}

#[cfg_attr(not(feature = "store"), allow(dead_code))]
pub(super) struct Reading {
    pub value: Option<String>,
    /// Changes when the store restarts or another takes its place, which may undo writes.
    pub epoch: String,
}

/// `None` stands for no value.
#[cfg_attr(not(feature = "store"), allow(dead_code))]
pub(super) struct Swap<'a> {
    pub name: &'a str,
    pub old: Option<&'a str>,
    pub new: Option<&'a str>,
    /// `None` is for ever.
    pub life: Option<Duration>,
}

/// Why the store cannot be used now. The cause is for whoever runs the server.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "store"), allow(dead_code))]
pub(crate) struct Outage {
    pub cause: String,
}

impl From<Outage> for Error {
    fn from(_: Outage) -> Self {
        Self::new("The server's store is unavailable (--store). Try again shortly.")
    }
}

impl Shared {
    /// Connects only on first use, so that a server starts while its store is down.
    #[cfg(feature = "store")]
    pub fn open(
        url: &SecretString,
        server: &str,
        trust: impl FnOnce() -> Result<ClientConfig, String>,
    ) -> Result<Self, String> {
        let redis = super::redis::Redis::new(url, trust)?;
        Ok(Self {
            address: redis.address.clone(),
            backend: Box::new(redis),
            server: server.to_owned(),
        })
    }

    #[cfg(not(feature = "store"))]
    pub fn open(
        _: &SecretString,
        _: &str,
        _: impl FnOnce() -> Result<ClientConfig, String>,
    ) -> Result<Self, String> {
        Err(
            "--store: this server was built without it. Build with `--features store`, and \
             if Cargo.toml lacks that feature, first add this line under [features]:\n\
             store = [\"openapi2mcp-runtime/store\"]"
                .to_owned(),
        )
    }

    /// Tells nothing of `parts` to whoever cannot guess both them and `key`.
    pub(super) fn name(&self, kind: &str, key: &str, parts: &[&str]) -> String {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        let tag = hmac::sign(&key, json!([kind, parts]).to_string().as_bytes());
        let tag = BASE64_URL_SAFE_NO_PAD.encode(tag);
        format!("openapi2mcp:{}:{kind}:{tag}", self.server)
    }

    /// Takes one request from a caller's allowance at `site`, or says how long they must wait.
    #[cfg(feature = "http")]
    pub async fn spend(
        &self,
        site: &str,
        caller: &str,
        rate: Rate,
    ) -> Result<Option<Duration>, Outage> {
        // No state key is part of it, so replicas count together even if theirs differ.
        let terms = format!("{}/{}", rate.count, rate.period.as_micros());
        let name = self.name("rate", "", &[site, caller, &terms]);
        self.backend.spend(&name, rate).await
    }

    /// Writes a value that lasts a moment, since a store may answer and still take no writes.
    pub async fn probe(&self) -> Result<(), Outage> {
        let id = unique_id().map_err(|error| Outage {
            cause: error.message,
        })?;
        let swap = Swap {
            name: &self.name("probe", "", &[&id]),
            old: None,
            new: Some(&id),
            life: Some(Duration::from_secs(1)),
        };
        self.backend.swap(swap).await.map(drop)
    }
}

pub(super) fn unique_id() -> Result<String, Error> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random::<[u8; 16]>()?))
}
