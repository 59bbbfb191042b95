//! `traceparent` and `tracestate`, by W3C Trace Context.

use reqwest::header::{HeaderMap, HeaderValue};

const MAX_MEMBERS: usize = 32;
/// The standard asks for 512 at least.
const MAX_STATE_BYTES: usize = 2048;
/// Members over this size are the first to go from a state that is too long.
const LARGE_MEMBER: usize = 128;

/// The span that a request is made under.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parent {
    pub(super) trace_id: u128,
    pub(super) span_id: u64,
    pub(super) flags: u8,
    pub(super) state: Option<String>,
}

impl Parent {
    /// `None` if `traceparent` is invalid. An invalid `tracestate` costs only itself.
    pub fn read(traceparent: &str, tracestate: Option<&str>) -> Option<Self> {
        let mut fields = traceparent.split('-');
        let version = hex(fields.next()?, 2)?;
        let trace_id = hex(fields.next()?, 32)?;
        let span_id = u64::try_from(hex(fields.next()?, 16)?).ok()?;
        let mut flags = u8::try_from(hex(fields.next()?, 2)?).ok()?;
        if version == 0xff || trace_id == 0 || span_id == 0 {
            return None;
        }
        if version > 0 {
            // Of a later version's flags only `sampled` is known, and more fields may follow.
            flags &= 1;
        } else if fields.next().is_some() {
            return None;
        }
        Some(Self {
            trace_id,
            span_id,
            flags,
            state: tracestate.and_then(state),
        })
    }

    #[cfg(feature = "http")]
    pub fn from_headers(headers: &HeaderMap) -> Option<Self> {
        let mut parents = headers.get_all("traceparent").iter();
        let (Some(parent), None) = (parents.next(), parents.next()) else {
            return None;
        };
        let states = headers.get_all("tracestate").iter();
        let states: Result<Vec<&str>, _> = states.map(HeaderValue::to_str).collect();
        Self::read(
            parent.to_str().ok()?,
            Some(&states.unwrap_or_default().join(",")),
        )
    }

    pub(super) fn write(&self, headers: &mut HeaderMap) {
        let (trace_id, span_id, flags) = (self.trace_id, self.span_id, self.flags);
        let parent = format!("00-{trace_id:032x}-{span_id:016x}-{flags:02x}");
        if let Ok(parent) = HeaderValue::try_from(parent) {
            headers.insert("traceparent", parent);
        }
        if let Some(state) = &self.state
            && let Ok(state) = HeaderValue::try_from(state)
        {
            headers.insert("tracestate", state);
        }
    }
}

fn hex(field: &str, digits: usize) -> Option<u128> {
    if field.len() != digits
        || !field
            .bytes()
            .all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
    {
        return None;
    }
    u128::from_str_radix(field, 16).ok()
}

/// The members to pass on, if there are any and all are valid.
fn state(given: &str) -> Option<String> {
    let (mut keys, mut members) = (Vec::new(), Vec::new());
    for member in given.split(',') {
        let member = member.trim_matches([' ', '\t']);
        if member.is_empty() {
            continue;
        }
        let (key, value) = member.split_once('=')?;
        if !is_key(key) || !is_value(value) || keys.len() == MAX_MEMBERS {
            return None;
        }
        // The leftmost is the newest.
        if !keys.contains(&key) {
            members.push(member);
        }
        keys.push(key);
    }
    loop {
        let state = members.join(",");
        if state.len() <= MAX_STATE_BYTES {
            return (!state.is_empty()).then_some(state);
        }
        let large = members.iter().rposition(|own| own.len() > LARGE_MEMBER);
        members.remove(large.unwrap_or(members.len() - 1));
    }
}

fn is_key(key: &str) -> bool {
    key.len() <= 256
        && key.starts_with(|c: char| c.is_ascii_alphanumeric())
        && key
            .bytes()
            .all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'*' | b'/' | b'@'))
}

fn is_value(value: &str) -> bool {
    (1..=256).contains(&value.len()) && value.bytes().all(|c| matches!(c, b' '..=b'~') && c != b'=')
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDS: &str = "0123456789abcdef0123456789abcdef-0123456789abcdef";

    fn passed_on(traceparent: &str) -> Option<String> {
        let mut headers = HeaderMap::new();
        Parent::read(traceparent, None)?.write(&mut headers);
        Some(headers["traceparent"].to_str().unwrap().to_owned())
    }

    #[test]
    fn a_parent_is_passed_on_only_if_it_is_valid() {
        let valid = format!("00-{IDS}-03");
        assert_eq!(passed_on(&valid), Some(valid));
        let later = passed_on(&format!("cc-{IDS}-09-more"));
        assert_eq!(later, Some(format!("00-{IDS}-01")));
        for invalid in [
            format!("ff-{IDS}-01"),
            format!("00-{IDS}-01-more"),
            format!("cc-{IDS}-01.more"),
            format!("00-{IDS}-+1"),
            format!("00-{IDS}"),
            format!("00-{}-01", IDS.to_uppercase()),
            format!("00-{:032}-0123456789abcdef-01", 0),
            format!("00-{:032}-{:016}-01", 1, 0),
            String::new(),
        ] {
            assert_eq!(passed_on(&invalid), None, "{invalid}");
        }
    }

    #[test]
    fn a_state_is_passed_on_only_if_all_of_it_is_valid() {
        assert_eq!(state("a=1 ,\t, t@v= x,a=2").unwrap(), "a=1,t@v= x");
        for invalid in [
            "",
            " , ",
            "a",
            "a=",
            "A=1",
            "@a=1",
            "a=1=2",
            "a=é",
            "a=1\r\nb: 2",
        ] {
            assert_eq!(state(invalid), None, "{invalid}");
        }
        let members = Vec::from_iter((0..33).map(|n| format!("k{n}=v")));
        assert!(state(&members[..32].join(",")).is_some());
        assert_eq!(state(&members.join(",")), None);
    }

    #[test]
    fn a_long_state_loses_its_large_members_and_then_its_last() {
        let members = Vec::from_iter((10..40).map(|n| format!("k{n}={n:095}")));
        let given = format!("large={:0200},{}", 0, members.join(","));
        assert_eq!(state(&given).unwrap(), members[..20].join(","));
    }
}
