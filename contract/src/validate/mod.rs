//! Checks a value against a whole schema, after mending slips that leave no doubt.
//!
//! A fault names the place and the rule, never the value: a step may pass a secret.

mod forgive;
mod rules;

use serde_json::Value;

use crate::{Definitions, Schema};
use rules::Checker;

/// The rule that a null in a merge patch breaks where it may not stand.
pub const NOT_REMOVABLE: &str = "cannot be removed through this tool";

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
    Checker::new(definitions).mend_and_check(name, schema, value)
}

/// As [`check`], for a merge patch or a part of one: a null that removes a member stays.
///
/// # Errors
///
/// Those of [`check`], and a null for a member that cannot be removed.
pub fn check_patch(
    name: &str,
    schema: &Schema,
    value: &mut Value,
    definitions: &Definitions,
) -> Result<(), (String, String)> {
    let checker = Checker::new(definitions);
    checker.merges.set(true);
    checker.mend_and_check(name, schema, value)
}

impl Checker<'_> {
    fn mend_and_check(
        &self,
        name: &str,
        schema: &Schema,
        value: &mut Value,
    ) -> Result<(), (String, String)> {
        self.forgive(schema, value);
        self.check(schema, value)
            .map_err(|fault| (fault.path(name), fault.rule))
    }
}

/// The same text for equal values, whatever the order of their keys.
pub fn canonical(mut value: Value) -> String {
    value.sort_all_objects();
    value.to_string()
}
