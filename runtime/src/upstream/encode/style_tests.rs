use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const TEXT: &str = "[a-c ,.;=&|/?#%+\\[\\]\t\r\n\\\\é]{1,8}";

fn input(place: Place, style: Style, explode: bool, reserved: bool) -> Input {
    Input {
        reserved,
        ..Input::new(place, "v", "{}").style(style).explode(explode)
    }
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn flat(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(flat).collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| [key.clone(), plain(member).into()])
            .collect(),
        scalar => vec![plain(scalar).into()],
    }
}

fn collections() -> impl Strategy<Value = Value> {
    prop_oneof![
        prop::collection::vec(TEXT, 1..4).prop_map(|items| json!(items)),
        prop::collection::btree_map(TEXT, TEXT, 1..4).prop_map(|members| json!(members)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_path_value_is_one_segment_and_decodes_to_itself(
        value in collections(),
        style in prop::sample::select(&[Style::Simple, Style::Label, Style::Matrix]),
        explode: bool,
    ) {
        let text = Spelling::of(&input(Place::Path, style, explode, false)).path(&value).unwrap();
        prop_assert!(!text.contains(['/', '?', '#', '\\', ' ']));
        let (start, separators): (&str, &[char]) = match style {
            Style::Label => (".", &['.', ',', '=']),
            Style::Matrix if explode && value.is_object() => (";", &[';', '=']),
            Style::Matrix => (";v=", &[',']),
            _ => ("", &[',', '=']),
        };
        let rest = text.strip_prefix(start).unwrap().replace(";v=", ",");
        prop_assert_eq!(rest.split(separators).map(unescape).collect::<Vec<_>>(), flat(&value));
    }

    #[test]
    fn a_query_value_decodes_to_itself_or_is_refused(
        value in collections(),
        style in prop::sample::select(&[Style::Form, Style::SpaceDelimited, Style::PipeDelimited, Style::TabDelimited]),
        explode: bool,
        reserved: bool,
    ) {
        let input = input(Place::Query, style, explode, reserved);
        let (delimiter, escaped) = Spelling::of(&input).delimiter();
        let Ok(pairs) = Spelling::of(&input).pairs(&value) else {
            prop_assert!(style != Style::Form && flat(&value).concat().contains(delimiter));
            return Ok(());
        };
        let query = Pair::join(&pairs, "&");
        prop_assert!(!query.contains(['#', ' ', '+', ';']));
        let decoded = url::form_urlencoded::parse(query.as_bytes());
        let decoded: Vec<String> = match (explode, value.is_object()) {
            (true, true) => decoded.flat_map(|(key, text)| [key.into(), text.into()]).collect(),
            (true, false) => decoded.filter(|(key, _)| key == "v").map(|(_, text)| text.into()).collect(),
            (false, _) => query.strip_prefix("v=").unwrap().split(escaped).map(unescape).collect(),
        };
        // Escapes in a reserved value are the caller's own, and have a test of their own.
        if !reserved || !value.to_string().contains('%') {
            prop_assert_eq!(decoded, flat(&value));
        }
    }

    #[test]
    fn a_reserved_value_keeps_its_escapes_and_its_place(text in "(%|%2[BEeFf]|%5C|%25|%41|[a./?#&+é]){1,6}") {
        let pairs = Spelling::of(&input(Place::Query, Style::Form, true, true)).pairs(&json!(text)).unwrap();
        prop_assert!(pairs.len() == 1 && !pairs[0].0.contains(['#', '&', '+']));
        prop_assert_eq!(pairs[0].value(), percent_decode_str(&text).decode_utf8_lossy());

        let path = Spelling::of(&input(Place::Path, Style::Simple, false, true)).path(&json!(text)).unwrap();
        prop_assert!(!path.contains(['/', '?', '#']));
        let marks = |text: &str| text.matches(['.', '/', '\\']).count();
        prop_assert_eq!(marks(&percent_decode_str(&path).decode_utf8_lossy()), marks(&text));
    }

    #[test]
    fn a_deep_object_stays_under_its_name(key in TEXT, text in TEXT) {
        let input = input(Place::Query, Style::DeepObject, true, false);
        match Spelling::of(&input).pairs(&json!({&key: [text]})) {
            Ok(pairs) => {
                let query = Pair::join(&pairs, "&");
                let decoded: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
                prop_assert_eq!(decoded, [(format!("v[{key}][0]"), text)]);
            }
            Err(_) => prop_assert!(key.contains(['[', ']'])),
        }
    }

    #[test]
    fn a_cookie_value_adds_no_cookie(text in TEXT, style in prop::sample::select(&[Style::Form, Style::Cookie])) {
        match Spelling::of(&input(Place::Cookie, style, true, false)).pairs(&json!(text)) {
            Ok(pairs) => prop_assert!(pairs.len() == 1 && !pairs[0].0.contains([';', '\r', '\n'])),
            Err(_) => prop_assert_eq!(style, Style::Cookie),
        }
    }

    #[test]
    fn a_header_list_splits_into_its_items_or_is_refused(items in prop::collection::vec(TEXT, 1..4)) {
        match Spelling::of(&input(Place::Header, Style::Simple, false, false)).header(&json!(items)) {
            Ok(text) => prop_assert_eq!(text.unwrap().split(',').map(String::from).collect::<Vec<_>>(), items),
            Err(_) => prop_assert!(items.concat().contains(',')),
        }
    }
}
