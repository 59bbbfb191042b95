//! Cuts JSON to a size: between items first, then inside long strings, keeping the small fields
//! around each cut.

use serde_json::{Map, Value};

use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::size::json_size;

/// A member with less room than this says nothing, so whole members are dropped instead.
const LEAST_SHARE: usize = 24;
const MAX_CUTS: usize = 3;

/// Shrinks `value` to `budget` bytes, and says what was cut.
pub(super) fn shrink(value: &mut Value, budget: usize) -> Vec<String> {
    let mut cuts = Vec::new();
    cut(value, budget, "", &mut cuts);
    cuts.truncate(MAX_CUTS);
    cuts
}

fn cut(value: &mut Value, budget: usize, path: &str, cuts: &mut Vec<String>) {
    if json_size(value, budget) <= budget {
        return;
    }
    let place = if path.is_empty() {
        "the reply"
    } else {
        clip(path, 40)
    };
    match value {
        Value::Array(items) => {
            let total = items.len();
            let kept = leading(items.iter().map(|item| json_size(item, budget)), budget);
            items.truncate(kept.max(1));
            if items.len() < total {
                cuts.push(format!("{place} has {} of {total} items", items.len()));
            }
            if let (0, Some(first)) = (kept, items.first_mut()) {
                cut(first, budget.saturating_sub(2), path, cuts);
            }
        }
        Value::Object(members) => {
            let total = members.len();
            let shares = share(members, budget);
            if members.len() < total {
                cuts.push(format!("{place} has {} of {total} fields", members.len()));
            }
            for ((key, member), share) in members.iter_mut().zip(shares) {
                cut(
                    member,
                    share,
                    &if path.is_empty() {
                        key.clone()
                    } else {
                        format!("{path}.{key}")
                    },
                    cuts,
                );
            }
        }
        Value::String(text) => {
            cuts.push(format!("{place} is cut from {} bytes", text.len()));
            *text = cut_text(text, budget);
        }
        Value::Number(number) => *value = cut_text(number.as_str(), budget).into(),
        Value::Null | Value::Bool(_) => {}
    }
}

/// How many of these sizes fit between brackets, with commas.
fn leading(sizes: impl Iterator<Item = usize>, budget: usize) -> usize {
    let totals = sizes.scan(1, |total, size| {
        *total += size + 1;
        Some(*total)
    });
    totals.take_while(|&total| total <= budget).count()
}

/// The bytes that each member may take. Members for which there is no room are removed.
fn share(members: &mut Map<String, Value>, budget: usize) -> Vec<usize> {
    let key_size = |key: &str| json_size(key, budget) + 1;
    let least = members
        .iter()
        .map(|(key, member)| key_size(key) + json_size(member, LEAST_SHARE).min(LEAST_SHARE));
    if leading(least, budget) < members.len() {
        // So many keys are a collection, which is cut between its items like a list.
        let mut room = leading(
            members
                .iter()
                .map(|(key, member)| key_size(key) + json_size(member, budget)),
            budget,
        )
        .max(1);
        members.retain(|key, _| {
            let is_kept = room > 0 && key_size(key) + LEAST_SHARE < budget;
            room -= usize::from(is_kept);
            is_kept
        });
    }
    let room =
        budget.saturating_sub(members.keys().map(|key| key_size(key) + 1).sum::<usize>() + 1);
    let sizes: Vec<usize> = members
        .values()
        .map(|member| json_size(member, room))
        .collect();
    let floors: Vec<usize> = members.values().map(|member| floor(member, room)).collect();
    match room.checked_sub(floors.iter().sum()) {
        Some(spare) => {
            let wants: Vec<usize> = sizes
                .iter()
                .zip(&floors)
                .map(|(size, floor)| size.saturating_sub(*floor))
                .collect();
            level(&wants, spare)
                .into_iter()
                .zip(floors)
                .map(|(extra, floor)| floor + extra)
                .collect()
        }
        None => level(&sizes, room),
    }
}

/// The size of a value once each of its lists is down to one item.
fn floor(value: &Value, limit: usize) -> usize {
    match value {
        Value::Array(items) => 2 + items.first().map_or(0, |first| json_size(first, limit)),
        Value::Object(members) if !members.is_empty() => {
            1 + members
                .iter()
                .map(|(key, member)| json_size(key, limit) + 2 + floor(member, limit))
                .sum::<usize>()
        }
        other => json_size(other, limit),
    }
}

/// Small wants are met in full, and the large ones share the rest equally.
fn level(wants: &[usize], mut room: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..wants.len()).collect();
    order.sort_by_key(|&index| wants[index]);
    let mut shares = vec![0; wants.len()];
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wants[index].min(room / (wants.len() - served));
        room -= shares[index];
    }
    shares
}

/// The start of `text` and an ellipsis, within `budget` bytes as a JSON string.
fn cut_text(text: &str, budget: usize) -> String {
    let mut size = "\"…\"".len();
    let fitting = text.chars().take_while(|c| {
        size += json_size(c, usize::MAX) - 2;
        size <= budget
    });
    fitting.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_give_way_before_strings() {
        let mut value = json!({"text": "x".repeat(700), "rows": vec!["row"; 500], "total": 500});
        assert_eq!(shrink(&mut value, 1000), ["rows has 44 of 500 items"]);
        assert_eq!(
            (value["text"].as_str().unwrap().len(), &value["total"]),
            (700, &json!(500))
        );
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i64>().prop_map(Value::from),
            "[a\"\né]{0,300}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 200, 12, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..12).prop_map(Value::from),
                prop::collection::btree_map("[a-z]{1,12}", inner, 0..12)
                    .prop_map(|members| json!(members)),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn anything_fits_and_a_cut_is_reported(value in values(), budget in 100usize..2000) {
            let mut cut = value.clone();
            let cuts = shrink(&mut cut, budget);
            prop_assert!(cut.to_string().len() <= budget);
            prop_assert_eq!(cuts.is_empty(), cut == value);
        }
    }
}
