//! The audit log: a JSON line for each call.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use openapi2mcp_contract::naming::clip;
use rmcp::model::RequestId;
use serde_json::{Value, json};

use super::record::Record;
use crate::sync::lock;

pub(super) struct AuditLog(Mutex<Box<dyn Write + Send>>);

impl AuditLog {
    /// Appends to the file at `path`, or with `-` writes to standard error.
    pub fn open(path: &Path) -> Result<Self, String> {
        if path == "-" {
            return Ok(Self(Mutex::new(Box::new(io::stderr()))));
        }
        match OpenOptions::new().create(true).append(true).open(path) {
            Ok(file) => Ok(Self(Mutex::new(Box::new(file)))),
            Err(error) => Err(format!(
                "--audit-log: cannot open {}: {error}",
                path.display()
            )),
        }
    }

    pub fn append(&self, record: &Record<'_>) {
        // One write for each line, so that processes can share a file.
        let line = format!("{}\n", line(record));
        if let Err(error) = lock(&self.0).write_all(line.as_bytes()) {
            tracing::error!("cannot write the audit log: {error}");
        }
    }
}

fn line(record: &Record<'_>) -> Value {
    let Record { subject, trail, .. } = record;
    let requests = trail.requests.iter();
    let requests = requests.map(|sent| json!({"operation": sent.route, "status": sent.status}));
    let request_id = match subject.request_id {
        RequestId::Number(id) => json!(id),
        RequestId::String(id) => json!(clip(id, 128)),
    };
    json!({
        "time": humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        "caller": subject.caller,
        "tool": subject.tool,
        "outcome": record.outcome.word(),
        "request_id": request_id,
        "trace_id": subject.traceparent.and_then(|parent| parent.split('-').nth(1)),
        "duration_ms": record.duration.as_micros() as f64 / 1000.0,
        "requests": requests.collect::<Value>(),
        "withheld": trail.withheld,
    })
}
