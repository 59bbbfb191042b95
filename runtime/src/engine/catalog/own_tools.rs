//! `search_tools`, `describe_tool`, `call_read_tool` and `call_write_tool`.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{is_searched, search};
use crate::context::Caller;
use crate::engine::arguments as validate;
use crate::engine::{Arguments, Engine, as_arguments};
use crate::{Error, Output};
use openapi2mcp_contract::listing::{self, shorten};
use openapi2mcp_contract::naming::{
    CALL_READ_TOOL, CALL_WRITE_TOOL, DESCRIBE_TOOL, FIELDS, SEARCH_TOOLS,
};
use openapi2mcp_contract::{Input, Place, Tool, Work};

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

/// Whether `name` is one of the server's own tools, and this caller has it.
pub(crate) fn offers(engine: &Engine, name: &str, caller: &Caller) -> bool {
    match name {
        DESCRIBE_TOOL => true,
        SEARCH_TOOLS | CALL_READ_TOOL => is_searched(engine, caller),
        CALL_WRITE_TOOL => {
            is_searched(engine, caller) && engine.tools(caller).any(|tool| !tool.read_only)
        }
        _ => false,
    }
}

pub(crate) enum Answered<'a> {
    Call(&'a Tool, Arguments),
    Done(Output),
}

/// Answers a call of one of the server's own tools, or says which tool of the API it means.
pub(crate) fn answer<'a>(
    engine: &'a Engine,
    name: &str,
    mut arguments: Arguments,
    caller: &Caller,
) -> Result<Answered<'a>, Error> {
    let admit = |name: &str| {
        engine
            .admit(name, caller)
            .ok_or_else(|| Error::new(engine.unknown_tool(name, caller)))
    };
    let Some(own) = contracts().iter().find(|own| own.name == name) else {
        return Ok(Answered::Call(admit(name)?, arguments));
    };
    let fields = arguments.shift_remove(FIELDS);
    validate::arguments(
        own.inputs(),
        |input| input.required,
        &mut arguments,
        &engine.contracts.definitions,
    )?;
    let text = |name: &str| {
        arguments
            .get(name)
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    if name == SEARCH_TOOLS {
        return Ok(Answered::Done(Output::from_contracts(find(
            engine,
            text("query"),
            caller,
        ))));
    }
    let tool = admit(text("name"))?;
    if name == DESCRIBE_TOOL {
        return Ok(Answered::Done(Output::from_contracts(describe(
            engine,
            tool,
            text("path"),
        )?)));
    }
    if name == CALL_READ_TOOL && !tool.read_only {
        return Err(Error::new(format!(
            "`{}` may change something, so it needs {CALL_WRITE_TOOL}.",
            tool.name
        )));
    }
    let mut inner = as_arguments(arguments.shift_remove("arguments").unwrap_or_default())?;
    inner.extend(fields.map(|fields| (FIELDS.to_owned(), fields)));
    Ok(Answered::Call(tool, inner))
}

fn find(engine: &Engine, query: &str, caller: &Caller) -> Value {
    let tools = &engine.contracts.tools;
    let ranked = engine
        .catalog
        .index
        .get_or_init(|| search::Index::new(tools))
        .search(query);
    let admitted = ranked
        .into_iter()
        .map(|position| &tools[position])
        .filter(|tool| engine.admits(tool, caller));
    let found = admitted.take(FOUND).enumerate();
    let entries = found.map(|(rank, tool)| entry(engine, tool, rank < DETAILED));
    json!({"tools": entries.collect::<Vec<_>>()})
}

fn entry(engine: &Engine, tool: &Tool, is_detailed: bool) -> Value {
    let summary = shorten(tool.summary(), 160);
    let mut entry = json!({"name": tool.name, "description": summary, "read_only": tool.read_only});
    if is_detailed {
        let listed = listing::arguments(tool, &engine.contracts.definitions, FOUND_SCHEMA_BYTES);
        entry["input_schema"] = listed.schema.into();
    } else {
        let required = tool.arguments().filter(|input| tool.requires(input));
        entry["required"] = required.map(|input| &*input.name).collect();
    }
    entry
}

fn describe(engine: &Engine, tool: &Tool, path: &str) -> Result<Value, Error> {
    let listed = listing::unfold(tool, &engine.contracts.definitions, path).map_err(Error::new)?;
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
