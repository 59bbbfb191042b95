//! State that stays with the server: the tokens that it obtained, and each caller's allowance.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
#[cfg(feature = "http")]
use std::time::{Duration, Instant};

use secrecy::{ExposeSecret, SecretString};

use super::tickets::Tickets;
use super::{Shared, Token, TokenKey};
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Store {
    /// `--store`.
    pub shared: Option<Arc<Shared>>,
    /// With a shared store these are copies, so that a call which has its token asks nobody.
    tokens: Mutex<HashMap<TokenKey, Kept>>,
    pub(super) tickets: Tickets,
    /// When each caller's allowance is whole again, as in the generic cell rate algorithm.
    #[cfg(feature = "http")]
    allowances: Mutex<HashMap<String, Instant>>,
}

struct Kept {
    token: Token,
    /// It stays, so that it is not taken from the shared store again.
    is_refused: bool,
}

/// `count` requests in each `period`, which may all come at once.
#[cfg(feature = "http")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub count: u32,
    pub period: Duration,
}

impl Store {
    pub fn new(shared: Option<Shared>) -> Self {
        Self {
            shared: shared.map(Arc::new),
            ..Self::default()
        }
    }

    /// A token that has not run out, and was not refused.
    pub fn token(&self, key: &TokenKey, now: SystemTime) -> Option<Token> {
        let tokens = lock(&self.tokens);
        let kept = tokens.get(key)?;
        (!kept.is_refused && kept.token.is_valid(now)).then(|| kept.token.clone())
    }

    /// Whether this process has this token already, or has had it.
    pub fn has_seen(&self, key: &TokenKey, token: &Token) -> bool {
        let tokens = lock(&self.tokens);
        let kept = tokens.get(key).map(|kept| &kept.token);
        kept.is_some_and(|own| own.is_same(token) && own.revision >= token.revision)
    }

    pub fn keep_token(&self, key: TokenKey, token: Token) {
        let mut tokens = lock(&self.tokens);
        if tokens.len() == tokens.capacity() {
            let now = SystemTime::now();
            tokens.retain(|_, kept| kept.token.is_valid(now));
        }
        let is_refused = false;
        tokens.insert(key, Kept { token, is_refused });
    }

    /// Keeps a token, unless that revision or a later one is here. Says whether it was new.
    pub fn keep_later(&self, key: &TokenKey, token: &Token) -> bool {
        let mut tokens = lock(&self.tokens);
        let kept = tokens.get(key);
        if kept.is_some_and(|kept| kept.token.revision >= token.revision) {
            return false;
        }
        let (token, is_refused) = (token.clone(), false);
        tokens.insert(key.clone(), Kept { token, is_refused });
        true
    }

    /// Changes a token's value, unless another call has replaced that token already. Gives the
    /// token if it is another by that.
    pub fn update_token(
        &self,
        key: &TokenKey,
        used: &Token,
        change: impl FnOnce(&SecretString) -> SecretString,
    ) -> Option<Token> {
        let mut tokens = lock(&self.tokens);
        let Kept { token, is_refused } = tokens.get_mut(key)?;
        if *is_refused || !token.is_same(used) {
            return None;
        }
        let value = change(&token.value);
        if value.expose_secret() == token.value.expose_secret() {
            return None;
        }
        token.value = value;
        token.revision += 1;
        Some(token.clone())
    }

    /// Gives a token out no more, unless another call has replaced it already.
    pub fn forget_token(&self, key: &TokenKey, refused: &Token) {
        if let Some(kept) = lock(&self.tokens).get_mut(key)
            && kept.token.is_same(refused)
        {
            kept.is_refused = true;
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
