use serde_json::{Value, json};

use super::{Definitions, read};
use crate::validate;

/// The rule that the value breaks.
fn fault(schema: &Value, mut value: Value) -> Option<String> {
    let schema = read::from_json(schema, "");
    let checked = validate::check("value", &schema, &mut value, &Definitions::default());
    checked.err().map(|(_, rule)| rule)
}

#[test]
fn a_pattern_knows_unicode_classes() {
    for (pattern, good, bad) in [
        (r"^\p{L}+$", "Zoë図書", "Zoë1"),
        (r"^\pL+$", "Ωa", "Ⅷ"),
        (r"^\P{L}+$", "1 \u{e000}😀", "1é"),
        (r"^[\p{Lu}\p{Nd}_]{2}$", "É٣", "é3"),
        (r"^[^\p{N}-]+$", "ab", "a-"),
        (r"^[\p{L}-.]+$", "é-.", "é,"),
        (r"^[[:digit:]\p{Greek}]+$", "1λ", "1l"),
        (r"^\p{Script=Han}\p{White_Space}$", "図\u{a0}", "あ "),
        (r"^\P{C}+$", "a é", "a\u{7}"),
        (r"^\\p{2}$", r"\pp", "p"),
    ] {
        let schema = json!({"type": "string", "pattern": pattern});
        assert_eq!(fault(&schema, json!(good)), None, "{pattern}");
        let rule = fault(&schema, json!(bad)).expect(pattern);
        assert!(rule.starts_with("must match the pattern"), "{rule}");
    }
}

#[test]
fn a_pattern_that_cannot_be_enforced_refuses_and_says_so() {
    for pattern in ["^(?!x)", r"\p{Nonsense}", r"\p{L", r"\p"] {
        let rule = fault(&json!({"pattern": pattern}), json!("a")).expect(pattern);
        assert!(rule.starts_with("cannot be checked"), "{rule}");
    }
}

#[test]
fn keywords_come_into_the_dialect() {
    for (written, meant) in [
        (json!(true), json!({})),
        (json!(false), json!({"not": {}})),
        (json!({"const": 1}), json!({"enum": [1]})),
        (
            json!({"type": ["string", "null"], "enum": ["a", null]}),
            json!({"type": "string", "nullable": true, "enum": ["a"]}),
        ),
        (
            json!({"type": ["string", "array"], "items": true}),
            json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {}}]}),
        ),
        (
            json!({"oneOf": [{"$ref": "#/$defs/A"}, {"type": "null"}]}),
            json!({"nullable": true, "anyOf": [{"$ref": "tool#/$defs/A"}]}),
        ),
        (
            json!({"minLength": 1, "maxLength": u64::MAX}),
            json!({"minLength": 1}),
        ),
    ] {
        assert_eq!(json!(read::from_json(&written, "tool")), meant, "{written}");
    }
}

#[test]
fn a_map_takes_the_keys_that_its_pattern_admits() {
    let schema = json!({
        "type": "object",
        "patternProperties": {r"^\d+$": {"type": "boolean"}},
        "additionalProperties": false,
    });
    assert_eq!(fault(&schema, json!({"7": true})), None);
    assert_eq!(fault(&schema, json!({"x": true})).unwrap(), "is unknown");
}
