//! Checks a value against a whole schema, after mending slips that leave no doubt.
//!
//! A fault names the place and the rule, never the value: a step may pass a secret.

mod forgive;
mod rules;

use serde_json::Value;

use crate::{Definitions, Schema};
use rules::Checker;

/// Mends `value` and checks it.
///
/// # Errors
///
/// The path of the first fault, starting at `name`, and the rule in words that can follow it.
pub fn check(
    name: &str,
    schema: &Schema,
    value: &mut Value,
    definitions: &Definitions,
) -> Result<(), (String, String)> {
    let checker = Checker::new(definitions);
    checker.forgive(schema, value);
    checker
        .check(schema, value)
        .map_err(|fault| (fault.path(name), fault.rule))
}

/// The same text for equal values, whatever the order of their keys.
pub fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}
