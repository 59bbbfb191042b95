//! Reads the JSON that real APIs write, which is a little more than `serde_json` takes: [`values`].

use serde_json::{Deserializer, Value};

/// Every later stage walks a value by recursion.
const MAX_DEPTH: usize = 256;

/// The values that follow each other in `text`.
///
/// # Errors
///
/// What is wrong with the text, in words that follow "the reply".
pub fn values(text: &str) -> Result<Vec<Value>, String> {
    Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>()
        .or_else(|_| {
            if depth(text) > MAX_DEPTH {
                return Err(format!(
                    "is JSON nested past the limit of {MAX_DEPTH} levels"
                ));
            }
            // A JSON text sequence (RFC 7464) has a record separator before each value.
            let mended = without_lone_surrogates(text).replace('\u{1e}', " ");
            let mut reader = Deserializer::from_str(&mended);
            reader.disable_recursion_limit();
            let values = reader.into_iter().collect::<Result<_, _>>();
            values.map_err(|error| format!("is not valid JSON: {error}"))
        })
}

fn depth(json: &str) -> usize {
    let (mut open, mut deepest, mut is_quoted) = (0usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => open += 1,
            (b']' | b'}', false) => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
}

/// Text that JavaScript cut in the middle of an emoji is valid JSON, but not Unicode. The
/// replacement is as long as the escape, so positions stay true.
pub fn without_lone_surrogates(json: &str) -> String {
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (kept, length) = match (surrogate(escape), escape.get(6..).and_then(surrogate)) {
            (Some(..0xDC00), Some(0xDC00..)) => (&escape[..12], 12),
            (Some(_), _) => ("\\uFFFD", 6),
            _ if escape.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        mended.extend([before, kept]);
        rest = &escape[length..];
    }
    mended + rest
}

/// The surrogate whose escape `text` starts with.
fn surrogate(text: &str) -> Option<u16> {
    let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
    (0xD800..0xE000).contains(&unit).then_some(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_has_a_limit_and_ignores_text() {
        let nested = |depth| format!(r#"{}"\"[["{}"#, "[".repeat(depth), "]".repeat(depth));
        assert_eq!(
            values(&nested(MAX_DEPTH)).unwrap()[0].to_string(),
            nested(MAX_DEPTH)
        );
        assert!(
            values(&nested(MAX_DEPTH + 1))
                .unwrap_err()
                .contains("limit")
        );
    }
}
