//! How often callers may call, and how many calls run at once: [`Limits::admit`].

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hyper::StatusCode;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Options;
use super::reply::Refusal;
use crate::context::lock;
use crate::settings::parse_duration;

/// `count` requests in each `period`, which may all come at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    count: u32,
    period: Duration,
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (count, period) = text.split_once('/').unwrap_or_default();
        let period = parse_duration(period).or_else(|_| parse_duration(&format!("1{period}")));
        match (count.parse(), period) {
            (Ok(count @ 1..), Ok(period)) => Ok(Self { count, period }),
            _ => Err("give a rate such as 20/s, 600/m or 100/10s"),
        }
    }
}

pub(super) struct Limits {
    rate: Option<Rate>,
    max_calls: usize,
    max_calls_per_caller: usize,
    callers: Mutex<HashMap<String, Usage>>,
    /// Counts the calls in flight.
    pub calls: TaskTracker,
}

struct Usage {
    calls: usize,
    /// When the caller's allowance is whole again, as in the generic cell rate algorithm.
    rested: Instant,
}

/// A place among the calls in flight, until it is dropped.
pub(super) struct Slot {
    limits: Arc<Limits>,
    caller: String,
    _counted: TaskTrackerToken,
}

impl Limits {
    pub fn new(options: &Options) -> Self {
        Self {
            rate: options.rate_limit,
            max_calls: options.max_calls,
            max_calls_per_caller: options.max_calls_per_caller.unwrap_or(usize::MAX),
            callers: Mutex::default(),
            calls: TaskTracker::new(),
        }
    }

    pub fn admit(self: &Arc<Self>, caller: String, now: Instant) -> Result<Slot, Refusal> {
        let mut callers = lock(&self.callers);
        if self.calls.len() >= self.max_calls {
            let message = format!("{} calls are in flight (--max-calls).", self.max_calls);
            return Err(Refusal::unavailable("max_calls", message));
        }
        // Forgetting the idle before the table grows keeps it as small as the active are few.
        if callers.len() == callers.capacity() {
            callers.retain(|_, usage| usage.calls > 0 || usage.rested > now);
        }
        let usage = callers.entry(caller.clone()).or_insert(Usage {
            calls: 0,
            rested: now,
        });
        if usage.calls >= self.max_calls_per_caller {
            let message = format!(
                "You have {} calls in flight (--max-calls-per-caller).",
                usage.calls
            );
            return Err(too_many("max_calls_per_caller", message, Duration::ZERO));
        }
        if let Some(Rate { count, period }) = self.rate {
            let rested = usage.rested.max(now) + period / count;
            if rested > now + period {
                let shown = humantime::format_duration(period);
                let message = format!("You may make {count} requests in {shown} (--rate-limit).");
                return Err(too_many("rate_limit", message, rested - (now + period)));
            }
            usage.rested = rested;
        }
        usage.calls += 1;
        Ok(Slot {
            limits: Arc::clone(self),
            caller,
            _counted: self.calls.token(),
        })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(usage) = lock(&self.limits.callers).get_mut(&self.caller) {
            usage.calls -= 1;
        }
    }
}

fn too_many(reason: &'static str, message: String, wait: Duration) -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, reason, message).retry_after(wait)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(rate: &str) -> Arc<Limits> {
        let (rate, callers, calls) = (rate.parse().ok(), Mutex::default(), TaskTracker::new());
        Arc::new(Limits {
            rate,
            max_calls: 9,
            max_calls_per_caller: 9,
            callers,
            calls,
        })
    }

    #[test]
    fn an_allowance_comes_back_evenly() {
        let (limits, start) = (limits("2/m"), Instant::now());
        let admitted = [0, 0, 0, 29, 30, 30, 500, 500, 500].map(|second| {
            limits
                .admit("a".into(), start + Duration::from_secs(second))
                .is_ok()
        });
        assert_eq!(
            admitted,
            [true, true, false, false, true, false, true, true, false]
        );
    }

    #[test]
    fn idle_callers_are_forgotten() {
        let (limits, start) = (limits("1/s"), Instant::now());
        for second in 0..1000 {
            limits
                .admit(second.to_string(), start + Duration::from_secs(second))
                .unwrap();
        }
        assert!(lock(&limits.callers).len() < 10);
    }
}
