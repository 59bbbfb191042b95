//! The audit log: a JSON line for each call.

use std::path::Path;
use std::time::SystemTime;

use openapi2mcp_contract::naming::clip;
use rmcp::model::RequestId;
use serde_json::{Value, json};

use super::record::Record;
use super::sink::{Notices, Sink};

const NOTICES: Notices = Notices {
    gap: |count| format!("{}\n", json!({"time": now(), "lost": count})),
    alarm: |cause| tracing::error!("cannot write the audit log, so its lines are lost: {cause}"),
};

pub(super) struct AuditLog(Sink);

impl AuditLog {
    /// Appends to the file at `path`, or with `-` writes to standard error.
    pub fn open(path: &Path) -> Result<Self, String> {
        if path == "-" {
            return Ok(Self(Sink::stderr(NOTICES)));
        }
        Sink::file(path, NOTICES)
            .map(Self)
            .map_err(|error| format!("--audit-log: cannot open {}: {error}", path.display()))
    }

    pub fn append(&self, record: &Record<'_>) {
        self.0.append(format!("{}\n", line(record)).into_bytes());
    }

    pub fn lost(&self) -> u64 {
        self.0.lost()
    }

    pub fn flush(&self) {
        let lost = self.0.flush() + self.lost();
        if lost > 0 {
            tracing::error!("the audit log has lost {lost} lines since the server started");
        }
    }
}

fn now() -> String {
    humantime::format_rfc3339_millis(SystemTime::now()).to_string()
}

fn line(record: &Record<'_>) -> Value {
    let Record { subject, trail, .. } = record;
    let requests = trail.requests.iter();
    let requests = requests.map(|sent| json!({"operation": sent.route, "status": sent.status}));
    let request_id = match subject.request_id {
        RequestId::Number(id) => json!(id),
        RequestId::String(id) => json!(clip(id, 128)),
    };
    let mut line = json!({
        "time": now(),
        "caller": subject.caller,
        "tool": subject.tool,
        "outcome": record.outcome.word(),
        "request_id": request_id,
        "trace_id": subject.trace.id().map(|id| format!("{id:032x}")),
        "duration_ms": record.duration.as_micros() as f64 / 1000.0,
        "requests": requests.collect::<Value>(),
        "withheld": trail.withheld,
    });
    if let Some(arguments) = &trail.arguments {
        line["arguments"] = arguments.clone().into();
    }
    line
}
