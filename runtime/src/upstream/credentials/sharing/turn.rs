//! One replica's sign-in: it takes another's token, or waits for its turn and gets one for all.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::future::BoxFuture;
use tokio::time::{Instant, sleep};

use super::keeper::Chain;
use super::record::{Record, slot};
use crate::error::Error;
use crate::state::{Entry, Store, Token, TokenKey};
use crate::upstream::credentials::renewal::Failure;

const POLL: Duration = Duration::from_millis(50);
/// The time that other replicas get to put back a refresh token, or the lock of a renewal that is
/// under way. An issuer that sees a spent token may end the whole sign-in.
const GRACE: Duration = Duration::from_secs(3);

type Outcome = Result<Token, Failure>;

pub(super) struct Turn {
    pub entry: Arc<Entry>,
    /// If the sign-in spends a refresh token.
    pub chain: Option<Arc<Chain>>,
    /// This process's own.
    pub store: Arc<Store>,
    pub key: TokenKey,
    pub realm: String,
    /// Of the wait for another replica.
    pub deadline: Instant,
}

/// What to do, by the record.
enum Next {
    Return(Outcome),
    Wait,
    /// With the store's epoch.
    SignIn(Record, String),
}

/// Since when the store has been in this state, with a refresh token that may not be the latest.
#[derive(Default)]
struct Doubt(Option<((String, bool), Instant)>);

impl Doubt {
    fn lasts(&mut self, record: &Record, epoch: &str) -> bool {
        if record.settled_in.as_deref() == Some(epoch) {
            self.0 = None;
            return false;
        }
        // Each further loss, of the store or of the record, earns the whole time again.
        let state = (epoch.to_owned(), record.is_chain);
        self.0.take_if(|(earlier, _)| *earlier != state);
        let (_, since) = self.0.get_or_insert((state, Instant::now()));
        since.elapsed() < GRACE
    }
}

impl Turn {
    pub async fn sign_in(self, mut run: BoxFuture<'static, Outcome>) -> Outcome {
        let mut doubt = Doubt::default();
        while Instant::now() < self.deadline {
            match self.attempt(&mut run, &mut doubt).await {
                Ok(Some(outcome)) => return outcome,
                Ok(None) => sleep(POLL).await,
                Err(error) => return Err(unpaused(error)),
            }
        }
        Err(unpaused(Error::new(
            "Another replica's sign-in has not ended.",
        )))
    }

    /// `None` if it must wait. An error is the store's, and then `run` has not begun.
    async fn attempt(
        &self,
        run: &mut BoxFuture<'static, Outcome>,
        doubt: &mut Doubt,
    ) -> Result<Option<Outcome>, Error> {
        match self.next(doubt).await? {
            Next::Return(outcome) => return Ok(Some(outcome)),
            Next::Wait => return Ok(None),
            Next::SignIn(..) => {}
        }
        let Some(lease) = self.entry.try_lock().await? else {
            return Ok(None);
        };
        let work = async {
            // Another may have ended its turn just before this one began.
            match self.next(doubt).await? {
                Next::Return(outcome) => Ok(Some(outcome)),
                Next::Wait => Ok(None),
                Next::SignIn(record, epoch) => self.lead(run, &record, &epoch).await.map(Some),
            }
        };
        lease.during(work).await
    }

    async fn next(&self, doubt: &mut Doubt) -> Result<Next, Error> {
        let (record, epoch) = self.entry.read::<Record>().await?;
        if let Some(chain) = &self.chain {
            chain.learn(&record);
        }
        if let Some(token) = self.news(&record)
            && !token.is_due(SystemTime::now())
        {
            return Ok(Next::Return(Ok(token)));
        }
        if let Some(failure) = record.setback(&self.key) {
            return Ok(Next::Return(self.news(&record).ok_or(failure)));
        }
        if self.chain.is_some() && doubt.lasts(&record, &epoch) {
            return Ok(Next::Wait);
        }
        Ok(Next::SignIn(record, epoch))
    }

    /// The record's token, unless it has run out or is the one that is to be replaced.
    fn news(&self, record: &Record) -> Option<Token> {
        let mut token = record.tokens.get(&slot(&self.key, &self.realm))?.clone();
        if !token.is_valid(SystemTime::now()) || self.store.has_seen(&self.key, &token) {
            return None;
        }
        token.is_adopted = true;
        Some(token)
    }

    async fn lead(
        &self,
        run: &mut BoxFuture<'static, Outcome>,
        record: &Record,
        epoch: &str,
    ) -> Result<Outcome, Error> {
        if let Some(chain) = &self.chain {
            // If the answer does not reach the store, the others must know that they may lack it.
            let begin = |record: &mut Record| {
                chain.teach(record);
                record.settled_in = None;
            };
            self.entry.update(begin).await?;
        }
        let mut outcome = run.await;
        if let Err(failure) = &mut outcome {
            failure.pause = Some(record.next_pause(&self.key, failure));
        }
        let end = |record: &mut Record| {
            record.note(&self.key, &slot(&self.key, &self.realm), &outcome);
            if let Some(chain) = &self.chain {
                chain.teach(record);
                record.settled_in = Some(epoch.to_owned());
            }
        };
        // The token is good even so, and the keeper brings a refresh token to the store later.
        let _ = self.entry.update(end).await;
        Ok(outcome.or_else(|failure| self.news(record).ok_or(failure)))
    }
}

/// Nothing was asked of the issuer, so the next call may try again.
fn unpaused(error: Error) -> Failure {
    let mut failure = Failure::from(error);
    failure.pause = Some(Duration::ZERO);
    failure
}
