//! Tells from the API's replies when a session in cookies has ended.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use openapi2mcp_contract::{Operation, words};
use url::Url;

use crate::sync::lock;
use crate::upstream::encode::Request;
use crate::upstream::send::redirect_target;
use crate::upstream::transport::Received;

/// How long a refusal that a new session did not mend causes no further login.
const FUTILE_FOR: Duration = Duration::from_secs(300);

/// What a reply says of the session that its request carried.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Fine,
    /// Frameworks answer an ended session as they do a forbidden request.
    Refused,
    /// A redirect to a login page, before the API did anything.
    TurnedAway,
    /// The same after a write, which may have ended the session itself.
    Ended,
}

impl Standing {
    pub fn of(request: &Request<'_>, received: &Received) -> Self {
        // 419 and 440 are Laravel's and IIS's own words for it.
        if matches!(received.status.as_u16(), 401 | 403 | 419 | 440) {
            return Self::Refused;
        }
        let Some(target) = redirect_target(received, &request.url) else {
            return Self::Fine;
        };
        if !is_login_page(&target) {
            return Self::Fine;
        }
        let path = request.url.path();
        let leads_back = target.query_pairs().any(|(_, value)| value.contains(path));
        if leads_back || request.method.is_safe() {
            Self::TurnedAway
        } else {
            Self::Ended
        }
    }
}

pub(super) fn is_login_page(url: &Url) -> bool {
    let page = url.path().trim_end_matches('/').rsplit('/').next();
    let name = page.unwrap_or_default().split('.').next();
    let name: String = words::split(name.unwrap_or_default()).collect();
    matches!(&*name, "login" | "logon" | "signin")
}

/// Cookies do not prove that a login succeeded, nor a 403 that it has run out. So the server notes
/// where signing in again did not help.
#[derive(Default)]
pub(super) struct History(Mutex<Notes>);

#[derive(Default)]
struct Notes {
    /// What the notes are about. Another password starts them afresh.
    grant: String,
    has_worked: bool,
    futile: HashMap<String, Instant>,
}

impl History {
    pub fn note_success(&self, grant: &str) {
        self.with(grant, |notes| notes.has_worked = true);
    }

    pub fn note_futile(&self, grant: &str, operation: &Operation) {
        self.with(grant, |notes| {
            notes.futile.insert(operation.route(), Instant::now());
        });
    }

    /// Until a session has worked, the password may be wrong, and no operation gets another try.
    pub fn is_futile(&self, grant: &str, operation: &Operation) -> bool {
        self.with(grant, |notes| {
            notes.futile.retain(|_, at| at.elapsed() < FUTILE_FOR);
            if notes.has_worked {
                notes.futile.contains_key(&operation.route())
            } else {
                !notes.futile.is_empty()
            }
        })
    }

    fn with<T>(&self, grant: &str, work: impl FnOnce(&mut Notes) -> T) -> T {
        let mut notes = lock(&self.0);
        if notes.grant != grant {
            *notes = Notes {
                grant: grant.to_owned(),
                ..Notes::default()
            };
        }
        work(&mut notes)
    }
}
