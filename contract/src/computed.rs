//! Defaults that say how the API computes a value, and are no value themselves.

use serde_json::Value;

/// What a database writes without brackets.
const KEYWORDS: [&str; 9] = [
    "CURRENT_TIMESTAMP",
    "CURRENT_DATE",
    "CURRENT_TIME",
    "CURRENT_USER",
    "SESSION_USER",
    "LOCALTIME",
    "SYSDATE",
    "SYSTIMESTAMP",
    "AUTO_INCREMENT",
];

/// Other calls with arguments may well be values: `rgb(0, 0, 0)`, `rate(5 minutes)`.
const FUNCTIONS: [&str; 13] = [
    "nextval",
    "now",
    "current_timestamp",
    "current_setting",
    "timezone",
    "datetime",
    "date",
    "strftime",
    "unixepoch",
    "cast",
    "gen_random_bytes",
    "randomblob",
    "dbgenerated",
];

const TEMPLATES: [(&str, &str); 3] = [("{{", "}}"), ("${", "}"), ("<%", "%>")];

/// Whether a default is a call, a cast or a template, or holds one.
pub fn is_expression(default: &Value) -> bool {
    match default {
        Value::String(text) => {
            is_keyword(text) || has_call(text) || has_cast(text) || has_template(text)
        }
        Value::Array(items) => items.iter().any(is_expression),
        Value::Object(members) => members.values().any(is_expression),
        _ => false,
    }
}

fn is_keyword(text: &str) -> bool {
    let text = text.trim_start_matches('(');
    KEYWORDS.iter().any(|keyword| text.starts_with(keyword))
        || text.eq_ignore_ascii_case("current_timestamp")
        || text == "Date.now"
}

fn has_call(text: &str) -> bool {
    text.match_indices('(').any(|(at, _)| {
        let mut words = text[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words.next().unwrap_or_default();
        let is_known = FUNCTIONS.iter().any(|it| it.eq_ignore_ascii_case(name));
        is_known || (!name.is_empty() && text[at..].starts_with("()"))
    })
}

/// `'draft'::text` is one. `::1` and `AWS::S3::Bucket` are not.
fn has_cast(text: &str) -> bool {
    let Some((value, kind)) = text.split_once("::") else {
        return false;
    };
    // An IPv6 address may open with a number too, but a type's name is not hexadecimal.
    let is_type = kind.starts_with(|c: char| c.is_ascii_alphabetic() || c == '"')
        && kind.contains(|c: char| c.is_ascii_alphabetic() && !c.is_ascii_hexdigit());
    let is_number = value.starts_with(|c: char| c.is_ascii_digit()) && value.parse::<f64>().is_ok();
    is_type && (value.ends_with(['\'', ')', ']']) || value == "NULL" || is_number)
}

fn has_template(text: &str) -> bool {
    TEMPLATES.iter().any(|(open, close)| {
        text.split_once(open)
            .is_some_and(|(_, rest)| rest.contains(close))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_casts_and_templates_are_expressions() {
        for text in [
            "now()",
            "(getdate())",
            "extensions.uuid_generate_v4()",
            "nextval('orders_id_seq'::regclass)",
            "timezone('utc'::text, now())",
            "datetime('now')",
            "new Date()",
            "CURRENT_TIMESTAMP",
            "current_timestamp(6)",
            "(CURRENT_DATE + 30)",
            "'{}'::jsonb",
            "NULL::character varying",
            "0::bigint",
            "ARRAY[]::text[]",
            "{{$guid}}",
            "user-${id}",
            "<%= today %>",
        ] {
            assert!(is_expression(&json!(text)), "{text}");
        }
        assert!(is_expression(&json!({"at": ["now()"]})));
    }

    #[test]
    fn values_that_resemble_them_are_not() {
        for text in [
            "now",
            "current_user",
            "rgb(0, 0, 0)",
            "cron(0 12 * * ? *)",
            "Default (recommended)",
            "()",
            "::1",
            "2001::abcd",
            "AWS::S3::Bucket",
            "arn:aws:s3:::bucket",
            "{}",
            r#"{"a":{"b":1}}"#,
            "$5",
            "größe(ß)",
        ] {
            assert!(!is_expression(&json!(text)), "{text}");
        }
    }
}
