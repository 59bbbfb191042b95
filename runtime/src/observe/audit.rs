//! A record of each call, from [`Audit::begin`] until it is dropped: who called what, and which
//! requests followed. It holds names and statuses, never a value.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Instant, SystemTime};

use rmcp::model::RequestId;
use serde_json::{Value, json};

use crate::context::{Context, lock};
use crate::engine::{Arguments, Engine};
use openapi2mcp_contract::Tool;
use openapi2mcp_contract::naming;

pub(crate) struct Audit {
    log: Option<Mutex<Box<dyn Write + Send>>>,
    #[cfg(feature = "http")]
    pub metrics: crate::serve::http::Metrics,
}

/// A call under way. One that is dropped with no outcome was cancelled.
pub(crate) struct Record<'a> {
    audit: &'a Audit,
    context: &'a Context,
    /// Only a name of the server's own: what a client makes up could be anything.
    tool: Option<&'a str>,
    request_id: &'a RequestId,
    started: Instant,
    pub outcome: &'static str,
}

impl Audit {
    /// Appends to the file at `path`, or with `-` writes to standard error.
    pub fn open(path: Option<&Path>) -> Result<Self, String> {
        let log: Option<Mutex<Box<dyn Write + Send>>> = match path {
            None => None,
            Some(path) if path == "-" => Some(Mutex::new(Box::new(io::stderr()))),
            Some(path) => {
                let file = OpenOptions::new().create(true).append(true).open(path);
                let file = file.map_err(|error| {
                    format!("--audit-log: cannot open {}: {error}", path.display())
                })?;
                Some(Mutex::new(Box::new(file)))
            }
        };
        Ok(Self {
            log,
            #[cfg(feature = "http")]
            metrics: Default::default(),
        })
    }

    pub fn begin<'a>(
        engine: &'a Engine,
        name: &str,
        arguments: &Arguments,
        context: &'a Context,
        request_id: &'a RequestId,
    ) -> Record<'a> {
        let exposed = |name: &str| engine.tool(name).map(|Tool { name, .. }| &**name);
        // A call through search is recorded as a call of the tool that it names.
        let target = arguments
            .get("name")
            .and_then(Value::as_str)
            .filter(|_| [naming::CALL_READ_TOOL, naming::CALL_WRITE_TOOL].contains(&name));
        let own = naming::OWN_TOOLS.iter().copied().find(|own| *own == name);
        let tool = exposed(name).or_else(|| target.and_then(exposed)).or(own);
        Record {
            audit: &engine.audit,
            context,
            tool,
            request_id,
            started: Instant::now(),
            outcome: "cancelled",
        }
    }
}

impl Record<'_> {
    fn line(&self) -> Value {
        let trail = self.context.trail();
        let requests = trail
            .requests
            .iter()
            .map(|(route, status)| json!({"operation": route, "status": status}));
        let request_id = match self.request_id {
            RequestId::Number(id) => json!(id),
            RequestId::String(id) => json!(naming::clip(id, 128)),
        };
        json!({
            "time": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            "caller": self.context.caller.name,
            "tool": self.tool,
            "outcome": self.outcome,
            "request_id": request_id,
            "trace_id": self.context.traceparent.as_ref().and_then(|parent| parent.split('-').nth(1)),
            "duration_ms": self.started.elapsed().as_micros() as f64 / 1000.0,
            "requests": requests.collect::<Value>(),
            "withheld": trail.withheld,
        })
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        #[cfg(feature = "http")]
        self.audit.metrics.count_call(
            self.tool.unwrap_or_default(),
            self.outcome,
            self.started.elapsed(),
            &self.context.trail(),
        );
        let Some(log) = &self.audit.log else { return };
        // One write for each line, so that processes can share a file.
        let line = format!("{}\n", self.line());
        if let Err(error) = lock(log).write_all(line.as_bytes()) {
            tracing::error!("cannot write the audit log: {error}");
        }
    }
}
