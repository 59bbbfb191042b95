//! What the shared store holds of one grant.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::state::{Token, TokenKey, Value};
use crate::upstream::credentials::renewal::{Cause, Failure, digest, pause};

/// How long the store keeps a token that names no end, and any token at most.
const LONGEST_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// How long after its pause a failure still makes the next pause longer.
const MEMORY: Duration = Duration::from_secs(900);

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Record {
    /// By [`slot`].
    pub tokens: BTreeMap<String, Token>,
    setbacks: Vec<Setback>,
    /// The latest refresh token, if the issuer has replaced the first.
    pub successor: Option<Token>,
    /// The store's epoch in which a renewal last ended. In any other, or with none, some replica
    /// may hold a later refresh token than this record does.
    pub settled_in: Option<String>,
    /// The grant is a refresh token, whose successor can be had nowhere else.
    pub is_chain: bool,
}

/// A failed sign-in, which no replica repeats at once.
#[derive(Deserialize, Serialize)]
struct Setback {
    /// So that a mended secret is tried at once.
    grant: String,
    /// `None` is every scope.
    scope: Option<String>,
    message: String,
    until: SystemTime,
    count: u32,
}

pub(super) fn slot(key: &TokenKey, realm: &str) -> String {
    digest([&*key.scope, realm])
}

impl Setback {
    fn holds_for(&self, key: &TokenKey) -> bool {
        self.grant == key.grant && self.scope.as_ref().is_none_or(|own| *own == key.scope)
    }
}

impl Record {
    /// The failure whose pause still lasts.
    pub fn setback(&self, key: &TokenKey) -> Option<Failure> {
        let own = self.setbacks.iter().filter(|own| own.holds_for(key));
        let setback = own.max_by_key(|own| own.until)?;
        let left = setback.until.duration_since(SystemTime::now()).ok()?;
        let cause = match setback.scope {
            Some(_) => Cause::ScopeRefusal,
            None => Cause::Refusal,
        };
        let mut failure = Failure::new(setback.message.clone(), cause);
        failure.pause = Some(left);
        Some(failure)
    }

    /// The pause that this failure earns, after those of every replica.
    pub fn next_pause(&self, key: &TokenKey, failure: &Failure) -> Duration {
        pause(failure.cause, self.failures(key) + 1)
    }

    fn failures(&self, key: &TokenKey) -> u32 {
        let own = self.setbacks.iter().filter(|own| own.holds_for(key));
        own.map(|own| own.count).max().unwrap_or(0)
    }

    pub fn note(&mut self, key: &TokenKey, slot: &str, outcome: &Result<Token, Failure>) {
        let (now, count) = (SystemTime::now(), self.failures(key) + 1);
        self.tokens.retain(|_, token| token.is_valid(now));
        self.setbacks
            .retain(|own| !own.holds_for(key) && own.until + MEMORY > now);
        match outcome {
            Ok(token) => drop(self.tokens.insert(slot.to_owned(), token.clone())),
            Err(failure) => self.setbacks.push(Setback {
                grant: key.grant.clone(),
                scope: (failure.cause == Cause::ScopeRefusal).then(|| key.scope.clone()),
                message: failure.message.clone(),
                until: now + pause(failure.cause, count),
                count,
            }),
        }
    }

    /// Takes a later revision of a token that it has.
    pub fn revise(&mut self, slot: &str, token: &Token) {
        if let Some(own) = self.tokens.get_mut(slot)
            && own.is_same(token)
            && own.revision < token.revision
        {
            *own = token.clone();
        }
    }

    pub fn is_behind(&self, successor: &Token) -> bool {
        let own = self.successor.as_ref();
        own.is_none_or(|own| own.revision < successor.revision)
    }
}

impl Value for Record {
    fn life(&self) -> Option<Duration> {
        if self.is_chain {
            return None;
        }
        let now = SystemTime::now();
        let tokens = self.tokens.values();
        let ends = tokens
            .map(|token| token.expires.unwrap_or(now + LONGEST_LIFE))
            .chain(self.setbacks.iter().map(|own| own.until + MEMORY));
        let left = ends.max().unwrap_or(now).duration_since(now);
        Some(left.unwrap_or_default().min(LONGEST_LIFE))
    }
}
