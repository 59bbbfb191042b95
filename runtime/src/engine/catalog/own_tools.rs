//! `search_tools`, `describe_tool`, `call_read_tool` and `call_write_tool`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Catalog, search};
use crate::caller::Caller;
use crate::engine::arguments;
use crate::error::Error;
use crate::filter::Output;
use crate::value::{Arguments, as_arguments};
use openapi2mcp_contract::listing::{self, shorten};
use openapi2mcp_contract::naming::{
    CALL_READ_TOOL, CALL_WRITE_TOOL, DESCRIBE_TOOL, FIELDS, SEARCH_TOOLS,
};
use openapi2mcp_contract::{Definitions, Input, Place, Tool, Work};

/// The best few come with their arguments, and the rest with a line each.
const DETAILED: usize = 3;
const FOUND: usize = 8;
const FOUND_SCHEMA_BYTES: usize = 900;

pub(super) fn contracts() -> &'static [Tool] {
    static TOOLS: LazyLock<[Tool; 4]> = LazyLock::new(|| {
        let input = |name, schema: &'static str| Input::new(Place::Local, name, schema);
        let name = || {
            input(
                "name",
                r#"{"type":"string","description":"The tool's name."}"#,
            )
            .required()
        };
        let arguments = || {
            input(
                "arguments",
                r#"{"type":"object","description":"The tool's arguments."}"#,
            )
        };
        let query = input(
            "query",
            r#"{"type":"string","description":"What you want to do, in a few words."}"#,
        );
        let path = input(
            "path",
            r#"{"type":"string","description":"A dotted path to one argument or a part of it."}"#,
        );
        let tool = |name, description, inputs| Tool {
            work: Work::Custom(inputs),
            ..Tool::new(name, description)
        };
        let search = "Find this API's tools, best first. \
                      Run one with call_read_tool or call_write_tool.";
        let describe = "Show a tool's arguments in full, or unfold one part of them.";
        let read = "Run a read-only tool that search_tools found.";
        let write = "Run a tool that search_tools found and that may change something.";
        [
            tool(SEARCH_TOOLS, search, vec![query.required()]).read_only(),
            tool(DESCRIBE_TOOL, describe, vec![name(), path]).read_only(),
            tool(CALL_READ_TOOL, read, vec![name(), arguments()]).read_only(),
            tool(CALL_WRITE_TOOL, write, vec![name(), arguments()]).destructive(),
        ]
    });
    &*TOOLS
}

pub(crate) enum Answered<'a> {
    Call(&'a Tool, Arguments),
    Done(Output),
}

impl Catalog {
    /// Whether `name` is one of the server's own tools, and this caller has it.
    pub fn offers(&self, name: &str, caller: &Caller) -> bool {
        match name {
            DESCRIBE_TOOL => true,
            SEARCH_TOOLS | CALL_READ_TOOL => self.is_searched(caller),
            CALL_WRITE_TOOL => {
                self.is_searched(caller) && self.tools.of(caller).any(|tool| !tool.read_only)
            }
            _ => name == self.read_more_name() && self.offers_read_more(caller),
        }
    }

    /// Answers a call of one of the server's own tools, or says which tool of the API it means.
    pub fn answer(
        &self,
        name: &str,
        mut given: Arguments,
        caller: &Caller,
    ) -> Result<Answered<'_>, Error> {
        let Some(own) = contracts().iter().find(|own| own.name == name) else {
            return Ok(Answered::Call(self.tools.admit(name, caller)?, given));
        };
        let fields = given.shift_remove(FIELDS);
        let none = Definitions::default();
        arguments::check(own.inputs(), |input| input.required, &mut given, &none)?;
        if name == SEARCH_TOOLS {
            let found = self.find(text(&given, "query"), caller);
            return Ok(Answered::Done(Output::from_contracts(found)));
        }
        let tool = self.tools.admit(text(&given, "name"), caller)?;
        if name == DESCRIBE_TOOL {
            let description = describe(tool, self.definitions(tool), text(&given, "path"))?;
            return Ok(Answered::Done(Output::from_contracts(description)));
        }
        if name == CALL_READ_TOOL && !tool.read_only {
            return Err(Error::new(format!(
                "`{}` may change something, so it needs {CALL_WRITE_TOOL}.",
                tool.name
            )));
        }
        let mut inner = as_arguments(given.shift_remove("arguments").unwrap_or_default())?;
        if let Some(fields) = fields {
            inner.insert(FIELDS.to_owned(), fields);
        }
        Ok(Answered::Call(tool, inner))
    }

    fn find(&self, query: &str, caller: &Caller) -> Value {
        let index = self
            .index
            .get_or_init(|| search::Index::new(self.tools.all()));
        let ranked = index
            .search(query)
            .into_iter()
            .map(|position| self.tools.at(position));
        let mut entries = Vec::new();
        for tool in ranked
            .filter(|tool| self.tools.admits(tool, caller))
            .take(FOUND)
        {
            entries.push(entry(
                tool,
                self.definitions(tool),
                entries.len() < DETAILED,
            ));
        }
        json!({"tools": entries})
    }
}

fn text<'a>(arguments: &'a Arguments, name: &str) -> &'a str {
    arguments
        .get(name)
        .and_then(Value::as_str)
        .unwrap_or_default()
}

fn entry(tool: &Tool, definitions: &Definitions, is_detailed: bool) -> Value {
    let summary = shorten(tool.summary(), 160);
    let mut entry = json!({"name": tool.name, "description": summary, "read_only": tool.read_only});
    if is_detailed {
        let listed = listing::arguments(tool, definitions, FOUND_SCHEMA_BYTES);
        entry["input_schema"] = listed.schema.into();
    } else {
        let required = tool.arguments().filter(|input| tool.requires(input));
        entry["required"] = required.map(|input| &*input.name).collect();
    }
    entry
}

fn describe(tool: &Tool, definitions: &Definitions, path: &str) -> Result<Value, Error> {
    let listed = listing::unfold(tool, definitions, path).map_err(Error::new)?;
    let mut answer = match path {
        "" => {
            json!({"name": tool.name, "description": tool.description, "read_only": tool.read_only})
        }
        _ => json!({"name": tool.name, "path": path}),
    };
    answer["input_schema"] = listed.schema.into();
    if listed.folded {
        answer["more"] = "Parts are still folded. Give the dotted path of one to see it.".into();
    }
    Ok(answer)
}
