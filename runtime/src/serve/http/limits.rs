//! How often callers may call, and how many calls run at once: [`Limits::admit`].

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Options;
use super::reply::{Reason, Refusal};
use crate::error::Error;
use crate::settings::parse_duration;
use crate::state::{Rate, Store};
use crate::sync::lock;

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
    /// How many calls each caller has in flight.
    callers: Mutex<HashMap<String, usize>>,
    store: Arc<Store>,
    /// `--public-url`, which tells servers of one name apart in a shared store.
    site: String,
    /// Counts the calls in flight.
    pub calls: TaskTracker,
}

/// A place among the calls in flight, until it is dropped.
pub(super) struct Slot {
    limits: Arc<Limits>,
    caller: String,
    _counted: TaskTrackerToken,
}

impl Limits {
    pub fn new(options: &Options, store: Arc<Store>) -> Self {
        Self {
            rate: options.rate_limit,
            max_calls: options.max_calls,
            max_calls_per_caller: options.max_calls_per_caller.unwrap_or(usize::MAX),
            callers: Mutex::default(),
            store,
            site: options
                .public_url
                .clone()
                .map(String::from)
                .unwrap_or_default(),
            calls: TaskTracker::new(),
        }
    }

    pub async fn admit(self: &Arc<Self>, caller: String, now: Instant) -> Result<Slot, Refusal> {
        let slot = self.admit_here(caller, now)?;
        let (Some(rate), Some(shared)) = (self.rate, &self.store.shared) else {
            return Ok(slot);
        };
        // Boxed, so that a server with no store carries no room for it in every request.
        match Box::pin(shared.spend(&self.site, &slot.caller, rate)).await {
            Ok(None) => Ok(slot),
            Ok(Some(wait)) => Err(too_often(rate, wait)),
            Err(outage) => Err(Refusal::new(
                Reason::StoreUnavailable,
                Error::from(outage).message,
            )),
        }
    }

    /// By the limits that this process counts.
    fn admit_here(self: &Arc<Self>, caller: String, now: Instant) -> Result<Slot, Refusal> {
        let mut callers = lock(&self.callers);
        if self.calls.len() >= self.max_calls {
            let message = format!("{} calls are in flight (--max-calls).", self.max_calls);
            return Err(Refusal::new(Reason::MaxCalls, message));
        }
        let calls = callers.get(&caller).copied().unwrap_or(0);
        if calls >= self.max_calls_per_caller {
            let message = format!("You have {calls} calls in flight (--max-calls-per-caller).");
            return Err(Refusal::new(Reason::MaxCallsPerCaller, message));
        }
        if let Some(rate) = self.rate
            && self.store.shared.is_none()
            && let Err(wait) = self.store.spend(&caller, rate, now)
        {
            return Err(too_often(rate, wait));
        }
        callers.insert(caller.clone(), calls + 1);
        Ok(Slot {
            limits: Arc::clone(self),
            caller,
            _counted: self.calls.token(),
        })
    }
}

fn too_often(rate: Rate, wait: Duration) -> Refusal {
    let (count, period) = (rate.count, humantime::format_duration(rate.period));
    let message = format!("You may make {count} requests in {period} (--rate-limit).");
    Refusal::new(Reason::RateLimit, message).retry_after(wait)
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut callers = lock(&self.limits.callers);
        match callers.get_mut(&self.caller) {
            Some(calls) if *calls > 1 => *calls -= 1,
            _ => drop(callers.remove(&self.caller)),
        }
    }
}
