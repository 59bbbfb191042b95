//! A program's own log on standard error, which a host need not read.

use std::io::{self, Write};
use std::sync::OnceLock;

use super::sink::{Notices, Sink};

/// Most servers on stdio never log, and need no thread for it.
static SINK: OnceLock<Sink> = OnceLock::new();

const NOTICES: Notices = Notices {
    gap: |count| format!("{count} lines of this log were lost\n"),
    // There is no other place to say it.
    alarm: |_| {},
};

/// Takes each write as whole lines, and never waits for their reader.
pub(crate) struct Log;

impl Write for Log {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let sink = SINK.get_or_init(|| Sink::stderr(NOTICES));
        sink.append(lines.to_vec());
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(sink) = SINK.get() {
            sink.flush();
        }
        Ok(())
    }
}

/// Flushes the log when it is dropped, which a panic does too.
pub(crate) struct FlushLog;

impl Drop for FlushLog {
    fn drop(&mut self) {
        let _ = Log.flush();
    }
}
