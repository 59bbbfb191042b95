//! Who observes a call. Each call is one [`Observation`], whose [`Record`] goes to every one of
//! the [`Observers`] when it ends. A record holds names and statuses, and no value but the
//! arguments that a tool's `audit` names.

mod audit;
mod log;
#[cfg(feature = "http")]
pub(crate) mod metrics;
mod record;
mod sink;
mod trace;

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

pub(crate) use log::{FlushLog, Log};
pub(crate) use record::{Outcome, Subject, Trail};
pub(crate) use trace::{Destination, Outgoing, Parent, Trace};

use crate::sync::lock;
use audit::AuditLog;
use record::Record;
use trace::Tracer;

/// How long a cancelled call may take to end. One that is filtering a large reply finishes that.
const CANCELLING: Duration = Duration::from_secs(10);

pub(crate) struct Observers {
    audit_log: Option<AuditLog>,
    tracer: Option<Tracer>,
    #[cfg(feature = "http")]
    pub metrics: metrics::Metrics,
    /// Counted only while there are records to keep.
    under_way: AtomicUsize,
    stopped: CancellationToken,
}

impl Observers {
    /// `variable` gives the value of one of OpenTelemetry's variables.
    pub fn new(
        name: &str,
        audit_log: Option<&Path>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        Ok(Self {
            audit_log: audit_log.map(AuditLog::open).transpose()?,
            tracer: trace::start(name, variable),
            #[cfg(feature = "http")]
            metrics: metrics::Metrics::default(),
            under_way: AtomicUsize::new(0),
            stopped: CancellationToken::new(),
        })
    }

    /// Whether anything would be lost if the process ended without a [`flush`](Self::flush).
    pub fn keep_records(&self) -> bool {
        self.audit_log.is_some() || self.tracer.is_some()
    }

    pub fn has_audit_log(&self) -> bool {
        self.audit_log.is_some()
    }

    pub fn begin<'a>(&'a self, subject: Subject<'a>, trail: &'a Mutex<Trail>) -> Observation<'a> {
        if self.keep_records() {
            self.under_way.fetch_add(1, Ordering::SeqCst);
        }
        if let Some(tracer) = &self.tracer {
            subject.trace.begin_call(tracer, &subject);
        }
        Observation {
            observers: self,
            subject,
            trail,
            started: Instant::now(),
            outcome: Outcome::Cancelled,
        }
    }

    /// Cancels the calls that are under way, and any that follow.
    pub fn stop(&self) {
        self.stopped.cancel();
    }

    /// Blocks until the calls have ended and their records are out, within a limit for each wait.
    pub fn flush(&self) {
        let deadline = Instant::now() + CANCELLING;
        while self.under_way.load(Ordering::SeqCst) > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        let left = self.under_way.load(Ordering::SeqCst);
        if left > 0 {
            tracing::error!("{left} calls have not ended, and are not on record");
        }
        if let Some(log) = &self.audit_log {
            log.flush();
        }
        if let Some(tracer) = &self.tracer {
            tracer.flush();
        }
    }

    #[cfg(feature = "http")]
    pub fn render_metrics(&self, gauges: &[metrics::Gauge]) -> String {
        let lost = self.audit_log.as_ref().map(AuditLog::lost);
        self.metrics.render(gauges, lost)
    }

    fn tell(&self, record: &Record<'_>) {
        #[cfg(feature = "http")]
        self.metrics.count_call(record);
        if !self.keep_records() {
            return;
        }
        if let Some(log) = &self.audit_log {
            log.append(record);
        }
        record.subject.trace.end_call(record.outcome);
        self.under_way.fetch_sub(1, Ordering::SeqCst);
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
    /// Runs `call`, which gives `None` if it is cancelled, as it also is by [`Observers::stop`].
    pub async fn unless_stopped<T>(&self, call: impl Future<Output = Option<T>>) -> Option<T> {
        if !self.observers.keep_records() {
            return call.await;
        }
        self.observers.stopped.run_until_cancelled(call).await?
    }

    pub fn end(mut self, outcome: Outcome) {
        self.outcome = match outcome {
            Outcome::Error if self.subject.is_barred => Outcome::Refused,
            outcome => outcome,
        };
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
