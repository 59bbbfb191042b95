//! What a server says of itself when a host connects.

use std::cmp::Reverse;

use indexmap::IndexMap;
use openapi2mcp_contract::Tool;
use openapi2mcp_contract::naming::{SEARCH_TOOLS, clip};
use openapi2mcp_contract::template::is_literal;
use serde_json::json;

use super::Catalog;
use crate::caller::Caller;

/// A host keeps instructions in every request to its model.
const AREAS_BYTES: usize = 400;
const AREA_BYTES: usize = 40;

impl Catalog {
    /// The curation's, or else what the API is, and where tools are searched its main areas.
    pub fn instructions(&self) -> Option<&str> {
        let curated = self.tools.main().contracts.instructions.as_deref();
        curated.or_else(|| {
            self.instructions
                .get_or_init(|| self.describe_server())
                .as_deref()
        })
    }

    fn describe_server(&self) -> Option<String> {
        let apis = self.tools.apis().iter();
        let mut lines =
            Vec::from_iter(apis.filter_map(|api| Some(api.contracts.about.as_deref()?.to_owned())));
        // Every caller gets the same text, so it tells only of what each of them has.
        let anyone = Caller {
            scopes: Some(Vec::new()),
            ..Caller::default()
        };
        if self.is_searched(&anyone) {
            let mut line = format!("Find a tool with {SEARCH_TOOLS}.");
            let areas = areas(self.tools.of(&anyone));
            if !areas.is_empty() {
                line += &format!(" Main areas: {}", json!(areas));
            }
            lines.push(line);
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// Those with the most tools first.
fn areas<'a>(tools: impl Iterator<Item = &'a Tool>) -> Vec<&'a str> {
    let mut counts = IndexMap::<_, usize>::new();
    for area in tools.filter_map(area) {
        *counts.entry(clip(area, AREA_BYTES)).or_default() += 1;
    }
    counts.sort_by_cached_key(|_, count| Reverse(*count));
    let (mut areas, mut bytes) = (Vec::new(), 0);
    for area in counts.into_keys() {
        bytes += json!(area).to_string().len() + 1;
        if bytes > AREAS_BYTES {
            break;
        }
        areas.push(area);
    }
    areas
}

/// Its first tag, or else the first segment of its path that says something.
fn area(tool: &Tool) -> Option<&str> {
    if let Some(tag) = tool.tags.first() {
        return Some(tag);
    }
    let path = tool.operations().next()?.path.split(['?', '#']).next()?;
    path.split('/').find(|segment| {
        let is_version = segment
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit());
        is_literal(segment) && !is_version && !matches!(*segment, "" | "api" | "apis" | "rest")
    })
}
