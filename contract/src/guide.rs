//! What helps a model to find its way, and changes no call: outlines of replies, and lookups.

use serde::{Deserialize, Serialize};

use crate::{Contracts, Text, Tool};

/// How many levels of a reply are outlined.
pub const OUTLINE_DEPTH: usize = 3;
const LOOKUPS_FOR_AN_ID: usize = 2;
const LOOKUPS: usize = 4;

/// One kind of object in a reply, with every field that the spec declares.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outline<T: Default> {
    /// A name, or `*` in a map; a type such as `number[]`; and the outline of what it holds.
    pub fields: Vec<(T, T, Option<T>)>,
    /// The branches of a union.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<T>,
}

impl Contracts {
    pub fn outlines(mut self, outlines: &[(&'static str, &'static str)]) -> Self {
        let rows = outlines.iter();
        self.outlines
            .extend(rows.map(|&(name, json)| (name.into(), json.into())));
        self
    }

    pub fn outline(&self, name: &str) -> Option<Outline<String>> {
        serde_json::from_str(self.outlines.get(name)?).ok()
    }
}

impl Tool {
    /// Adds the tools that give one id.
    #[inline(never)]
    pub fn id_from(mut self, tools: &[&'static str]) -> Self {
        self.ids_from
            .push(tools.iter().copied().map(Text::from).collect());
        self
    }

    /// A few of the tools that give its ids. Each id gets one before any gets another.
    pub fn lookups(&self, is_visible: impl Fn(&str) -> bool) -> Vec<&str> {
        let mut chosen = Vec::new();
        for rank in 0..LOOKUPS_FOR_AN_ID {
            for tools in &self.ids_from {
                let mut visible = tools
                    .iter()
                    .map(|name| &**name)
                    .filter(|name| is_visible(name));
                if let Some(name) = visible.nth(rank)
                    && !chosen.contains(&name)
                {
                    chosen.push(name);
                }
            }
        }
        chosen.truncate(LOOKUPS);
        chosen
    }
}
