//! Cuts JSON to a size: between items first, then inside long strings, keeping the small fields
//! around each cut.

use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::size::json_size;
use serde_json::{Map, Value};

use super::tree::{Document, Form, Node};

/// A member with less room than this says nothing, so whole members are dropped instead.
const LEAST_SHARE: usize = 24;
const MAX_CUTS: usize = 3;

/// The value of `json` within `budget` bytes, and what was cut. `path` is where a result has it.
pub(super) fn shrink(json: &Document<'_>, budget: usize, path: &str) -> (Value, Vec<String>) {
    let mut fit = Fit {
        json,
        cuts: Vec::new(),
    };
    let value = fit.cut(&json.root, budget, path);
    fit.cuts.truncate(MAX_CUTS);
    (value, fit.cuts)
}

struct Fit<'d> {
    json: &'d Document<'d>,
    cuts: Vec<String>,
}

impl Fit<'_> {
    fn cut(&mut self, node: &Node, budget: usize, path: &str) -> Value {
        let json = self.json;
        if json.size(node, budget) <= budget {
            return json.value(node);
        }
        match node.form {
            Form::List => self.cut_list(node, budget, path),
            Form::Record => self.cut_record(node, budget, path),
            Form::Text(_) | Form::Number => {
                let text = json.text(node);
                self.note(path, format_args!("is cut from {} bytes", text.len()));
                cut_text(&text, budget).into()
            }
            _ => json.value(node),
        }
    }

    fn cut_list(&mut self, list: &Node, budget: usize, path: &str) -> Value {
        let json = self.json;
        let total = json.fields(list).count();
        let kept = leading(
            json.fields(list).map(|item| json.size(&item, budget)),
            budget,
        )
        .max(1);
        if kept < total {
            self.note(path, format_args!("has {kept} of {total} items"));
        }
        let items = json.fields(list).take(kept);
        items
            .map(|item| self.cut(&item, budget.saturating_sub(2), path))
            .collect()
    }

    fn cut_record(&mut self, record: &Node, budget: usize, path: &str) -> Value {
        let json = self.json;
        let total = json.fields(record).count();
        let members = self.members_with_room(record, budget);
        if members.len() < total {
            self.note(
                path,
                format_args!("has {} of {total} fields", members.len()),
            );
        }
        let mut kept = Map::new();
        for (member, share) in members.iter().zip(self.shares(&members, budget)) {
            let name = json.name(member).unwrap_or_default();
            let path = if path.is_empty() {
                name.into_owned()
            } else {
                format!("{path}.{name}")
            };
            let value = self.cut(member, share, &path);
            json.add_member(&mut kept, member, value);
        }
        kept.into()
    }

    fn members_with_room(&self, record: &Node, budget: usize) -> Vec<Node> {
        let json = self.json;
        let size = |member: Node, most| {
            json.name_size(&member, budget) + json.size(&member, most).min(most + 1)
        };
        let least = leading(
            json.fields(record)
                .map(|member| size(member, LEAST_SHARE - 1)),
            budget,
        );
        if json.fields(record).nth(least).is_none() {
            return json.fields(record).collect();
        }
        // So many keys are a collection, which is cut between its items like a list.
        let room = leading(
            json.fields(record).map(|member| size(member, budget)),
            budget,
        );
        let has_room = |member: &Node| json.name_size(member, budget) + LEAST_SHARE < budget;
        json.fields(record)
            .filter(has_room)
            .take(room.max(1))
            .collect()
    }

    /// The bytes that each member may take.
    fn shares(&self, members: &[Node], budget: usize) -> Vec<usize> {
        let json = self.json;
        let names: usize = members
            .iter()
            .map(|member| json.name_size(member, budget) + 1)
            .sum();
        let room = budget.saturating_sub(names + 1);
        let sizes: Vec<usize> = members
            .iter()
            .map(|member| json.size(member, room))
            .collect();
        let floors: Vec<usize> = members
            .iter()
            .map(|member| self.floor(member, room))
            .collect();
        let Some(spare) = room.checked_sub(floors.iter().sum()) else {
            return level(&sizes, room);
        };
        let wants = sizes
            .iter()
            .zip(&floors)
            .map(|(size, floor)| size.saturating_sub(*floor));
        let extras = level(&wants.collect::<Vec<_>>(), spare);
        extras
            .into_iter()
            .zip(floors)
            .map(|(extra, floor)| floor + extra)
            .collect()
    }

    /// The size of a value once each of its lists is down to one item.
    fn floor(&self, node: &Node, limit: usize) -> usize {
        let json = self.json;
        match node.form {
            Form::List => {
                2 + json
                    .fields(node)
                    .next()
                    .map_or(0, |first| json.size(&first, limit))
            }
            Form::Record => {
                let mut size = 1;
                for member in json.fields(node) {
                    size += json.name_size(&member, limit)
                        + 1
                        + self.floor(&member, limit.saturating_sub(size));
                    if size > limit {
                        break;
                    }
                }
                size.max(2)
            }
            _ => json.size(node, limit),
        }
    }

    fn note(&mut self, path: &str, cut: std::fmt::Arguments<'_>) {
        let place = if path.is_empty() {
            "the reply"
        } else {
            clip(path, 40)
        };
        self.cuts.push(format!("{place} {cut}"));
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
        let value = json!({"text": "x".repeat(700), "rows": vec!["row"; 500], "total": 500});
        let (value, cuts) = shrink(&Document::of_value(&value), 1000, "");
        assert_eq!(cuts, ["rows has 44 of 500 items"]);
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
            let (cut, cuts) = shrink(&Document::of_value(&value), budget, "");
            prop_assert!(cut.to_string().len() <= budget);
            prop_assert_eq!(cuts.is_empty(), cut == value);
        }
    }
}
