//! State that stays with the server: the tokens that it obtained, and each caller's allowance.

use std::collections::HashMap;
use std::sync::Mutex;
#[cfg(feature = "http")]
use std::time::Duration;
use std::time::Instant;

use secrecy::{ExposeSecret, SecretString};

use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Store {
    tokens: Mutex<HashMap<TokenKey, Token>>,
    /// When each caller's allowance is whole again, as in the generic cell rate algorithm.
    #[cfg(feature = "http")]
    allowances: Mutex<HashMap<String, Instant>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TokenKey {
    pub credential: String,
    pub scope: String,
}

#[derive(Clone)]
pub(crate) struct Token {
    pub value: SecretString,
    /// `None` if it lasts until the API refuses it.
    pub renew_at: Option<Instant>,
}

/// `count` requests in each `period`, which may all come at once.
#[cfg(feature = "http")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub count: u32,
    pub period: Duration,
}

impl Store {
    /// A token that is not yet due for renewal.
    pub fn token(&self, key: &TokenKey, now: Instant) -> Option<SecretString> {
        let tokens = lock(&self.tokens);
        let token = tokens.get(key)?;
        if token.renew_at.is_some_and(|due| due <= now) {
            return None;
        }
        Some(token.value.clone())
    }

    pub fn keep_token(&self, key: TokenKey, token: Token) {
        lock(&self.tokens).insert(key, token);
    }

    /// Goes by its value, since another call may have replaced it already.
    pub fn forget_token(&self, refused: &SecretString) {
        let refused = refused.expose_secret();
        lock(&self.tokens).retain(|_, token| token.value.expose_secret() != refused);
    }

    /// Takes one request from a caller's allowance, or says how long they must wait.
    #[cfg(feature = "http")]
    pub fn spend(&self, caller: &str, rate: Rate, now: Instant) -> Result<(), Duration> {
        let mut allowances = lock(&self.allowances);
        // Forgetting the idle before the table grows keeps it as small as the active are few.
        if allowances.len() == allowances.capacity() {
            allowances.retain(|_, whole_at| *whole_at > now);
        }
        let whole_at = allowances.entry(caller.to_owned()).or_insert(now);
        let later = now.max(*whole_at) + rate.period / rate.count;
        if later > now + rate.period {
            return Err(later - (now + rate.period));
        }
        *whole_at = later;
        Ok(())
    }
}

#[cfg(all(test, feature = "http"))]
mod tests {
    use super::*;

    fn rate(count: u32, seconds: u64) -> Rate {
        let period = Duration::from_secs(seconds);
        Rate { count, period }
    }

    #[test]
    fn an_allowance_comes_back_evenly() {
        let (store, start) = (Store::default(), Instant::now());
        let admitted = [0, 0, 0, 29, 30, 30, 500, 500, 500].map(|second| {
            let now = start + Duration::from_secs(second);
            store.spend("a", rate(2, 60), now).is_ok()
        });
        assert_eq!(
            admitted,
            [true, true, false, false, true, false, true, true, false]
        );
    }

    #[test]
    fn idle_callers_are_forgotten() {
        let (store, start) = (Store::default(), Instant::now());
        for second in 0..1000 {
            let now = start + Duration::from_secs(second);
            store.spend(&second.to_string(), rate(1, 1), now).unwrap();
        }
        assert!(lock(&store.allowances).len() < 10);
    }
}
