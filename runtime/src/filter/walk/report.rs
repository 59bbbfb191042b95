//! The paths of the fields that were withheld.

use indexmap::IndexSet;
use openapi2mcp_contract::naming::clip;

/// A map with data for keys could otherwise fill the result.
pub(in crate::filter) const MAX_PATHS: usize = 64;
const LONGEST: usize = 200;

#[derive(Default)]
pub(in crate::filter) struct Report {
    pub paths: IndexSet<String>,
    /// The same for the audit log, without the keys that are data.
    pub audited: IndexSet<String>,
}

impl Report {
    pub(super) fn add(&mut self, names: &[&str]) {
        let Some(last) = names.last() else { return };
        if self.paths.len() >= MAX_PATHS {
            return;
        }
        let general: Vec<&str> = names
            .iter()
            .map(|&name| if is_name(name) { name } else { "*" })
            .collect();
        self.audited
            .insert(clip(&general.join("."), LONGEST).to_owned());
        let mut path = names.join(".");
        if path.len() > LONGEST {
            path = format!("….{}", clip(last, LONGEST / 2));
        }
        self.paths.insert(path);
    }
}

/// Whether a key reads as a field's name, and not as an id, an address or a number.
fn is_name(key: &str) -> bool {
    key.chars()
        .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && key.matches(|c: char| c.is_ascii_digit()).count() <= 3
        && !key.starts_with(|c: char| c.is_ascii_digit())
}
