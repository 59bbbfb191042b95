//! The filters that expressions have beside minijinja's own. A missing value stays missing.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex_lite::{Captures, Regex, RegexBuilder};

use super::operand::{Members, Operand};
use super::values::{Manner, operand, view, without_heads};
use super::{IN_TEXT, recoding};

/// The most JSON that `fromjson` reads, since its value takes twenty times as much.
const MAX_JSON: usize = 4 << 20;
/// The most text that a filter makes.
const MAX_TEXT: usize = 64 << 20;
const MAX_MATCHES: usize = 100_000;
/// Each search may read on to the end of the text, and `regex_lite` does not tell how far it read.
const MAX_SEARCHING: Duration = Duration::from_secs(2);
const MAX_PATTERN: usize = 256 << 10;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(super) fn add(environment: &mut Environment<'static>) {
    // minijinja's own goes through serde, which does not know exact numbers.
    environment.add_filter("tojson", to_json);
    environment.add_filter("body", without_heads);
    environment.add_filter("fromjson", |state: &State, value: &Value| {
        on_text(value, |text| from_json(state, text))
    });
    environment.add_filter("merge", merge);
    environment.add_filter("b64encode", |state: &State, value: &Value| {
        on_text(value, |text| to_base64(state, text))
    });
    environment.add_filter("b64decode", |state: &State, value: &Value| {
        on_text(value, |text| from_base64(state, text))
    });
    environment.add_filter("urlencode", url_encode);
    environment.add_filter("regex_search", regex_search);
    environment.add_filter("regex_findall", regex_findall);
    environment.add_filter("regex_replace", regex_replace);
    environment.add_test("matching", is_matching);
}

pub(super) fn invalid() -> Error {
    ErrorKind::InvalidOperation.into()
}

pub(super) fn on_text(
    value: &Value,
    work: impl FnOnce(&str) -> Option<Value>,
) -> Result<Value, Error> {
    if value.is_undefined() || value.is_none() {
        return Ok(value.clone());
    }
    operand(value).as_plain().and_then(work).ok_or_else(invalid)
}

/// Inside a longer text a missing value is `null`, since JSON has no gaps.
fn to_json(state: &State, value: &Value) -> Value {
    if value.is_undefined() && state.lookup(IN_TEXT).is_none() {
        return value.clone();
    }
    operand(value).to_json_text().into()
}

fn from_json(state: &State, text: &str) -> Option<Value> {
    if text.len() > MAX_JSON {
        return None;
    }
    let text = recoding::screen(state, text.to_owned())?;
    let json: serde_json::Value = text.parse().ok()?;
    Some(view((&json).into(), Manner::default()))
}

fn merge(base: &Value, changes: &Value) -> Result<Value, Error> {
    let (Some(mut merged), Some(given)) = (members(base), members(changes)) else {
        return Err(invalid());
    };
    for (name, member) in given {
        // An input that was not given changes nothing.
        if !changes.get_attr(&name)?.is_undefined() {
            merged.insert(name, member);
        }
    }
    Ok(view(merged.into(), Manner::default()))
}

fn members(value: &Value) -> Option<Members> {
    match operand(value).body() {
        Operand::Record(record) => Some(record.members()),
        _ => None,
    }
}

fn to_base64(state: &State, text: &str) -> Option<Value> {
    recoding::note_encoded(state, text);
    (text.len() <= MAX_TEXT).then(|| STANDARD.encode(text).into())
}

/// Takes either alphabet, with or without padding and line breaks.
fn from_base64(state: &State, text: &str) -> Option<Value> {
    let digits = text.replace(['\r', '\n'], "");
    let digits = digits.replace('-', "+").replace('_', "/");
    let bytes = STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()?;
    Some(recoding::screen(state, String::from_utf8(bytes).ok()?)?.into())
}

/// Text as one component of a URL, and a record as a query.
fn url_encode(state: &State, value: &Value) -> Result<Value, Error> {
    let Some(members) = members(value) else {
        return on_text(value, |text| {
            recoding::note_encoded(state, text);
            Some(percent_encoded(text)?.into())
        });
    };
    let mut pairs = Vec::new();
    for (name, member) in members {
        let text = match (&member, member.as_plain()) {
            (Operand::Null, _) => continue,
            (_, Some(plain)) => {
                recoding::note_encoded(state, plain);
                percent_encoded(plain)
            }
            (_, None) => percent_encoded(&member.to_json_text()),
        };
        let (name, text) = percent_encoded(&name).zip(text).ok_or_else(invalid)?;
        pairs.push(format!("{name}={text}"));
    }
    Ok(pairs.join("&").into())
}

fn percent_encoded(text: &str) -> Option<String> {
    (text.len() <= MAX_TEXT).then(|| utf8_percent_encode(text, RESERVED).to_string())
}

/// A pattern may come from an input, so only the latest is remembered.
pub(super) fn regex(pattern: &str) -> Result<Regex, regex_lite::Error> {
    thread_local!(static LATEST: RefCell<Option<Regex>> = const { RefCell::new(None) });
    LATEST.with_borrow_mut(|latest| match latest {
        Some(regex) if regex.as_str() == pattern => Ok(regex.clone()),
        _ => {
            let regex = RegexBuilder::new(pattern).size_limit(MAX_PATTERN).build()?;
            Ok(latest.insert(regex).clone())
        }
    })
}

/// Each match, and `None` once the search has taken too long.
fn matches<'t>(regex: &Regex, text: &'t str) -> impl Iterator<Item = Option<Captures<'t>>> {
    let started = Instant::now();
    let found = regex.captures_iter(text).enumerate();
    // One search alone is linear.
    found.map(move |(index, found)| {
        (index == 0 || started.elapsed() < MAX_SEARCHING).then_some(found)
    })
}

/// The first group of a match, or all of it if the pattern has none.
fn first_group(found: &Captures<'_>) -> Value {
    let group = found.get(usize::from(found.len() > 1));
    group.map_or("", |part| part.as_str()).into()
}

fn regex_search(value: &Value, pattern: &str) -> Result<Value, Error> {
    on_text(value, |text| {
        let regex = regex(pattern).ok()?;
        let first = regex.captures(text);
        Some(first.as_ref().map_or(Value::UNDEFINED, first_group))
    })
}

fn regex_findall(value: &Value, pattern: &str) -> Result<Value, Error> {
    on_text(value, |text| {
        let regex = regex(pattern).ok()?;
        let found = matches(&regex, text).take(MAX_MATCHES + 1);
        let found = found.map(|found| found.as_ref().map(first_group));
        let found: Vec<Value> = found.collect::<Option<_>>()?;
        (found.len() <= MAX_MATCHES).then(|| found.into())
    })
}

fn regex_replace(value: &Value, pattern: &str, replacement: &str) -> Result<Value, Error> {
    on_text(value, |text| {
        let (mut replaced, mut end) = (String::new(), 0);
        let regex = regex(pattern).ok()?;
        for found in matches(&regex, text) {
            let found = found?;
            let whole = found.get(0)?;
            let most = whole.len().saturating_mul(replacement.matches('$').count());
            if replaced.len().saturating_add(most) > MAX_TEXT {
                return None;
            }
            replaced += &text[end..whole.start()];
            found.expand(replacement, &mut replaced);
            end = whole.end();
        }
        Some((replaced + &text[end..]).into())
    })
}

fn is_matching(value: &Value, pattern: &str) -> Result<bool, Error> {
    let regex = regex(pattern).map_err(|_| invalid())?;
    let value = operand(value);
    Ok(value.as_plain().is_some_and(|text| regex.is_match(text)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::expression::Scope;

    fn scope() -> Scope {
        let config = r#"{"retries": 3, "rate": 1.50, "tags": ["a"]}"#;
        Scope::with("a", &json!({"config": config, "log": "E12 and E7"}))
    }

    #[test]
    fn each_filter_gives_its_value() {
        for (expression, value) in [
            (
                "a.config | fromjson | merge({'retries': 5, 'tags': a.gone}) | tojson",
                json!(r#"{"retries":5,"rate":1.50,"tags":["a"]}"#),
            ),
            ("'né?>' | b64encode", json!("bsOpPz4=")),
            ("'bsOp\\nPz4' | b64decode", json!("né?>")),
            ("'a b/c-é' | urlencode", json!("a%20b%2Fc-%C3%A9")),
            (
                "{'q': 'a&b', 'n': 2, 'x': a.gone} | urlencode",
                json!("q=a%26b&n=2"),
            ),
            ("a.log | regex_search('E([0-9]+)')", json!("12")),
            ("a.log | regex_findall('E[0-9]+')", json!(["E12", "E7"])),
            (
                "a.log | regex_replace('E([0-9]+)', '<$1>')",
                json!("<12> and <7>"),
            ),
            (
                "[a.log, 'x', none] | select('matching', '^E')",
                json!(["E12 and E7"]),
            ),
        ] {
            assert_eq!(scope().value(expression), Ok(Some(value)), "{expression}");
        }
    }

    #[test]
    fn what_is_missing_stays_so_and_what_is_wrong_fails() {
        for expression in ["a.gone | b64encode", "a.log | regex_search('z')"] {
            assert_eq!(scope().value(expression), Ok(None), "{expression}");
        }
        for expression in [
            "a.log | fromjson",
            "a.gone | merge({'b': 1})",
            "'/w==' | b64decode",
            "a.log is matching('(')",
        ] {
            assert!(scope().value(expression).is_err(), "{expression}");
        }
    }
}
