//! A refusal does not prove that a token has run out, nor do cookies that a login succeeded. So the
//! server notes where signing in again did not help.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use openapi2mcp_contract::Operation;

use super::source::TokenSource;
use crate::sync::lock;

/// How long a refusal that a new sign-in did not mend causes no further one.
const PAUSE: Duration = Duration::from_secs(300);
/// The server cannot see when a person mends what a command depends on.
const COMMAND_PAUSE: Duration = Duration::from_secs(30);

/// Notes are by grant, so that they hold for no other caller and no other password.
pub(super) struct History {
    pause: Duration,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    /// By grant and route.
    futile: HashMap<(String, String), Instant>,
    /// The grant that worked last.
    proven: String,
    /// The grant whose session was dropped after a write, with no success since.
    dropped: Option<(String, Instant)>,
}

impl History {
    pub fn new(source: &TokenSource) -> Self {
        let pause = match source {
            TokenSource::Command(_) => COMMAND_PAUSE,
            _ => PAUSE,
        };
        let notes = Mutex::default();
        Self { pause, notes }
    }

    pub fn note_success(&self, grant: &str, operation: &Operation) {
        let mut notes = lock(&self.notes);
        grant.clone_into(&mut notes.proven);
        notes.dropped = None;
        if !notes.futile.is_empty() {
            notes.futile.remove(&(grant.to_owned(), operation.route()));
        }
    }

    pub fn note_futile(&self, grant: &str, operation: &Operation) {
        let mut notes = lock(&self.notes);
        notes.dropped = None;
        notes.futile.retain(|_, at| at.elapsed() < self.pause);
        let key = (grant.to_owned(), operation.route());
        notes.futile.insert(key, Instant::now());
    }

    pub fn is_futile(&self, grant: &str, operation: &Operation) -> bool {
        let notes = lock(&self.notes);
        let noted = notes.futile.get(&(grant.to_owned(), operation.route()));
        noted.is_some_and(|at| at.elapsed() < self.pause)
    }

    /// Whether signing in again has failed to help, and nothing has ever worked.
    pub fn may_be_wrong(&self, grant: &str) -> bool {
        let notes = lock(&self.notes);
        let mut futile = notes.futile.iter();
        notes.proven != grant
            && futile.any(|((own, _), at)| own == grant && at.elapsed() < self.pause)
    }

    pub fn note_dropped(&self, grant: &str) {
        lock(&self.notes).dropped = Some((grant.to_owned(), Instant::now()));
    }

    pub fn was_just_dropped(&self, grant: &str) -> bool {
        let notes = lock(&self.notes);
        matches!(&notes.dropped, Some((own, at)) if own == grant && at.elapsed() < self.pause)
    }
}
