//! The later parts of JSON: what the first part left out, in the document's order, inside the same
//! members and lists.
//!
//! A place is the number of each field on the way to a node, and in a text also a byte. It stays
//! right when a value before it changes its length.

use openapi2mcp_contract::naming::{CUT_MARK, clip};
use openapi2mcp_contract::size::json_size;
use serde_json::{Map, Value};

use super::lines::{self, Written};
use crate::filter::fit::{Notes, Shown, path_of};
use crate::filter::tree::{Document, Form, Node};

/// Less of a text than this waits for the next part.
const LEAST_TEXT: usize = 200;

pub(super) type Place = Vec<usize>;

/// The first place that the first part left out.
pub(super) fn first_gap(json: &Document<'_>, node: &Node, shown: &Shown) -> Option<Place> {
    let fields = match shown {
        Shown::Whole => return None,
        Shown::Text(bytes) => return Some(vec![*bytes]),
        Shown::Fields(fields) => fields,
    };
    for (index, field) in json.fields(node).enumerate() {
        let Some(shown) = fields.get(index) else {
            return Some(vec![index]);
        };
        if let Some(inner) = first_gap(json, &field, shown) {
            return Some([vec![index], inner].concat());
        }
    }
    None
}

pub(super) struct Rest<'d> {
    pub json: &'d Document<'d>,
    pub budget: usize,
    pub notes: Notes,
}

/// What is asked of one node.
#[derive(Clone, Copy)]
pub(super) struct Ask<'a> {
    /// What the first part had of it.
    pub shown: Option<&'a Shown>,
    /// Where in it the last part stopped.
    pub from: &'a [usize],
    pub room: usize,
    /// The part has nothing yet, so something must be taken.
    pub is_first: bool,
    pub path: &'a str,
}

#[derive(Default)]
pub(super) struct Taken {
    pub value: Option<Value>,
    /// Where in the node the next part starts, if some of it is left.
    pub stop: Option<Place>,
}

impl Taken {
    fn all(value: Value) -> Self {
        Self {
            value: Some(value),
            stop: None,
        }
    }

    fn left_for_later() -> Self {
        Self {
            value: None,
            stop: Some(Place::new()),
        }
    }
}

impl Rest<'_> {
    pub fn take(&mut self, node: &Node, ask: Ask<'_>) -> Taken {
        let json = self.json;
        if ask.from.is_empty() && ask.shown == Some(&Shown::Whole) {
            return Taken::default();
        }
        if ask.from.is_empty() && ask.shown.is_none() {
            let size = json.size(node, self.budget);
            if size <= ask.room {
                return Taken::all(json.value(node));
            }
            // Only what fits no part is split, and an item starts a part of its own.
            if !ask.is_first && (node.name.is_none() || size <= self.budget) {
                return Taken::left_for_later();
            }
        }
        match node.form {
            Form::Record | Form::List => self.take_fields(node, ask),
            Form::Text(_) | Form::Number => self.take_text(&json.text(node), ask),
            _ => Taken::all(json.value(node)),
        }
    }

    fn take_text(&mut self, text: &str, ask: Ask<'_>) -> Taken {
        if !ask.is_first && ask.room < LEAST_TEXT {
            return Taken::left_for_later();
        }
        let from = match (ask.from.first(), ask.shown) {
            (Some(&byte), _) | (None, Some(&Shown::Text(byte))) => text.floor_char_boundary(byte),
            _ => 0,
        };
        let to = lines::piece_end(text, from, ask.room.saturating_sub(2), Written::InJson);
        let to = to.max(text.ceil_char_boundary(from + 1));
        if to - from < text.len() {
            self.notes.add(ask.path, || lines::extent(text, from, to));
        }
        Taken {
            value: Some(lines::piece(text, from, to).into()),
            stop: (to < text.len()).then(|| vec![to]),
        }
    }

    fn take_fields(&mut self, parent: &Node, ask: Ask<'_>) -> Taken {
        let json = self.json;
        let (start, inner) = ask.from.split_first().unwrap_or((&0, &[]));
        let shown = match ask.shown {
            // Every item from here on is new, whatever a changed list would have shown.
            _ if parent.form == Form::List && ask.from.len() == 1 && *start > 0 => &[],
            Some(Shown::Fields(fields)) => &fields[..],
            _ => &[],
        };
        let (mut items, mut members) = (Vec::new(), Map::new());
        let (mut room, mut first, mut stop) = (ask.room.saturating_sub(1), None, None);
        for (index, field) in json.fields(parent).enumerate().skip(*start) {
            let is_first = ask.is_first && first.is_none();
            let name_size = json.name_size(&field, self.budget);
            let is_name_cut = is_first && name_size > self.budget / 2;
            let frame = 1 + if is_name_cut {
                self.budget / 2
            } else {
                name_size
            };
            let field_ask = Ask {
                shown: shown.get(index),
                from: if index == *start { inner } else { &[] },
                room: room.saturating_sub(frame),
                is_first,
                path: &path_of(json, ask.path, &field),
            };
            let taken = self.take(&field, field_ask);
            if let Some(value) = taken.value {
                first.get_or_insert(index);
                room = room.saturating_sub(frame + json_size(&value, room));
                match json.name(&field) {
                    None => items.push(value),
                    Some(name) if is_name_cut => {
                        members.insert([clip(&name, self.budget / 16), CUT_MARK].concat(), value);
                    }
                    Some(_) => json.add_member(&mut members, &field, value),
                }
            }
            if let Some(inner) = taken.stop {
                stop = Some([vec![index], inner].concat());
                break;
            }
        }
        let total = json.fields(parent).count();
        let Some(first) = first else {
            return match stop {
                Some(_) => Taken::left_for_later(),
                None if total == 0 && ask.shown.is_none() => Taken::all(json.value(parent)),
                None => Taken::default(),
            };
        };
        let (count, value) = match parent.form {
            Form::List => (items.len(), items.into()),
            _ => (members.len(), members.into()),
        };
        if parent.form == Form::List || shown.len() < total {
            self.notes
                .add_fields(ask.path, parent.form, first, count, total);
        }
        Taken {
            value: Some(value),
            stop,
        }
    }
}
