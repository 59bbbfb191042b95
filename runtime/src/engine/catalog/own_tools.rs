//! `search_tools`, `describe_tool`, and the tools that run what they find.

use serde_json::Value;

use super::Catalog;
use crate::caller::Caller;
use crate::engine::{Tools, arguments};
use crate::error::Error;
use crate::filter::Output;
use crate::settings::{Destructive, Settings};
use crate::value::{Arguments, as_arguments};
use openapi2mcp_contract::naming::{
    CALL_DESTRUCTIVE_TOOL, CALL_READ_TOOL, CALL_WRITE_TOOL, DESCRIBE_TOOL, FIELDS, SEARCH_TOOLS,
};
use openapi2mcp_contract::{Definitions, Effect, Input, Place, Tool, Work};

pub(super) struct OwnTools {
    search: Tool,
    describe: Tool,
    read: Tool,
    write: Tool,
    destructive: Tool,
}

impl OwnTools {
    pub fn new(tools: &Tools, settings: &Settings) -> Self {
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
        let tool = |name: &str, description: &str, inputs| Tool {
            work: Work::Custom(inputs),
            ..Tool::new(name.to_owned(), description.to_owned())
        };
        // An API's own tool keeps the name.
        let mut destructive_name = CALL_DESTRUCTIVE_TOOL.to_owned();
        while tools.get(&destructive_name).is_some() {
            destructive_name += "_2";
        }
        let is_separate = settings.separates_destructive();
        let mut search = format!(
            "Find this API's tools, best first. Run one with {CALL_READ_TOOL} or {CALL_WRITE_TOOL}"
        );
        if is_separate {
            search += &format!(", or if it is destructive with {destructive_name}");
        }
        search += ". A hit's ids_from names the tools that give the ids it needs.";
        let describe =
            "Show a tool's arguments in full and what it returns, or unfold one argument.";
        let read = "Run a read-only tool that search_tools found.";
        let write = "Run a tool that search_tools found and that may change something.";
        let destructive = "Run a tool that search_tools found and marked as destructive.";
        Self {
            search: tool(SEARCH_TOOLS, &search, vec![query.required()]).read_only(),
            describe: tool(DESCRIBE_TOOL, describe, vec![name(), path]).read_only(),
            read: tool(CALL_READ_TOOL, read, vec![name(), arguments()]).read_only(),
            write: Tool {
                destructive: !is_separate && settings.destructive != Destructive::Off,
                ..tool(CALL_WRITE_TOOL, write, vec![name(), arguments()])
            },
            destructive: tool(&destructive_name, destructive, vec![name(), arguments()])
                .destructive(),
        }
    }

    pub fn all(&self) -> [&Tool; 5] {
        [
            &self.search,
            &self.describe,
            &self.read,
            &self.write,
            &self.destructive,
        ]
    }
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
            _ if self.runs_others(name) => {
                let mut tools = self.tools.of(caller);
                self.is_searched(caller) && tools.any(|tool| self.runner(tool).name == name)
            }
            _ => name == self.read_more_name() && self.offers_read_more(caller),
        }
    }

    /// One of the server's own tools, other than `read_more`.
    pub fn own(&self, name: &str) -> Option<&Tool> {
        self.own.all().into_iter().find(|own| own.name == name)
    }

    /// The name of `call_destructive_tool`, whether or not it is offered.
    pub fn destructive_runner(&self) -> &str {
        &self.own.destructive.name
    }

    pub fn runs_others(&self, name: &str) -> bool {
        matches!(name, CALL_READ_TOOL | CALL_WRITE_TOOL) || name == self.own.destructive.name
    }

    /// The least of the server's own tools that may run this one.
    fn runner(&self, tool: &Tool) -> &Tool {
        match tool.effect() {
            Effect::Read => &self.own.read,
            Effect::Destructive if self.is_separate => &self.own.destructive,
            Effect::Write | Effect::Destructive => &self.own.write,
        }
    }

    /// Answers a call of one of the server's own tools, or says which tool of the API it means.
    pub fn answer(
        &self,
        name: &str,
        mut given: Arguments,
        caller: &Caller,
    ) -> Result<Answered<'_>, Error> {
        let Some(own) = self.own(name) else {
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
            let description = self.describe(tool, text(&given, "path"), caller)?;
            return Ok(Answered::Done(Output::from_contracts(description)));
        }
        let runner = &self.runner(tool).name;
        if *runner == self.own.destructive.name && name != runner {
            return Err(Error::new(format!(
                "`{}` is marked as destructive, so it needs {runner}.",
                tool.name
            )));
        }
        if name == CALL_READ_TOOL && !tool.read_only {
            return Err(Error::new(format!(
                "`{}` may change something, so it needs {runner}.",
                tool.name
            )));
        }
        let mut inner = as_arguments(given.shift_remove("arguments").unwrap_or_default())?;
        if let Some(fields) = fields {
            inner.insert(FIELDS.to_owned(), fields);
        }
        Ok(Answered::Call(tool, inner))
    }
}

fn text<'a>(arguments: &'a Arguments, name: &str) -> &'a str {
    arguments
        .get(name)
        .and_then(Value::as_str)
        .unwrap_or_default()
}
