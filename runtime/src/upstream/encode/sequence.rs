//! A list as a body of a sequential media type.

use serde_json::Value;

use super::style::Problem;
use crate::value::plain;

/// JSON lines, or the records of a JSON text sequence (RFC 7464, 2.2).
pub(super) fn json(items: &[Value], media_type: &str) -> String {
    let is_sequence = media_type.to_ascii_lowercase().contains("json-seq");
    let separator = if is_sequence { "\x1e" } else { "" };
    let mut text = String::new();
    for item in items {
        text.extend([separator, &item.to_string(), "\n"]);
    }
    text
}

/// Server-sent events.
pub(in crate::upstream) fn events(events: &[Value]) -> Result<String, Problem> {
    let mut text = String::new();
    for event in events {
        let fields = event.as_object().ok_or("must be a list of events")?;
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            let value = plain(value);
            if !matches!(&**name, "event" | "data" | "id" | "retry") {
                return Err("has an event with a field besides `event`, `data`, `id` and `retry`");
            }
            if value.contains('\r') || (name != "data" && value.contains('\n')) {
                return Err("has an event with a line break that a stream cannot carry");
            }
            for line in value.split('\n') {
                text.extend([name, ": ", line, "\n"]);
            }
        }
        text.push('\n');
    }
    Ok(text)
}
