//! Counts of what this process did, which [`Metrics::render`] gives in Prometheus' text format.
//!
//! Every label is a tool's name, a status or a fixed word, so no caller can add a series.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::sync::Mutex;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::StatusCode;

use super::reply::{self, Response};
use crate::context::{Trail, lock};

const BUCKETS: [f64; 11] = [
    0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0,
];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    replies: BTreeMap<u16, u64>,
    refusals: BTreeMap<&'static str, u64>,
    api_requests: BTreeMap<u16, u64>,
    tools: BTreeMap<String, ToolCounts>,
}

#[derive(Default)]
struct ToolCounts {
    outcomes: BTreeMap<&'static str, u64>,
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    pub(super) fn count_reply(&self, status: StatusCode) {
        *lock(&self.0).replies.entry(status.as_u16()).or_default() += 1;
    }

    pub(super) fn count_refusal(&self, reason: &'static str) {
        *lock(&self.0).refusals.entry(reason).or_default() += 1;
    }

    pub fn count_call(&self, tool: &str, outcome: &'static str, duration: Duration, trail: &Trail) {
        let mut counts = lock(&self.0);
        for (_, status) in &trail.requests {
            *counts.api_requests.entry(status.unwrap_or(0)).or_default() += 1;
        }
        let tool = counts.tools.entry(tool.to_owned()).or_default();
        *tool.outcomes.entry(outcome).or_default() += 1;
        tool.seconds += duration.as_secs_f64();
        for (count, bound) in tool.buckets.iter_mut().zip(BUCKETS) {
            *count += u64::from(duration.as_secs_f64() <= bound);
        }
    }

    /// Each gauge is a name, its help and its value.
    pub(super) fn render(&self, gauges: &[(&str, &str, usize)]) -> Response {
        let mut text = String::new();
        lock(&self.0)
            .write(&mut text, gauges)
            .expect("a String takes every write");
        reply::typed(
            StatusCode::OK,
            "text/plain; version=0.0.4",
            Full::from(text).boxed(),
        )
    }
}

impl Counts {
    fn write(&self, out: &mut String, gauges: &[(&str, &str, usize)]) -> fmt::Result {
        for (name, help, value) in gauges {
            heading(out, name, "gauge", help)?;
            writeln!(out, "mcp_{name} {value}")?;
        }
        counter(
            out,
            "http_responses_total",
            "HTTP responses.",
            "status",
            &self.replies,
        )?;
        counter(
            out,
            "refusals_total",
            "Requests stopped by a guard.",
            "reason",
            &self.refusals,
        )?;
        counter(
            out,
            "api_requests_total",
            "API requests; 0 is no answer.",
            "status",
            &self.api_requests,
        )?;
        heading(out, "calls_total", "counter", "Tool calls.")?;
        for (tool, counts) in &self.tools {
            for (outcome, count) in &counts.outcomes {
                writeln!(
                    out,
                    r#"mcp_calls_total{{tool="{tool}",outcome="{outcome}"}} {count}"#
                )?;
            }
        }
        let name = "call_duration_seconds";
        heading(out, name, "histogram", "How long tool calls took.")?;
        for (tool, counts) in &self.tools {
            for (bound, count) in BUCKETS.iter().zip(counts.buckets) {
                writeln!(
                    out,
                    r#"mcp_{name}_bucket{{tool="{tool}",le="{bound}"}} {count}"#
                )?;
            }
            let total: u64 = counts.outcomes.values().sum();
            writeln!(
                out,
                r#"mcp_{name}_bucket{{tool="{tool}",le="+Inf"}} {total}"#
            )?;
            writeln!(out, r#"mcp_{name}_sum{{tool="{tool}"}} {}"#, counts.seconds)?;
            writeln!(out, r#"mcp_{name}_count{{tool="{tool}"}} {total}"#)?;
        }
        Ok(())
    }
}

fn heading(out: &mut String, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(out, "# HELP mcp_{name} {help}\n# TYPE mcp_{name} {kind}")
}

fn counter(
    out: &mut String,
    name: &str,
    help: &str,
    label: &str,
    counts: &BTreeMap<impl Display, u64>,
) -> fmt::Result {
    heading(out, name, "counter", help)?;
    counts
        .iter()
        .try_for_each(|(value, count)| writeln!(out, r#"mcp_{name}{{{label}="{value}"}} {count}"#))
}
