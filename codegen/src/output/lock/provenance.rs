//! Where a crate's spec and curation are, and how they were read: the lock's `[source]` section.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Facts;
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
    pub fn with_options(self, options: &Options) -> Self {
        let usual = Options::default();
        Self {
            allow_remote_refs: options.allow_remote_refs.then_some(true),
            max_spec_size: Some(options.max_bytes).filter(|bytes| *bytes != usual.max_bytes),
            max_spec_depth: Some(options.max_depth).filter(|depth| *depth != usual.max_depth),
            ..self
        }
    }

    pub(super) fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        for (key, value) in serde_json::json!(self).as_object().into_iter().flatten() {
            facts.some(key, (!value.is_null()).then(|| value.to_string()));
        }
        facts
    }

    pub(super) fn from_facts(facts: &Facts) -> Option<Self> {
        let members = facts
            .0
            .iter()
            .map(|(key, value)| Some((key.clone(), value.parse().ok()?)));
        serde_json::from_value(Value::Object(members.collect::<Option<Map<_, _>>>()?)).ok()
    }
}
