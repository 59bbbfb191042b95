//! A place in a list, with enough of the way there to tell when the API goes round in a circle.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::filter::{Reply, digest};
use crate::state::Seal;

/// Stands for a link that is no URL, so that the list ends with a notice and not in silence.
const BROKEN_LINK: &str = "unreadable";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::engine) struct Position {
    /// A cursor, a link, a page number or an offset. Null is the start.
    #[serde(rename = "p", skip_serializing_if = "Value::is_null")]
    pub page: Value,
    /// Items of that page that were returned already.
    #[serde(rename = "s", skip_serializing_if = "is_zero")]
    pub skip: usize,
    /// The seal's witness of a link.
    #[serde(rename = "w", skip_serializing_if = "Option::is_none")]
    witness: Option<u64>,
    /// Pages before this one, the oldest first.
    #[serde(rename = "b", skip_serializing_if = "Vec::is_empty")]
    before: Vec<Trace>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// Tells a page from others: by the cursor that it names and its items, or by its items alone.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Trace(u32, u8);

impl Trace {
    pub fn named(next: &Value, items: u32) -> Self {
        Self(digest(&next.to_string()), items as u8)
    }

    pub fn counted(items: u32) -> Self {
        Self(items, 0)
    }
}

impl Position {
    /// Whether this is the start of a page after the first, which may not exist.
    pub(super) fn is_later_page(&self) -> bool {
        !self.page.is_null() && self.skip == 0
    }

    pub(super) fn has_seen_page(&self, trace: Trace) -> bool {
        self.before.contains(&trace)
    }

    pub(super) fn has_seen_cursor(&self, trace: Trace) -> bool {
        self.before.iter().any(|earlier| earlier.0 == trace.0)
    }

    /// The start of `page`, which follows the one that left `trace`.
    pub(super) fn then(&self, page: Value, trace: Trace) -> Self {
        Self {
            page,
            before: [&self.before[..], &[trace]].concat(),
            ..Self::default()
        }
    }

    /// Notes that the API gave this link to this process, where the seal alone cannot prove it.
    pub(super) fn witnessed(mut self, seal: &Seal) -> Self {
        if let (Some(link), false) = (self.page.as_str(), seal.is_secret) {
            self.witness = Some(seal.witness(link));
        }
        self
    }

    /// False for a link that anyone could have sealed.
    pub(super) fn is_vouched_for(&self, seal: &Seal) -> bool {
        match self.page.as_str() {
            Some(link) if !seal.is_secret => self.witness == Some(seal.witness(link)),
            _ => true,
        }
    }

    /// Small enough for a cursor in a result of `max_bytes`. The first and the latest pages stay.
    /// Of the others, those stay that are less than all later ones, which finds a circle of any
    /// length within its second round (Nivasch, "Cycle detection using a stack").
    pub(in crate::engine) fn thinned(&self, max_bytes: usize) -> Self {
        let latest = (max_bytes / 1000).clamp(1, 8);
        let (mut before, mut least) = (Vec::new(), u32::MAX);
        for (index, &trace) in self.before.iter().enumerate().rev() {
            if index == 0 || before.len() < latest || (latest > 1 && trace.0 < least) {
                before.push(trace);
            }
            least = least.min(trace.0);
        }
        before.reverse();
        Self {
            before,
            page: self.page.clone(),
            ..*self
        }
    }
}

/// A link as a whole URL.
pub(super) fn resolved(link: Option<&str>, reply: &Reply<'_>) -> Value {
    match link.and_then(|link| reply.url.join(link).ok()) {
        Some(url) => url.as_str().into(),
        None => BROKEN_LINK.into(),
    }
}
