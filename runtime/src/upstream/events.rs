//! An event stream as a list of events, as OpenAPI 3.2 models it: [`list`].

use openapi2mcp_contract::Envelope;
use serde_json::{Map, Value};

use crate::filter::tree::{Document, Syntax};
use crate::filter::{Content, Reply};

pub(super) fn list(reply: &mut Reply<'_>) {
    let Content::Text(text, Some(Syntax::Events)) = &reply.content else {
        return;
    };
    let events: Vec<String> = parse(text).map(|event| event.to_string()).collect();
    let json = format!("[{}]", events.join(","));
    reply.content = Content::Json(Document::read(json, Syntax::Json));
    // What the spec declares of a reply still holds for a document in an event's data.
    reply.envelope.get_or_insert(Envelope::Closed("data"));
}

/// By "Interpreting an event stream" in HTML, but the last event needs no empty line after it.
fn parse(text: &str) -> impl Iterator<Item = Value> {
    let lines = text.split('\n');
    let mut lines = lines.flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    std::iter::from_fn(move || {
        let mut event = Map::new();
        for line in lines.by_ref() {
            if !line.is_empty() {
                add_field(&mut event, line);
            } else if event.contains_key("data") {
                break;
            } else {
                event.clear();
            }
        }
        event.contains_key("data").then(|| event.into())
    })
}

fn add_field(event: &mut Map<String, Value>, line: &str) {
    let (name, value) = line.split_once(':').unwrap_or((line, ""));
    let value = value.strip_prefix(' ').unwrap_or(value);
    let value = match (name, event.get_mut(name)) {
        ("data", Some(Value::String(data))) => return data.extend(["\n", value]),
        ("data" | "event", _) => value.into(),
        ("id", _) if !value.contains('\0') => value.into(),
        ("retry", _)
            if !value.starts_with('+')
                && let Ok(wait) = value.parse::<u64>() =>
        {
            wait.into()
        }
        _ => return,
    };
    event.insert(name.to_owned(), value);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::upstream::encode::sequence;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn events_read_back_as_they_were_written(
            fields in prop::collection::vec(("[a :\n]{0,3}", "(a|data:| |\n){0,5}", 0..9_u32), 0..4),
            line_end in prop::sample::select(&["\n", "\r\n", "\r"]),
        ) {
            let events = fields.iter().map(|(name, data, retry)| json!({"event": name, "data": data, "retry": retry}));
            let events: Vec<Value> = events.collect();
            match sequence::events(&events) {
                Ok(text) => prop_assert_eq!(Vec::from_iter(parse(&text.replace('\n', line_end))), events),
                Err(_) => prop_assert!(fields.iter().any(|(name, ..)| name.contains('\n'))),
            }
        }
    }
}
