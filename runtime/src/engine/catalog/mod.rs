//! What a caller finds in the listing, and the server's own tools, which find, describe and call
//! the others when there are too many to list.

mod own_tools;
mod repeats;
mod search;

use std::sync::{Arc, OnceLock};

use rmcp::model::{self, ToolAnnotations};

pub(crate) use own_tools::{Answered, answer, offers};

use crate::context::Caller;
use crate::engine::Engine;
use crate::settings::Listing;
use openapi2mcp_contract::listing::{self, FOLDED_NOTE, MAX_LISTED};
use openapi2mcp_contract::naming::DESCRIBE_TOOL;
use openapi2mcp_contract::{Definitions, Tool};

/// Bounds the memory of one answer for the very largest APIs.
const PAGE: usize = 2000;

#[derive(Default)]
pub(crate) struct Catalog {
    index: OnceLock<search::Index>,
}

/// The tools from position `start`, and the position of the next page if there is one.
pub(crate) fn list(
    engine: &Engine,
    caller: &Caller,
    start: usize,
) -> (Vec<model::Tool>, Option<usize>) {
    let is_searched = is_searched(engine, caller);
    let mut shown = engine
        .tools(caller)
        .filter(|tool| tool.listed || !is_searched)
        .skip(start);
    let mut is_folded = start > 0;
    let definitions = &engine.contracts.definitions;
    let mut page: Vec<_> = shown
        .by_ref()
        .take(PAGE)
        .map(|tool| entry(tool, definitions, &mut is_folded))
        .collect();
    if page.len() > MAX_LISTED {
        is_folded |= repeats::abridge(&mut page);
    }
    if shown.next().is_some() {
        return (page, Some(start + PAGE));
    }
    let is_needed = |tool: &Tool| {
        if is_searched {
            offers(engine, &tool.name, caller)
        } else {
            is_folded && tool.name == DESCRIBE_TOOL
        }
    };
    for own in own_tools::contracts().iter().filter(|tool| is_needed(tool)) {
        let mut entry = entry(own, definitions, &mut false);
        if let Some(properties) =
            Arc::make_mut(&mut entry.input_schema)["properties"].as_object_mut()
        {
            properties.shift_remove(openapi2mcp_contract::naming::FIELDS);
        }
        page.push(entry);
    }
    (page, None)
}

fn is_searched(engine: &Engine, caller: &Caller) -> bool {
    match engine.settings.listing {
        Listing::Auto => engine.tools(caller).nth(MAX_LISTED).is_some(),
        Listing::All => false,
        Listing::Search => true,
    }
}

fn entry(tool: &Tool, definitions: &Definitions, is_folded: &mut bool) -> model::Tool {
    let listed = listing::input_schema(tool, definitions);
    let mut description = tool.description.clone();
    if listed.folded {
        *is_folded = true;
        description.to_mut().push_str(FOLDED_NOTE);
    }
    let mut entry = model::Tool::new(tool.name.clone(), description, listed.schema);
    let mut annotations = ToolAnnotations::new().read_only(tool.read_only);
    // The protocol gives these two no meaning for a read-only tool.
    if !tool.read_only {
        annotations = annotations
            .destructive(tool.destructive)
            .idempotent(tool.idempotent);
    }
    entry.title = tool.title.as_deref().map(str::to_owned);
    entry.annotations = Some(annotations);
    entry.output_schema = listing::output_schema(tool).map(Arc::new);
    entry
}
