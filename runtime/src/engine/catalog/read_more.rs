//! `read_more`, which turns a cursor back into the call that made it.

use openapi2mcp_contract::naming::{CURSOR, FIELDS, NEXT, READ_MORE};
use openapi2mcp_contract::{Definitions, Input, Place, Tool, Work};
use serde_json::Value;

use super::Catalog;
use crate::caller::Caller;
use crate::engine::cursor::Cursor;
use crate::engine::{Tools, arguments};
use crate::error::Error;
use crate::state::Seal;
use crate::value::Arguments;

const DESCRIPTION: &str = "Get the rest of a result that has _next, search it, or see its end.";

/// An API's own tool keeps the name.
pub(super) fn contract(tools: &Tools) -> Tool {
    let mut name = READ_MORE.to_owned();
    while tools.get(&name).is_some() {
        name += "_result";
    }
    let input = |name, schema: &'static str| Input::new(Place::Local, name, schema);
    let inputs = vec![
        input("cursor", r#"{"type":"string","description":"The _next."}"#).required(),
        input(
            "find",
            r#"{"type":"string","maxLength":500,"description":"Give only the items or lines that hold this text."}"#,
        ),
        input(
            "last",
            r#"{"type":"boolean","description":"Give the end."}"#,
        ),
    ];
    Tool {
        work: Work::Custom(inputs),
        ..Tool::new(name, DESCRIPTION).read_only()
    }
}

impl Catalog {
    pub fn read_more_name(&self) -> &str {
        &self.read_more.name
    }

    pub(super) fn offers_read_more(&self, caller: &Caller) -> bool {
        self.tools.of(caller).any(|tool| tool.read_only)
    }

    /// The call to repeat. Its `_cursor` says which part is wanted, so that a hook can tell it
    /// from the first.
    pub fn read_more(
        &self,
        mut given: Arguments,
        seal: &Seal,
        caller: &Caller,
    ) -> Result<(&Tool, Arguments), Error> {
        given.shift_remove(FIELDS);
        let inputs = self.read_more.inputs();
        arguments::check(
            inputs,
            |input| input.required,
            &mut given,
            &Definitions::default(),
        )?;
        let Some(mut cursor) = opened(&given, seal, caller) else {
            let problem = format_args!(
                "is no {NEXT} of this server; pass one unchanged, or repeat the first call"
            );
            return Err(Error::argument("cursor", problem));
        };
        let tool = self.tools.admit(&cursor.tool, caller)?;
        if !tool.read_only {
            return Err(Error::new(format!(
                "`{}` may change something, so it is not repeated. Give it the cursor as {CURSOR}.",
                tool.name
            )));
        }
        if let Some(find) = given.get("find").and_then(Value::as_str)
            && !find.is_empty()
            && cursor.view.find.as_deref() != Some(find)
        {
            (cursor.view.find, cursor.view.start) = (Some(find.to_owned()), None);
        }
        if given.get("last") == Some(&Value::Bool(true)) {
            (cursor.view.last, cursor.view.start) = (true, None);
        }
        let checked = std::mem::take(&mut cursor.arguments);
        let mut arguments = cursor.sent.take().unwrap_or(checked);
        cursor.is_unpacked = true;
        arguments.insert(CURSOR.to_owned(), cursor.close(seal, caller)?.into());
        Ok((tool, arguments))
    }

    /// The name of the tool that a call of `read_more` repeats.
    pub fn repeated_by(given: &Arguments, seal: &Seal, caller: &Caller) -> Option<String> {
        Some(opened(given, seal, caller)?.tool)
    }
}

fn opened(given: &Arguments, seal: &Seal, caller: &Caller) -> Option<Cursor> {
    Cursor::open(given.get("cursor")?.as_str()?, seal, caller)
}
