//! The conditions on a step's reply: `require` and `poll`.

use std::ops::RangeInclusive;
use std::time::Duration;

use openapi2mcp_contract::{Poll, Text};

use crate::compile::expressions::Scope;
use crate::compile::paths::Exposure;
use crate::curation::{PollRule, Require};
use crate::diagnostic::{Diagnostics, Origin};

const DEFAULT_INTERVAL: Duration = Duration::from_secs(2);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_TIMES: RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_secs(24 * 3600);

/// The condition, and the template of the error if it does not hold.
pub(super) fn require(
    rule: &Require,
    scope: &mut Scope<'_>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> (Text, Text) {
    let that = scope.expression(&rule.that, &origin.child("that"), diagnostics);
    let otherwise = rule
        .otherwise
        .as_deref()
        .unwrap_or("Its condition does not hold.");
    scope.template(
        otherwise,
        Exposure::Shown,
        &origin.child("else"),
        diagnostics,
    );
    (that.into(), otherwise.to_owned().into())
}

pub(super) fn poll(
    rule: &PollRule,
    scope: &mut Scope<'_>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Poll {
    let until = scope.expression(&rule.until, &origin.child("until"), diagnostics);
    let mut fail = None;
    if let Some(expression) = &rule.fail {
        fail = Some(
            scope
                .expression(expression, &origin.child("fail"), diagnostics)
                .into(),
        );
    }
    let every = duration(rule.every.as_deref(), &origin.child("every"), diagnostics);
    let timeout = duration(
        rule.timeout.as_deref(),
        &origin.child("timeout"),
        diagnostics,
    );
    if timeout.is_some_and(|timeout| timeout > Poll::HOSTS_WAIT) {
        diagnostics.warning(
            &origin.child("timeout"),
            "common hosts cancel a call after 5m, and the model is then not told of its writes",
            "wait for 5m at most, or use the entry from `config`, which gives the host more time",
        );
    }
    Poll {
        until: until.into(),
        fail,
        every: every.unwrap_or(DEFAULT_INTERVAL),
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
    }
}

fn duration(
    text: Option<&str>,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) -> Option<Duration> {
    match humantime::parse_duration(text?) {
        Ok(time) if POLL_TIMES.contains(&time) => Some(time),
        _ => {
            diagnostics.error(
                origin,
                "this is not a time of up to a day",
                "write it as 500ms, 2s or 5m",
            );
            None
        }
    }
}
