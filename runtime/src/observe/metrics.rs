//! Counts of what this process did, which [`Metrics::render`] gives in Prometheus' text format.
//!
//! Every label is a tool's name, a status or a fixed word, so no caller can add a series.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};
use std::sync::Mutex;

use super::record::{Outcome, Record};
use crate::sync::lock;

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
    outcomes: BTreeMap<Outcome, u64>,
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

/// A value that is read when the metrics are, and not counted up.
pub(crate) struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub value: usize,
}

impl Metrics {
    pub fn count_reply(&self, status: u16) {
        *lock(&self.0).replies.entry(status).or_default() += 1;
    }

    pub fn count_refusal(&self, reason: &'static str) {
        *lock(&self.0).refusals.entry(reason).or_default() += 1;
    }

    pub(super) fn count_call(&self, record: &Record<'_>) {
        let mut counts = lock(&self.0);
        for request in &record.trail.requests {
            *counts
                .api_requests
                .entry(request.status.unwrap_or(0))
                .or_default() += 1;
        }
        let name = record.subject.tool.unwrap_or_default();
        let seconds = record.duration.as_secs_f64();
        let tool = counts.tools.entry(name.to_owned()).or_default();
        *tool.outcomes.entry(record.outcome).or_default() += 1;
        tool.seconds += seconds;
        for (count, bound) in tool.buckets.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= bound);
        }
    }

    /// `lost_lines` are those of the audit log, if there is one.
    pub(super) fn render(&self, gauges: &[Gauge], lost_lines: Option<u64>) -> String {
        let mut text = String::new();
        let written = lock(&self.0).write(&mut text, gauges, lost_lines);
        written.expect("a String takes every write");
        text
    }
}

impl Counts {
    fn write(&self, out: &mut String, gauges: &[Gauge], lost_lines: Option<u64>) -> fmt::Result {
        for Gauge { name, help, value } in gauges {
            heading(out, name, "gauge", help)?;
            writeln!(out, "mcp_{name} {value}")?;
        }
        if let Some(count) = lost_lines {
            let name = "audit_lines_lost_total";
            heading(out, name, "counter", "Audit lines that were not written.")?;
            writeln!(out, "mcp_{name} {count}")?;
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
                let outcome = outcome.word();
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
