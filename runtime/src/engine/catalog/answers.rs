//! What `search_tools` and `describe_tool` say of a tool.

use openapi2mcp_contract::Tool;
use openapi2mcp_contract::listing::{self, shorten};
use serde_json::{Value, json};

use super::{Catalog, returns, search};
use crate::caller::Caller;
use crate::error::Error;

/// The best few come with their arguments, and the rest with a line each.
const DETAILED: usize = 3;
const FOUND: usize = 8;
const FOUND_SCHEMA_BYTES: usize = 900;

impl Catalog {
    pub(super) fn find(&self, query: &str, caller: &Caller) -> Value {
        let index = self
            .index
            .get_or_init(|| search::Index::new(self.tools.all()));
        let ranked = index
            .search(query)
            .into_iter()
            .map(|position| self.tools.at(position));
        let mut hits = Vec::new();
        for tool in ranked
            .filter(|tool| self.tools.admits(tool, caller))
            .take(FOUND)
        {
            let mut hit = self.heading(tool, &shorten(tool.summary(), 160));
            if hits.len() < DETAILED {
                let listed = listing::arguments(tool, self.definitions(tool), FOUND_SCHEMA_BYTES);
                hit["input_schema"] = listed.schema.into();
            } else {
                let required = tool.arguments().filter(|input| tool.requires(input));
                hit["required"] = required.map(|input| &*input.name).collect();
            }
            self.add_lookups(&mut hit, tool, caller);
            hits.push(hit);
        }
        json!({"tools": hits})
    }

    pub(super) fn describe(
        &self,
        tool: &Tool,
        path: &str,
        caller: &Caller,
    ) -> Result<Value, Error> {
        let listed = listing::unfold(tool, self.definitions(tool), path).map_err(Error::new)?;
        let mut answer = match path {
            "" => self.heading(tool, &tool.description),
            _ => json!({"name": tool.name, "path": path}),
        };
        answer["input_schema"] = listed.schema.into();
        if path.is_empty() {
            self.add_lookups(&mut answer, tool, caller);
            if let Some(shape) = returns::shape(tool, &self.tools.upstream(tool).contracts) {
                answer["returns"] = shape.into();
            }
        }
        if listed.folded {
            answer["more"] =
                "Parts are still folded. Give the dotted path of one to see it.".into();
        }
        Ok(answer)
    }

    fn add_lookups(&self, answer: &mut Value, tool: &Tool, caller: &Caller) {
        let lookups = tool.lookups(|name| {
            let lookup = self.tools.get(name);
            lookup.is_some_and(|lookup| self.tools.admits(lookup, caller))
        });
        if !lookups.is_empty() {
            answer["ids_from"] = lookups.into();
        }
    }

    fn heading(&self, tool: &Tool, description: &str) -> Value {
        let mut heading =
            json!({"name": tool.name, "description": description, "read_only": tool.read_only});
        if self.is_separate && tool.destructive {
            heading["destructive"] = true.into();
        }
        heading
    }
}
