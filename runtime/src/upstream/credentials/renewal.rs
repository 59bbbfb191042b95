//! Keeps obtained tokens fresh. A sign-in is shared by the calls that wait for it and outlives
//! them, and one that failed is not repeated at once.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::future::BoxFuture;
use reqwest::StatusCode;
use ring::digest::{Context, SHA256};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, timeout_at};

use crate::error::Error;
use crate::filter::Secrets;
use crate::state::{Store, Token, TokenKey};
use crate::sync::lock;
use crate::upstream::send::retry_after;
use crate::upstream::transport::{Fault, Received, Transport};
use crate::value::plain;

/// The least time that a sign-in gets, since its answer may hold the only copy of a token.
const SIGN_IN_TIME: Duration = Duration::from_secs(60);
/// How long a call waits for an early renewal before it goes on with the old token.
const EARLY_WAIT: Duration = Duration::from_secs(2);
/// The first pause and the longest. Each further failure doubles it.
const AFTER_REFUSAL: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(900));
const AFTER_TROUBLE: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));

/// What a sign-in needs once its call is gone.
#[derive(Clone)]
pub(crate) struct Services {
    pub transport: Arc<Transport>,
    pub store: Arc<Store>,
    pub secrets: Arc<Secrets>,
}

impl Services {
    pub(super) fn deadline(&self) -> Instant {
        self.transport.deadline().max(Instant::now() + SIGN_IN_TIME)
    }

    /// `party` names the other side in an error, which must hold no URL.
    pub(super) async fn send(
        &self,
        request: reqwest::Request,
        party: &str,
    ) -> Result<Received, Failure> {
        let outcome = self.transport.attempt(request, self.deadline()).await;
        outcome.map_err(|fault| {
            Failure::trouble(match fault {
                Fault::Unreachable(cause) => format!("{party} could not be reached: {cause}."),
                Fault::Lost(cause) => format!("{party} gave no whole answer: {cause}."),
                Fault::TimedOut => format!("{party} did not answer in time."),
                Fault::TooLarge(_) | Fault::Busy(_) => format!("{party} gave too large a reply."),
            })
        })
    }
}

/// How to get one token. Nothing happens unless the [`Renewer`] finds that it is needed.
pub(super) struct SignIn {
    pub key: TokenKey,
    pub reach: Reach,
    pub run: BoxFuture<'static, Result<Token, Failure>>,
}

/// Whom a sign-in serves, where replicas share a store.
pub(super) enum Reach {
    /// It depends on this machine, as a command or a stored login does.
    Process,
    Replicas,
    /// The same, and it spends the refresh token whose latest successor is kept under this key.
    Refresh(TokenKey),
}

/// Why a sign-in gave no token.
pub(super) struct Failure {
    /// Whole sentences, with nothing secret in them.
    pub message: String,
    pub cause: Cause,
    /// OAuth's `error`.
    pub code: Option<String>,
    /// In place of the pause that this process would work out.
    pub pause: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// The same request would be refused again, and might lock an account.
    Refusal,
    /// The same, but other scopes may be granted.
    ScopeRefusal,
    /// It may pass. The other side may say when.
    Trouble(Option<Duration>),
}

impl Failure {
    pub fn refusal(message: impl Into<String>) -> Self {
        Self::new(message.into(), Cause::Refusal)
    }

    pub fn trouble(message: impl Into<String>) -> Self {
        Self::new(message.into(), Cause::Trouble(None))
    }

    /// A reply that is no success. Its body is never shown, since it may quote what was sent.
    pub fn of_reply(message: String, received: &Received) -> Self {
        let status = received.status;
        let may_pass = status.is_server_error()
            || status == StatusCode::TOO_MANY_REQUESTS
            || status == StatusCode::REQUEST_TIMEOUT;
        if may_pass {
            return Self::new(message, Cause::Trouble(retry_after(&received.headers)));
        }
        Self::refusal(message)
    }

    pub fn new(message: String, cause: Cause) -> Self {
        Self {
            message,
            cause,
            code: None,
            pause: None,
        }
    }

    /// Adds the next step, if it is the user who must take it.
    pub fn advising(mut self, advice: &str) -> Self {
        if self.cause == Cause::Refusal {
            self.message = format!("{} {advice}", self.message);
        }
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::trouble(error.message)
    }
}

/// The last failure of a sign-in, and the pause that it earned.
struct Setback {
    message: String,
    at: Instant,
    until: Instant,
    count: u32,
}

/// By the scope that they hold for; `None` is every scope.
type Setbacks = HashMap<Option<String>, Setback>;

/// Whoever signs in holds the lock.
type Turn = Arc<tokio::sync::Mutex<Setbacks>>;

/// Renews the tokens of one credential.
#[derive(Default)]
pub(super) struct Renewer {
    /// By grant, so that callers do not wait for each other, and a mended password is tried at once.
    turns: Mutex<HashMap<String, Turn>>,
}

impl Renewer {
    /// The caller bounds the wait. `deadline` only keeps an early renewal from using up its time.
    pub async fn token(
        &self,
        sign_in: SignIn,
        store: &Arc<Store>,
        deadline: Instant,
    ) -> Result<Token, String> {
        let Some(old) = store.token(&sign_in.key, SystemTime::now()) else {
            return self.renew(sign_in, store).await;
        };
        if !old.is_due(SystemTime::now()) || self.turn(&sign_in.key).try_lock().is_err() {
            return Ok(old);
        }
        let now = Instant::now();
        let patience = now + EARLY_WAIT.min((deadline - now) / 4);
        match timeout_at(patience, self.renew(sign_in, store)).await {
            Ok(Ok(token)) => Ok(token),
            _ => Ok(old),
        }
    }

    async fn renew(&self, sign_in: SignIn, store: &Arc<Store>) -> Result<Token, String> {
        let asked = Instant::now();
        let setbacks = self.turn(&sign_in.key).lock_owned().await;
        let now = SystemTime::now();
        if let Some(token) = store.token(&sign_in.key, now)
            && !token.is_due(now)
        {
            return Ok(token);
        }
        for scope in [None, Some(sign_in.key.scope.clone())] {
            if let Some(setback) = setbacks.get(&scope)
                && (setback.at > asked || setback.until > Instant::now())
            {
                return Err(setback.explain());
            }
        }
        // A task of its own goes on when the call is cancelled, and so loses no rotated token.
        let task = tokio::spawn(run(sign_in, setbacks, Arc::clone(store)));
        task.await
            .unwrap_or_else(|_| Err("It failed with an internal error.".to_owned()))
    }

    fn turn(&self, key: &TokenKey) -> Turn {
        let mut turns = lock(&self.turns);
        if turns.len() == turns.capacity() {
            turns.retain(|_, turn| Arc::strong_count(turn) > 1 || has_recent_setback(turn));
        }
        Arc::clone(turns.entry(key.grant.clone()).or_default())
    }

    /// Waits for the sign-ins that have begun.
    pub async fn settle(&self) {
        let turns: Vec<Turn> = lock(&self.turns).values().cloned().collect();
        for turn in turns {
            if turn.try_lock().is_err() {
                tracing::info!("Waiting for a renewal of the stored login before stopping");
                drop(turn.lock().await);
            }
        }
    }
}

async fn run(
    SignIn { key, run, .. }: SignIn,
    mut setbacks: OwnedMutexGuard<Setbacks>,
    store: Arc<Store>,
) -> Result<Token, String> {
    let failure = match run.await {
        Ok(token) => {
            setbacks.remove(&None);
            setbacks.remove(&Some(key.scope.clone()));
            store.keep_token(key, token.clone());
            return Ok(token);
        }
        Err(failure) => failure,
    };
    let scope = (failure.cause == Cause::ScopeRefusal).then_some(key.scope);
    let count = setbacks.get(&scope).map_or(0, |earlier| earlier.count) + 1;
    let now = Instant::now();
    let setback = Setback {
        message: failure.message,
        at: now,
        until: now + failure.pause.unwrap_or(pause(failure.cause, count)),
        count,
    };
    let message = setback.explain();
    tracing::debug!("cannot sign in for {}", key.credential);
    setbacks.insert(scope, setback);
    Err(message)
}

fn has_recent_setback(turn: &Turn) -> bool {
    let Ok(setbacks) = turn.try_lock() else {
        return true;
    };
    let mut ends = setbacks.values().map(|setback| setback.until);
    ends.any(|until| until.elapsed() < AFTER_REFUSAL.1)
}

/// The wait after the `count`th failure in a row.
pub(super) fn pause(cause: Cause, count: u32) -> Duration {
    let ((first, longest), doublings) = match cause {
        Cause::Refusal | Cause::ScopeRefusal => (AFTER_REFUSAL, count - 1),
        Cause::Trouble(Some(asked)) => return asked.min(AFTER_REFUSAL.1),
        // One hiccup fails only the calls that waited for it.
        Cause::Trouble(None) if count == 1 => return Duration::ZERO,
        Cause::Trouble(None) => (AFTER_TROUBLE, count - 2),
    };
    longest.min(first * 2u32.pow(doublings.min(16)))
}

impl Setback {
    fn explain(&self) -> String {
        let mut text = self.message.clone();
        let seconds = (self.until - Instant::now()).as_millis().div_ceil(1000);
        if seconds > 0 {
            let _ = write!(text, " The server waits {seconds}s before it tries again.");
        }
        text
    }
}

/// Stands for what a token is granted on, such as a password, without holding it.
pub(super) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.len() as u64).to_le_bytes());
        context.update(part.as_bytes());
    }
    BASE64_URL_SAFE_NO_PAD.encode(context.finish())
}

/// A token that lasts `expires_in` seconds, else as long as it says itself, else until a 401.
pub(super) fn expiring(value: SecretString, expires_in: &Value) -> Token {
    let expires = after_seconds(SystemTime::now(), expires_in).or_else(|| own_expiry(&value));
    Token::new(value, expires)
}

pub(super) fn after_seconds(start: SystemTime, seconds: &Value) -> Option<SystemTime> {
    start.checked_add(Duration::try_from_secs_f64(plain(seconds).parse().ok()?).ok()?)
}

/// A JWT's `exp`. One that has passed shows only that a clock is wrong, and the API decides.
fn own_expiry(token: &SecretString) -> Option<SystemTime> {
    let claims = token.expose_secret().split('.').nth(1)?;
    let claims = BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?;
    let claims: Value = serde_json::from_slice(&claims).ok()?;
    let expiry = after_seconds(SystemTime::UNIX_EPOCH, &claims["exp"])?;
    (expiry > SystemTime::now()).then_some(expiry)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::{pending, ready};
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn only_a_renewal_that_succeeds_replaces_a_token_that_is_due() {
        let key = TokenKey {
            credential: "DESK".to_owned(),
            scope: String::new(),
            grant: String::new(),
        };
        for (run, expected) in [
            (ready(Err(Failure::refusal("No."))).boxed(), "old"),
            (pending().boxed(), "old"),
            (ready(Ok(Token::new("new".into(), None))).boxed(), "new"),
        ] {
            let store = Arc::<Store>::default();
            store.keep_token(key.clone(), Token::due("old".into()));
            let (renewer, key) = (Renewer::default(), key.clone());
            let deadline = Instant::now() + Duration::from_secs(1);
            let reach = Reach::Process;
            let token = renewer
                .token(SignIn { key, reach, run }, &store, deadline)
                .await;
            assert_eq!(token.unwrap().value.expose_secret(), expected);
        }
    }

    #[test]
    fn pauses_double_up_to_a_limit() {
        let counts = [1, 2, 3, 4, 100];
        let refusals = counts.map(|count| pause(Cause::Refusal, count).as_secs());
        assert_eq!(refusals, [30, 60, 120, 240, 900]);
        let troubles = counts.map(|count| pause(Cause::Trouble(None), count).as_secs());
        assert_eq!(troubles, [0, 1, 2, 4, 30]);
        assert_eq!(pause(Cause::Trouble(Some(Duration::MAX)), 1).as_secs(), 900);
    }

    #[test]
    fn a_jwt_says_when_it_expires_unless_the_reply_does() {
        let expiry = |exp: u64, expires_in: Value| {
            let claims = BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": exp}).to_string());
            expiring(format!("e30.{claims}.c2ln").into(), &expires_in).expires
        };
        let far = SystemTime::UNIX_EPOCH + Duration::from_secs(9_000_000_000);
        assert_eq!(expiry(9_000_000_000, Value::Null), Some(far));
        assert!(expiry(9_000_000_000, json!("60")).unwrap() < far);
        assert_eq!(expiry(1, Value::Null), None);
        assert_eq!(expiry(1, json!(-1)), None);
    }
}
