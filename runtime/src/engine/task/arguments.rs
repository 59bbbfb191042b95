//! A step's arguments, worked out from `input` and earlier replies.

use std::collections::BTreeSet;

use openapi2mcp_contract::Step;
use openapi2mcp_contract::expression::{Scope, has_fallback, paths_in, sole_expression};
use serde_json::Value;

use super::steps::{Run, failed};
use crate::engine::arguments;
use crate::error::Error;
use crate::value::{Arguments, plain};

impl Run<'_, '_> {
    pub fn arguments(&self, step: &Step) -> Result<Arguments, Error> {
        let mut arguments = Arguments::new();
        for (name, template) in &step.arguments {
            for text in texts(template) {
                let paths = paths_in(text).unwrap_or_default();
                self.check_sources(text, &paths)?;
                self.note_secrets(step, text, &paths);
            }
            let filled = self.whole.fill(template);
            let value = filled.map_err(|cause| failed(&format!("{cause} in `{name}`")))?;
            arguments.extend(value.map(|value| (name.to_string(), value)));
        }
        let operation = &step.operation;
        arguments::check(
            &operation.inputs,
            |input| operation.requires(input),
            &mut arguments,
            self.requester(step).upstream.definitions(),
        )?;
        Ok(arguments)
    }

    /// Refuses to go on without a value that a reply was to give, since a request without its
    /// amount or its filter means something else.
    fn check_sources(&self, template: &str, paths: &BTreeSet<String>) -> Result<(), Error> {
        if has_fallback(template) {
            return Ok(());
        }
        let mut earlier = paths
            .iter()
            .map(String::as_str)
            .filter(|path| path.split('.').next() != Some("input"))
            .peekable();
        let whole = earlier.peek().and(sole_expression(template));
        let mut read = earlier.chain(whole);
        match read.find(|expression| self.whole.value(expression) == Ok(None)) {
            Some(missing) => Err(Error::new(format!("The earlier reply has no `{missing}`."))),
            None => Ok(()),
        }
    }

    /// Tells the filter what a template makes of withheld values, and which of them it quotes.
    fn note_secrets(&self, step: &Step, template: &str, paths: &BTreeSet<String>) {
        let filled = |scope: &Scope| {
            scope
                .fill(&template.into())
                .ok()
                .flatten()
                .unwrap_or_default()
        };
        let sent = filled(&self.whole);
        self.requester(step)
            .filter
            .derived(&sent, &filled(&self.filtered));
        let Value::String(sent) = sent else { return };
        for path in paths {
            let value = |scope: &Scope| scope.value(path).ok().flatten().unwrap_or_default();
            let whole = value(&self.whole);
            if sent.contains(&*plain(&whole)) {
                self.requester(step)
                    .filter
                    .derived(&whole, &value(&self.filtered));
            }
        }
    }
}

/// Every string in a JSON value.
fn texts(template: &Value) -> Vec<&str> {
    match template {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
