//! The writes that a task has made, which every failure names.

use indexmap::IndexMap;
use openapi2mcp_contract::Step;

use super::plan::Call;
use crate::error::Error;

/// Each step that has changed something, with the items for which it has.
#[derive(Default)]
pub(super) struct Ledger(IndexMap<String, Vec<String>>);

impl Ledger {
    pub fn note(&mut self, step: &Step, call: &Call) {
        let write = format!("`{}` ({})", step.id, step.route());
        let items = self.0.entry(write).or_default();
        if step.for_each.is_some() {
            items.push(call.item_name());
        }
    }

    pub fn blame(&self, what: &str, error: Error) -> Error {
        Error {
            names_writes: true,
            ..error.reworded(|cause| format!("{what} failed. {cause} {}", self.done()))
        }
    }

    pub fn done(&self) -> String {
        if self.0.is_empty() {
            return "No earlier step changed anything.".into();
        }
        let writes = self.0.iter().map(|(write, items)| match &items[..] {
            [] => write.clone(),
            items => format!("{write} for {}", items.join(", ")),
        });
        let writes = Vec::from_iter(writes).join(", ");
        format!("Already done, and not to be repeated: {writes}.")
    }
}
