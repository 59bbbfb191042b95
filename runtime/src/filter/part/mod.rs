//! One part of a filtered reply that is too large for a result.
//!
//! The first part has the start of every list and text ([`fit`]), and the later ones have the
//! [`rest`]. Each is worked out from the reply and a [`View`], so nothing is kept between them.

mod find;
pub(super) mod lines;
mod rest;
#[cfg(test)]
mod tests;

use flate2::Crc;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use find::Finder;

use super::fit::{self, Notes, Side};
use super::tree::{Document, Form};
use lines::Written;
use rest::{Ask, Place, Rest};

/// The key of a result whose reply is no object.
pub(super) const RESULT: &str = "result";

/// What of a reply is asked for. The default is its start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct View {
    #[serde(rename = "f", skip_serializing_if = "Option::is_none")]
    pub find: Option<String>,
    #[serde(rename = "l", skip_serializing_if = "std::ops::Not::not")]
    pub last: bool,
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// Of the reply that the part before came from.
    #[serde(rename = "d", skip_serializing_if = "Option::is_none")]
    pub digest: Option<u32>,
}

/// Where a later part starts: the budget of the first, which fixes what that held, and a place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start(usize, Place);

pub(super) struct Part {
    pub value: Value,
    pub notes: Notes,
    pub next: Option<Start>,
}

/// Tells whether two texts are the same, on any replica.
pub(crate) fn digest(text: &str) -> u32 {
    let mut crc = Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

pub(super) fn of_json(json: &Document<'_>, view: &View, budget: usize) -> Part {
    let path = if json.root.form == Form::Record {
        ""
    } else {
        RESULT
    };
    if view.last {
        let fitted = fit::shrink(json, budget, path, Side::End);
        return Part {
            value: fitted.value,
            notes: fitted.notes,
            next: None,
        };
    }
    let Some(Start(first_budget, from)) = &view.start else {
        let fitted = fit::shrink(json, budget, path, Side::Start);
        let gap = rest::first_gap(json, &json.root, &fitted.shown);
        return Part {
            value: fitted.value,
            notes: fitted.notes,
            next: gap.map(|place| Start(budget, place)),
        };
    };
    // Under a key that is no secret, a cursor could name any budget.
    let first_budget = (*first_budget).min(openapi2mcp_contract::size::MAX_RESULT_BYTES);
    let shown = fit::shrink(json, first_budget, path, Side::Start).shown;
    let mut rest = Rest {
        json,
        budget,
        notes: Notes::default(),
    };
    let ask = Ask {
        shown: Some(&shown),
        from,
        room: budget,
        is_first: true,
        path,
    };
    let taken = rest.take(&json.root, ask);
    Part {
        value: taken.value.unwrap_or_else(|| json!({})),
        notes: rest.notes,
        next: taken.stop.map(|place| Start(first_budget, place)),
    }
}

pub(super) fn of_text(text: &str, view: &View, budget: usize) -> Part {
    let from = match &view.start {
        _ if view.last => lines::last_piece_start(text, budget, Written::Plain),
        Some(Start(_, place)) => text.floor_char_boundary(place.first().copied().unwrap_or(0)),
        None => 0,
    };
    let to = lines::piece_end(text, from, budget, Written::Plain);
    let to = to.max(text.ceil_char_boundary(from + 1));
    let mut notes = Notes::default();
    if to - from < text.len() {
        notes.add("the text", || lines::extent(text, from, to));
    }
    Part {
        value: lines::piece(text, from, to).into(),
        notes,
        next: (to < text.len()).then(|| Start(0, vec![to])),
    }
}
