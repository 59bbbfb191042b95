//! What observers are told of a call.

use std::time::Duration;

use openapi2mcp_contract::Operation;
use rmcp::model::RequestId;
use serde_json::{Map, Value};

use super::trace::Trace;

pub(crate) struct Record<'a> {
    pub subject: &'a Subject<'a>,
    pub outcome: Outcome,
    pub duration: Duration,
    pub trail: &'a Trail,
}

/// Who called what.
pub(crate) struct Subject<'a> {
    pub caller: Option<&'a str>,
    /// Only a name of the server's own: what a client makes up could be anything.
    pub tool: Option<&'a str>,
    /// It is called through search by a caller who does not have it.
    pub is_barred: bool,
    #[cfg_attr(not(feature = "otlp"), expect(dead_code))]
    pub method: &'static str,
    pub request_id: &'a RequestId,
    pub trace: &'a Trace,
}

/// In the order of their words, which is that of the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    /// The person was asked, and the answer will come with another call.
    Asked,
    Cancelled,
    Error,
    Ok,
    /// The caller has no such tool.
    Refused,
}

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::Cancelled => "cancelled",
            Self::Error => "error",
            Self::Ok => "ok",
            Self::Refused => "refused",
        }
    }
}

/// What a call did. It holds no value, except for `arguments` and a dry run's request.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    pub requests: Vec<Attempt>,
    /// The routes of the writes that succeeded.
    pub writes: Vec<String>,
    pub withheld: Vec<String>,
    /// Those that the tool's `audit` names, filtered.
    pub arguments: Option<Map<String, Value>>,
    pub unsent: Option<String>,
    /// The API redirected a request to its login page.
    pub met_login_page: bool,
}

#[derive(Debug)]
pub(crate) struct Attempt {
    pub route: String,
    /// `None` until it is answered.
    pub status: Option<u16>,
}

impl Trail {
    /// Notes a request before it is sent, so that a cancelled call still shows it.
    pub fn begin(&mut self, operation: &Operation) -> usize {
        self.requests.push(Attempt {
            route: operation.route(),
            status: None,
        });
        self.requests.len() - 1
    }
}
