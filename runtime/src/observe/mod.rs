//! Who observes a call. Each call is one [`Observation`], whose [`Record`] goes to every one of
//! the [`Observers`] when it ends. A record holds names and statuses, never a value.

mod audit;
#[cfg(feature = "http")]
pub(crate) mod metrics;
mod record;

use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

pub(crate) use record::{Outcome, Subject, Trail};

use crate::sync::lock;
use audit::AuditLog;
use record::Record;

pub(crate) struct Observers {
    audit_log: Option<AuditLog>,
    #[cfg(feature = "http")]
    pub metrics: metrics::Metrics,
}

impl Observers {
    pub fn new(audit_log: Option<&Path>) -> Result<Self, String> {
        Ok(Self {
            audit_log: audit_log.map(AuditLog::open).transpose()?,
            #[cfg(feature = "http")]
            metrics: metrics::Metrics::default(),
        })
    }

    pub fn begin<'a>(&'a self, subject: Subject<'a>, trail: &'a Mutex<Trail>) -> Observation<'a> {
        Observation {
            observers: self,
            subject,
            trail,
            started: Instant::now(),
            outcome: Outcome::Cancelled,
        }
    }

    fn tell(&self, record: &Record<'_>) {
        #[cfg(feature = "http")]
        self.metrics.count_call(record);
        if let Some(log) = &self.audit_log {
            log.append(record);
        }
    }
}

/// A call under way. One that is dropped before [`Observation::end`] was cancelled.
pub(crate) struct Observation<'a> {
    observers: &'a Observers,
    subject: Subject<'a>,
    trail: &'a Mutex<Trail>,
    started: Instant,
    outcome: Outcome,
}

impl Observation<'_> {
    pub fn end(mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}

impl Drop for Observation<'_> {
    fn drop(&mut self) {
        self.observers.tell(&Record {
            subject: &self.subject,
            outcome: self.outcome,
            duration: self.started.elapsed(),
            trail: &lock(self.trail),
        });
    }
}
