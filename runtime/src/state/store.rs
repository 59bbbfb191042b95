//! State that stays with the server: the tokens that it obtained, and each caller's allowance.

use std::collections::HashMap;
use std::sync::Mutex;
#[cfg(feature = "http")]
use std::time::Instant;
use std::time::{Duration, SystemTime};

use secrecy::SecretString;

use crate::sync::lock;

/// How long before its end a token is renewed, if it lasts twice that.
const EARLY: Duration = Duration::from_secs(60);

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
    /// A digest of what the token was granted on, such as a password or a caller's own token. It
    /// is as easy to guess as that, so it must not leave the process as it is.
    pub grant: String,
}

/// Times are the wall clock's, which goes on while a laptop sleeps.
#[derive(Clone)]
pub(crate) struct Token {
    pub value: SecretString,
    /// Also tells it from the next token under the same key.
    obtained: SystemTime,
    /// `None` if it lasts until the API refuses it.
    pub expires: Option<SystemTime>,
}

impl Token {
    pub fn new(value: SecretString, expires: Option<SystemTime>) -> Self {
        Self {
            value,
            obtained: SystemTime::now(),
            expires,
        }
    }

    /// One that is an hour old, and has most of a minute left.
    #[cfg(test)]
    pub fn due(value: SecretString) -> Self {
        let now = SystemTime::now();
        Self {
            value,
            obtained: now - Duration::from_secs(3600),
            expires: Some(now + Duration::from_secs(59)),
        }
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

/// `count` requests in each `period`, which may all come at once.
#[cfg(feature = "http")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub count: u32,
    pub period: Duration,
}

impl Store {
    /// A token that has not run out.
    pub fn token(&self, key: &TokenKey, now: SystemTime) -> Option<Token> {
        let tokens = lock(&self.tokens);
        tokens.get(key).filter(|token| token.is_valid(now)).cloned()
    }

    pub fn keep_token(&self, key: TokenKey, token: Token) {
        let mut tokens = lock(&self.tokens);
        if tokens.len() == tokens.capacity() {
            let now = SystemTime::now();
            tokens.retain(|_, token| token.is_valid(now));
        }
        tokens.insert(key, token);
    }

    /// Changes a token's value, unless another call has replaced that token already.
    pub fn update_token(
        &self,
        key: &TokenKey,
        used: &Token,
        change: impl FnOnce(&SecretString) -> SecretString,
    ) {
        if let Some(token) = lock(&self.tokens).get_mut(key)
            && token.obtained == used.obtained
        {
            token.value = change(&token.value);
        }
    }

    /// Forgets a token, unless another call has replaced it already.
    pub fn forget_token(&self, key: &TokenKey, refused: &Token) {
        let mut tokens = lock(&self.tokens);
        if tokens
            .get(key)
            .is_some_and(|token| token.obtained == refused.obtained)
        {
            tokens.remove(key);
        }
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
