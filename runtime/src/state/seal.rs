//! State that travels through the client and cannot be read or altered there, so that any replica
//! can carry on where another stopped.

use std::hash::{BuildHasher, RandomState};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::random::random;
use crate::caller::Caller;
use crate::error::Error;

pub(crate) struct Seal {
    key: LessSafeKey,
    /// Without any secret the key is guessable, and what is opened needs checking like any input.
    pub is_secret: bool,
    /// A random key of this process alone.
    own: RandomState,
}

impl Seal {
    pub fn new<'a>(server: &str, secrets: impl IntoIterator<Item = &'a SecretString>) -> Self {
        let secrets: Vec<&str> = secrets
            .into_iter()
            .map(ExposeSecret::expose_secret)
            .collect();
        let extracted = hkdf::Salt::new(hkdf::HKDF_SHA256, server.as_bytes())
            .extract(secrets.join("\0").as_bytes());
        let key = extracted.expand(&[b"openapi2mcp state 1"], &CHACHA20_POLY1305);
        let key = UnboundKey::from(key.expect("one key is within what HKDF can derive"));
        Self {
            key: LessSafeKey::new(key),
            is_secret: !secrets.is_empty(),
            own: RandomState::new(),
        }
    }

    /// Shows later that this very process has seen `text`, which needs no configured secret.
    pub fn witness(&self, text: &str) -> u64 {
        self.own.hash_one(text)
    }

    /// Seals `state` so that it opens only for the same purpose and caller.
    pub fn close(
        &self,
        state: &impl Serialize,
        purpose: &str,
        caller: &Caller,
    ) -> Result<String, Error> {
        let nonce: [u8; NONCE_LEN] = random()?;
        let mut bytes = serde_json::to_vec(state)?;
        self.key
            .seal_in_place_append_tag(
                Nonce::assume_unique_for_key(nonce),
                binding(purpose, caller),
                &mut bytes,
            )
            .map_err(|_| Error::new("The state is too large to seal."))?;
        bytes.extend(nonce);
        Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
    }

    pub fn open<T: DeserializeOwned>(
        &self,
        sealed: &str,
        purpose: &str,
        caller: &Caller,
    ) -> Option<T> {
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
        let (body, nonce) = bytes.split_last_chunk_mut()?;
        let plain = self.key.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            binding(purpose, caller),
            body,
        );
        serde_json::from_slice(plain.ok()?).ok()
    }

    /// The length of what `close` makes of a state of this many bytes.
    pub fn sealed_size(bytes: usize) -> usize {
        (bytes + NONCE_LEN + CHACHA20_POLY1305.tag_len()).div_ceil(3) * 4
    }
}

fn binding(purpose: &str, caller: &Caller) -> Aad<String> {
    Aad::from(json!([purpose, caller.name]).to_string())
}
