//! What a caller finds in the listing, and the server's own tools, which find, describe and call
//! the others when there are too many to list.

mod answers;
mod instructions;
mod own_tools;
mod read_more;
mod repeats;
mod returns;
mod search;

use std::sync::{Arc, OnceLock};

use rmcp::model::{self, ToolAnnotations};

pub(crate) use own_tools::Answered;

use own_tools::OwnTools;

use super::Tools;
use crate::caller::Caller;
use crate::settings::{Listing, Settings};
use openapi2mcp_contract::listing::{self, FOLDED_NOTE, MAX_LISTED};
use openapi2mcp_contract::naming::{DESCRIBE_TOOL, FIELDS};
use openapi2mcp_contract::{Definitions, Tool};

/// Bounds the memory of one answer for the very largest APIs.
const PAGE: usize = 2000;

pub(crate) struct Catalog {
    tools: Arc<Tools>,
    listing: Listing,
    /// Destructive calls have a tool of their own.
    is_separate: bool,
    own: OwnTools,
    read_more: Tool,
    index: OnceLock<search::Index>,
    instructions: OnceLock<Option<String>>,
}

impl Catalog {
    pub fn new(tools: Arc<Tools>, settings: &Settings) -> Self {
        Self {
            read_more: read_more::contract(&tools),
            own: OwnTools::new(&tools, settings),
            tools,
            listing: settings.listing,
            is_separate: settings.separates_destructive(),
            index: OnceLock::new(),
            instructions: OnceLock::new(),
        }
    }

    /// The tools from position `start`, and the position of the next page if there is one.
    pub fn list(&self, caller: &Caller, start: usize) -> (Vec<model::Tool>, Option<usize>) {
        let is_searched = self.is_searched(caller);
        let mut shown = self.shown(caller).skip(start);
        let mut is_folded = start > 0;
        let mut page = Vec::new();
        for tool in shown.by_ref().take(PAGE) {
            page.push(entry(tool, self.definitions(tool), &mut is_folded));
        }
        if page.len() > MAX_LISTED {
            is_folded |= repeats::abridge(&mut page);
        }
        if shown.next().is_some() {
            return (page, Some(start + PAGE));
        }
        for own in self.own.all() {
            let is_needed = if is_searched {
                self.offers(&own.name, caller)
            } else {
                is_folded && own.name == DESCRIBE_TOOL
            };
            if is_needed {
                page.push(own_entry(own));
            }
        }
        if self.offers_read_more(caller) {
            page.push(own_entry(&self.read_more));
        }
        (page, None)
    }

    /// Where a page starts, if `list` could have given its cursor to this caller.
    pub fn page_at(&self, cursor: &str, caller: &Caller) -> Option<usize> {
        let mut starts = (PAGE..self.shown(caller).count()).step_by(PAGE);
        starts.find(|start| start.to_string() == cursor)
    }

    fn shown<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Tool> {
        let is_searched = self.is_searched(caller);
        let tools = self.tools.of(caller);
        tools.filter(move |tool| tool.listed || !is_searched)
    }

    fn is_searched(&self, caller: &Caller) -> bool {
        match self.listing {
            Listing::Auto => self.tools.of(caller).nth(MAX_LISTED).is_some(),
            Listing::All => false,
            Listing::Search => true,
        }
    }

    fn definitions(&self, tool: &Tool) -> &Definitions {
        self.tools.upstream(tool).definitions()
    }
}

fn own_entry(tool: &Tool) -> model::Tool {
    let mut entry = entry(tool, &Definitions::default(), &mut false);
    if let Some(properties) = Arc::make_mut(&mut entry.input_schema)["properties"].as_object_mut() {
        properties.shift_remove(FIELDS);
    }
    entry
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
