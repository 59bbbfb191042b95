//! What a loop has gathered.

use indexmap::IndexSet;
use openapi2mcp_contract::expression::Operand;

use super::send::{Answered, MAX_BYTES};
use super::views::Seen;
use crate::error::Error;
use crate::filter::Filtered;
use crate::upstream::Requester;

/// The replies of a loop, in the order of its items. A skipped item has null.
pub(super) struct Replies {
    items: Vec<Seen>,
    bytes: usize,
    withheld: IndexSet<String>,
    notices: IndexSet<String>,
    /// The items whose status was accepted, each with that status.
    accepted: Vec<String>,
}

impl Replies {
    pub fn new(length: usize) -> Self {
        Self {
            items: vec![Seen::default(); length],
            bytes: 0,
            withheld: IndexSet::new(),
            notices: IndexSet::new(),
            accepted: Vec::new(),
        }
    }

    pub fn add(&mut self, position: usize, answer: Answered) -> Result<(), Error> {
        self.bytes += answer.bytes;
        if self.bytes > MAX_BYTES {
            let most = MAX_BYTES >> 20;
            let message = format!("Its replies together are larger than {most} MiB.");
            return Err(Error::new(message));
        }
        self.items[position] = answer.seen;
        if let Some(status) = answer.filtered.status {
            self.accepted
                .push(format!("item {} has {status}", position + 1));
        }
        self.withheld.extend(answer.filtered.withheld);
        self.notices.extend(answer.filtered.notices);
        Ok(())
    }

    /// The list for later steps, and the same as a result, which is empty unless it `is_result`.
    pub fn end(
        self,
        requester: &Requester<'_>,
        is_result: bool,
    ) -> Result<(Seen, Filtered), Error> {
        let (mut shown, mut notices) = (Vec::new(), self.notices);
        if is_result {
            let selects = !requester.tool.select.is_empty();
            // What has no fields to choose from does not come back.
            shown.extend(self.items.iter().map(|item| match item.shown.body() {
                Operand::List(_) | Operand::Record(_) => item.shown.clone(),
                _ if selects => Operand::Null,
                plain => plain.clone(),
            }));
            if !self.accepted.is_empty() {
                notices.insert(format!("Of the statuses, {}.", self.accepted.join(", ")));
            }
        }
        let json = Operand::from(shown).to_json_text();
        let mut result = requester.filter.assembled(json)?;
        result.withheld = self.withheld.into_iter().collect();
        result.notices = notices.into_iter().collect();
        Ok((self.items.into_iter().collect(), result))
    }
}
