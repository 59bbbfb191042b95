use std::collections::BTreeMap;

use openapi2mcp_contract::naming::CUT_MARK;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Value::from),
        any::<Option<bool>>().prop_map(|flag| json!(flag)),
        "[a-c\"\né. ]{0,300}".prop_map(Value::from),
        "[a-c]{0,900}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 200, 12, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,12}", inner, 0..12).prop_map(|map| json!(map)),
        ]
    })
}

/// Appends each scalar to what its dotted path has had so far.
fn gather(value: &Value, path: &str, all: &mut BTreeMap<String, String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, path, all)),
        Value::Object(members) => {
            for (name, member) in members {
                gather(member, &format!("{path}.{name}"), all);
            }
        }
        Value::String(text) => *all.entry(path.into()).or_default() += &text.replace(CUT_MARK, ""),
        other => *all.entry(path.into()).or_default() += &other.to_string(),
    }
}

fn parts(part: impl Fn(&View) -> Part) -> Vec<Value> {
    let (mut view, mut parts) = (View::default(), Vec::new());
    loop {
        let Part { value, next, .. } = part(&view);
        parts.push(value);
        assert!(parts.len() < 5000, "the parts do not end");
        if next.is_none() {
            return parts;
        }
        view.start = next;
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_parts_of_json_fit_and_hold_everything_once(value in values(), budget in 150usize..2000) {
        let json = Document::of_value(&value);
        let (mut whole, mut read) = Default::default();
        gather(&value, "", &mut whole);
        for part in parts(|view| of_json(&json, view, budget)) {
            prop_assert!(part.to_string().len() <= budget, "{part}");
            gather(&part, "", &mut read);
        }
        prop_assert_eq!(read, whole);
    }

    #[test]
    fn either_end_fits_and_a_cut_is_reported(value in values(), budget in 100usize..2000, last: bool) {
        let view = View { last, ..View::default() };
        let part = of_json(&Document::of_value(&value), &view, budget);
        prop_assert!(part.value.to_string().len() <= budget);
        prop_assert_eq!(part.notes.0.is_empty(), part.value == value);
    }

    #[test]
    fn the_parts_of_text_are_marked_and_end_between_lines(
        lines in prop::collection::vec("[a-cé ]{0,30}\n", 0..80),
        budget in 100usize..400,
    ) {
        let text = lines.concat();
        let parts = parts(|view| of_text(&text, view, budget));
        let mut read = String::new();
        for part in parts.iter().filter_map(Value::as_str) {
            prop_assert!(part.len() <= budget);
            prop_assert_eq!(part.contains(CUT_MARK), parts.len() > 1);
            read += &part.replace(CUT_MARK, "");
            prop_assert!(read.is_empty() || read.ends_with('\n'));
        }
        prop_assert_eq!(read, text);
    }
}
