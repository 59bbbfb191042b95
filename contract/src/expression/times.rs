//! `now()`, and arithmetic on times. A time is RFC 3339, a date, or seconds since 1970.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use minijinja::{Environment, State, Value};
use regex_lite::Regex;

use super::filters::on_text;

/// Where this is defined, the clock stands still at it.
pub(super) const NOW: &str = "the time";
/// The start of the year 10000, which RFC 3339 cannot write.
const END: Duration = Duration::from_secs(253_402_300_800);

pub(super) fn add(environment: &mut Environment<'static>) {
    environment.add_function("now", |state: &State| {
        state.lookup(NOW).unwrap_or_else(|| now().into())
    });
    environment.add_filter("timestamp", |value: &Value| {
        on_text(value, |text| Some(read(text)?.as_secs().into()))
    });
    environment.add_filter("rfc3339", |value: &Value| {
        on_text(value, |text| written(read(text)?))
    });
    environment.add_filter("add_time", |value: &Value, span: &str| {
        on_text(value, |text| written(moved(read(text)?, span)?))
    });
}

pub(super) fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// The time since 1970. One that names no offset is in UTC.
fn read(text: &str) -> Option<Duration> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(?:Z|([+-]\d\d):?(\d\d))?)?$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let Some(parts) = TIME.captures(text) else {
        return Duration::try_from_secs_f64(text.parse().ok()?).ok();
    };
    let clock = parts.get(2).map_or("00:00:00", |clock| clock.as_str());
    let local = humantime::parse_rfc3339(&format!("{}T{clock}Z", &parts[1])).ok()?;
    let local = local.duration_since(UNIX_EPOCH).ok()?;
    let Some(hours) = parts.get(3) else {
        return Some(local);
    };
    let (sign, hours) = hours.as_str().split_at(1);
    let back = if sign == "+" { '-' } else { '+' };
    moved(local, &format!("{back}{hours}h {}m", &parts[4]))
}

/// `span` is such as `90m` or `-1d`.
pub(super) fn length(span: &str) -> Option<Duration> {
    humantime::parse_duration(span.trim_start_matches(['+', '-'])).ok()
}

fn moved(time: Duration, span: &str) -> Option<Duration> {
    let length = length(span)?;
    if span.starts_with('-') {
        time.checked_sub(length)
    } else {
        time.checked_add(length)
    }
}

fn written(time: Duration) -> Option<Value> {
    if time >= END {
        return None;
    }
    let text = humantime::format_rfc3339_seconds(UNIX_EPOCH + time);
    Some(text.to_string().into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::expression::Scope;

    #[test]
    fn times_are_read_moved_and_written() {
        for (expression, value) in [
            ("'1970-01-02' | timestamp", json!(86400)),
            ("'1970-01-01T05:30:07.25+05:30' | timestamp", json!(7)),
            ("86400 | rfc3339", json!("1970-01-02T00:00:00Z")),
            (
                "'2032-03-01 00:00:00-0100' | add_time('-1d')",
                json!("2032-02-29T01:00:00Z"),
            ),
            ("now() | add_time('1h') > now()", json!(true)),
        ] {
            let got = Scope::default().value(expression);
            assert_eq!(got, Ok(Some(value)), "{expression}");
        }
        for expression in ["'soon' | timestamp", "1e18 | rfc3339", "0 | add_time('x')"] {
            assert!(Scope::default().value(expression).is_err(), "{expression}");
        }
    }
}
