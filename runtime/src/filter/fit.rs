//! Cuts JSON to a size: between items first, then inside long strings, keeping the small fields
//! around each cut. What is kept follows from the document and the size alone.

use std::collections::VecDeque;

use openapi2mcp_contract::naming::clip;
use serde_json::{Map, Value};

use super::part::lines::{self, Written};
use super::tree::{Document, Form, Node};

/// A member with less room than this says nothing, so whole members are dropped instead.
const LEAST_SHARE: usize = 24;
const MAX_NOTES: usize = 3;

/// The end of each list and text that is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Start,
    End,
}

/// How much of a node was kept.
#[derive(Debug, PartialEq)]
pub(super) enum Shown {
    Whole,
    /// So many bytes of its text.
    Text(usize),
    /// So much of so many of its fields, and nothing of the others.
    Fields(Vec<Shown>),
}

pub(super) struct Fitted {
    pub value: Value,
    pub shown: Shown,
    pub notes: Notes,
}

/// What was cut, in words.
#[derive(Default)]
pub(super) struct Notes(pub Vec<String>);

impl Notes {
    pub fn add(&mut self, path: &str, extent: impl FnOnce() -> String) {
        if self.0.len() < MAX_NOTES {
            let place = if path.is_empty() {
                "the reply"
            } else {
                clip(path, 40)
            };
            self.0.push(format!("{place} {}", extent()));
        }
    }

    /// For `count` fields of a list or a record, after the first `skipped`.
    pub fn add_fields(
        &mut self,
        path: &str,
        form: Form,
        skipped: usize,
        count: usize,
        total: usize,
    ) {
        let fields = if form == Form::List {
            "items"
        } else {
            "fields"
        };
        match skipped {
            _ if count == total => {}
            0 => self.add(path, || format!("has {count} of {total} {fields}")),
            _ => self.add(path, || {
                format!(
                    "has {fields} {} to {} of {total}",
                    skipped + 1,
                    skipped + count
                )
            }),
        }
    }
}

/// The bytes of a reply that a cut result holds. The rest is for the server's remarks.
pub(super) fn budget(max_bytes: usize) -> usize {
    max_bytes - (max_bytes / 2).min(2500)
}

/// `json` within `budget` bytes. `path` is where a result has it.
pub(super) fn shrink(json: &Document<'_>, budget: usize, path: &str, side: Side) -> Fitted {
    let mut fit = Fit {
        json,
        side,
        notes: Notes::default(),
    };
    let (value, shown) = fit.cut(&json.root, budget, path);
    Fitted {
        value,
        shown,
        notes: fit.notes,
    }
}

/// The path of a field. Lists add no step.
pub(super) fn path_of(json: &Document<'_>, parent: &str, field: &Node) -> String {
    match json.name(field) {
        None => parent.to_owned(),
        Some(name) if parent.is_empty() => name.into_owned(),
        Some(name) => format!("{parent}.{name}"),
    }
}

struct Fit<'d> {
    json: &'d Document<'d>,
    side: Side,
    notes: Notes,
}

impl Fit<'_> {
    fn cut(&mut self, node: &Node, budget: usize, path: &str) -> (Value, Shown) {
        let json = self.json;
        match node.form {
            _ if json.size(node, budget) <= budget => (json.value(node), Shown::Whole),
            Form::List => self.cut_list(node, budget, path),
            Form::Record => self.cut_record(node, budget, path),
            Form::Text(_) | Form::Number => self.cut_text(&json.text(node), budget, path),
            _ => (json.value(node), Shown::Whole),
        }
    }

    fn cut_text(&mut self, text: &str, budget: usize, path: &str) -> (Value, Shown) {
        let room = budget.saturating_sub(2);
        let (from, to) = match self.side {
            Side::Start => (0, lines::piece_end(text, 0, room, Written::InJson)),
            Side::End => (
                lines::last_piece_start(text, room, Written::InJson),
                text.len(),
            ),
        };
        if to - from == text.len() {
            return (text.into(), Shown::Whole);
        }
        self.notes.add(path, || lines::extent(text, from, to));
        (lines::piece(text, from, to).into(), Shown::Text(to - from))
    }

    fn cut_list(&mut self, list: &Node, budget: usize, path: &str) -> (Value, Shown) {
        let items = self.fields_with_room(list, budget);
        self.note_fields(list, items.len(), path);
        let (mut kept, mut shown) = (Vec::new(), Vec::new());
        for item in &items {
            let (value, how_much) = self.cut(item, budget.saturating_sub(2), path);
            kept.push(value);
            shown.push(how_much);
        }
        (kept.into(), Shown::Fields(shown))
    }

    fn cut_record(&mut self, record: &Node, budget: usize, path: &str) -> (Value, Shown) {
        let json = self.json;
        let members = self.members_with_room(record, budget);
        self.note_fields(record, members.len(), path);
        let (mut kept, mut shown) = (Map::new(), Vec::new());
        for (member, share) in members.iter().zip(self.shares(&members, budget)) {
            let (value, how_much) = self.cut(member, share, &path_of(json, path, member));
            json.add_member(&mut kept, member, value);
            shown.push(how_much);
        }
        (kept.into(), Shown::Fields(shown))
    }

    fn note_fields(&mut self, parent: &Node, count: usize, path: &str) {
        let total = self.json.fields(parent).count();
        let skipped = match self.side {
            Side::Start => 0,
            Side::End => total - count,
        };
        self.notes
            .add_fields(path, parent.form, skipped, count, total);
    }

    /// The fields that fit whole, or else the one that must be cut.
    fn fields_with_room(&self, parent: &Node, budget: usize) -> Vec<Node> {
        let json = self.json;
        let (mut kept, mut total) = (VecDeque::new(), 1);
        for field in json.fields(parent) {
            let size = json.name_size(&field, budget) + json.size(&field, budget) + 1;
            total += size;
            if total > budget && self.side == Side::Start && !kept.is_empty() {
                break;
            }
            while total > budget
                && let Some((_, size)) = kept.pop_front()
            {
                total -= size;
            }
            kept.push_back((field, size));
        }
        kept.into_iter().map(|(field, _)| field).collect()
    }

    fn members_with_room(&self, record: &Node, budget: usize) -> Vec<Node> {
        let json = self.json;
        let least_size = |member: Node| {
            json.name_size(&member, budget) + json.size(&member, LEAST_SHARE).min(LEAST_SHARE)
        };
        let least = leading(json.fields(record).map(least_size), budget);
        if json.fields(record).nth(least).is_none() {
            return json.fields(record).collect();
        }
        // So many keys are a collection, which is cut between its items like a list.
        let mut members = self.fields_with_room(record, budget);
        if matches!(members[..], [only] if least_size(only) + 2 > budget) {
            members.clear();
        }
        members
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_give_way_before_strings() {
        let value = json!({"text": "x".repeat(700), "rows": vec!["row"; 500], "total": 500});
        let Fitted { value, notes, .. } =
            shrink(&Document::of_value(&value), 1000, "", Side::Start);
        assert_eq!(notes.0, ["rows has 44 of 500 items"]);
        assert_eq!(
            (value["text"].as_str().unwrap().len(), &value["total"]),
            (700, &json!(500))
        );
    }
}
