//! A token that the server has obtained, and what it is kept under.

use std::time::{Duration, SystemTime};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};

/// How long before its end a token is renewed, if it lasts twice that.
const EARLY: Duration = Duration::from_secs(60);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TokenKey {
    pub credential: String,
    pub scope: String,
    /// A digest of what the token was granted on, such as a password or a caller's own token. It
    /// is as easy to guess as that, so it must not leave the process as it is.
    pub grant: String,
}

/// Times are the wall clock's, which goes on while a laptop sleeps. It is serialized only to be sealed.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Token {
    #[serde(serialize_with = "expose", deserialize_with = "conceal")]
    pub value: SecretString,
    /// Also tells it from the next token under the same key.
    obtained: SystemTime,
    /// `None` if it lasts until the API refuses it.
    pub expires: Option<SystemTime>,
    /// How often its value has changed, as a session's cookies and a refresh token do.
    pub revision: u64,
    /// It came from the shared store, and may have been refused elsewhere long ago.
    #[serde(skip)]
    pub is_adopted: bool,
}

impl Token {
    pub fn new(value: SecretString, expires: Option<SystemTime>) -> Self {
        Self {
            value,
            obtained: SystemTime::now(),
            expires,
            revision: 0,
            is_adopted: false,
        }
    }

    /// One that is an hour old, and has most of a minute left.
    #[cfg(test)]
    pub fn due(value: SecretString) -> Self {
        let now = SystemTime::now();
        Self {
            obtained: now - Duration::from_secs(3600),
            ..Self::new(value, Some(now + Duration::from_secs(59)))
        }
    }

    /// Whether both come from one sign-in.
    pub fn is_same(&self, other: &Self) -> bool {
        self.obtained == other.obtained
    }

    pub fn is_valid(&self, now: SystemTime) -> bool {
        self.expires.is_none_or(|end| now < end)
    }

    /// Whether it is time to get the next one.
    pub fn is_due(&self, now: SystemTime) -> bool {
        let Some(end) = self.expires else {
            return false;
        };
        let life = end.duration_since(self.obtained).unwrap_or_default();
        now + EARLY.min(life / 2) >= end
    }
}

fn expose<S: Serializer>(value: &SecretString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(value.expose_secret())
}

fn conceal<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<SecretString, D::Error> {
    String::deserialize(deserializer).map(Into::into)
}
