//! Where a crate's spec and curation are, and how they were read: the lock's `[source]` section.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Facts;
use super::vocabulary::Key;
use crate::spec::load::Options;

/// Paths are relative to the crate, with forward slashes.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Provenance {
    /// A path, a URL, or `-` for standard input.
    pub spec: String,
    pub curation: Option<String>,
    pub name: Option<String>,
    pub default_name: String,
    pub allow_remote_refs: Option<bool>,
    pub max_spec_size: Option<u64>,
    pub max_spec_depth: Option<usize>,
}

impl Provenance {
    /// Records the options that are not at their defaults.
    pub fn with_options(mut self, options: &Options) -> Self {
        let usual = Options::default();
        if options.allow_remote_refs {
            self.allow_remote_refs = Some(true);
        }
        if options.max_bytes != usual.max_bytes {
            self.max_spec_size = Some(options.max_bytes);
        }
        if options.max_depth != usual.max_depth {
            self.max_spec_depth = Some(options.max_depth);
        }
        self
    }

    pub(super) fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for (key, value) in serde_json::json!(self).as_object().into_iter().flatten() {
            if !value.is_null() {
                facts.set(Key::parse(key), value);
            }
        }
        facts
    }

    pub(super) fn from_facts(facts: &Facts) -> Option<Self> {
        let mut members = Map::new();
        for (key, value) in &facts.0 {
            members.insert(key.to_string(), value.parse().ok()?);
        }
        serde_json::from_value(Value::Object(members)).ok()
    }
}
