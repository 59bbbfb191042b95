//! The arguments that a tool's `audit` names, as its audit line holds them.

use std::sync::Mutex;

use openapi2mcp_contract::naming::{CURSOR, MARK, clip};
use openapi2mcp_contract::size::json_size;
use openapi2mcp_contract::{Contracts, FieldRule, Input, Tool, Treatment};
use serde_json::{Value, json};

use super::Engine;
use super::arguments::counts_as_absent;
use super::cursor::Cursor;
use crate::context::Context;
use crate::filter::Filter;
use crate::value::Arguments;

/// The most that a line holds of one argument.
const SHOWN_BYTES: usize = 1024;
/// Of a larger argument only the size is recorded, since no part may show before all is filtered.
const FILTERED_BYTES: usize = 64 << 10;

impl Engine {
    /// Comes before hooks and checks, so that a call which they refuse has its arguments too.
    pub(super) fn note_arguments(&self, tool: &Tool, given: &Arguments, context: &Context) {
        if tool.audit.is_empty() || !self.observers.has_audit_log() {
            return;
        }
        let sealed = given.get(CURSOR).and_then(Value::as_str);
        let cursor = sealed.and_then(|sealed| Cursor::open(sealed, self.seal(), &context.caller));
        let resumed = cursor.map(|cursor| cursor.arguments).unwrap_or_default();
        let definitions = self.tools.upstream(tool).definitions();
        let mut named = Vec::new();
        for input in tool.inputs() {
            if tool.audit.contains(&input.name)
                && let Some(value) = value_of(input, given)
                    .filter(|value| !counts_as_absent(input, value, definitions))
                    .or_else(|| value_of(input, &resumed))
                    .or(input.default.as_deref())
            {
                named.push((&*input.name, value));
            }
        }
        // The others are filtered too, so that a secret among them is erased from the named ones.
        // A new name must not hide that one is a secret, so each has the spec's name too.
        let inputs = tool.inputs().iter();
        let by_wire =
            inputs.filter_map(|input| Some((input.wire.as_str(), value_of(input, given)?)));
        let all = by_wire.chain(given.iter().map(|(name, value)| (&**name, value)));
        let mut small = Arguments::new();
        for (name, value) in all.chain(named.iter().copied()) {
            if json_size(value, FILTERED_BYTES) <= FILTERED_BYTES {
                small.insert(name.to_owned(), value.clone());
            } else {
                small.shift_remove(name);
            }
        }
        let mut filtered = self.without_secrets(tool, small, context);
        let recorded = named.into_iter().map(|(name, value)| {
            let shown = match filtered.get_mut(name) {
                Some(shown) => bounded(shown.take()),
                None => match json_size(value, usize::MAX) {
                    bytes if bytes > FILTERED_BYTES => json!({"_bytes": bytes}),
                    _ => MARK.into(),
                },
            };
            (name.to_owned(), shown)
        });
        context.trail().arguments = Some(recorded.collect());
    }

    /// `allow` shows a secret to the model, and never to the log.
    fn without_secrets(&self, tool: &Tool, arguments: Arguments, context: &Context) -> Value {
        let mut strict = Contracts::new("");
        strict.rules = self.tools.upstream(tool).contracts.rules.clone();
        strict
            .rules
            .retain(|rule| rule.treatment != Treatment::Allow);
        let inputs = tool.inputs().iter();
        let passwords =
            inputs.filter(|input| input.schema.get().format.as_deref() == Some("password"));
        let withheld = passwords
            .map(|input| FieldRule::name(Treatment::Withhold, input.wire.as_str().to_owned()));
        strict.rules.extend(withheld);
        // What is hidden here was in no reply, so the call must not remember it as withheld.
        let (known, trail) = (Mutex::new(context.known_at_start()), Mutex::default());
        let filter = Filter::new(&strict, None, &self.secrets, &known, &trail);
        match filter.value(&arguments.into()) {
            Ok(filtered) => filtered.kept().value().unwrap_or_default(),
            Err(_) => Value::Null,
        }
    }
}

fn value_of<'a>(input: &Input, arguments: &'a Arguments) -> Option<&'a Value> {
    let by_name = arguments.get(&*input.name);
    by_name.or_else(|| arguments.get(input.alias.as_deref()?))
}

fn bounded(value: Value) -> Value {
    let text = value.to_string();
    if text.len() <= SHOWN_BYTES {
        return value;
    }
    json!({"_start": clip(&text, SHOWN_BYTES), "_bytes": text.len()})
}
