//! `_next`: a call to repeat, and the place in its reply at which to go on.
//!
//! It is sealed for one caller. What it holds is checked again all the same, as any call is.

use openapi2mcp_contract::naming::{CURSOR, NEXT};
use openapi2mcp_contract::size::MAX_RESULT_BYTES;
use openapi2mcp_contract::{Definitions, Tool};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments;
use super::pages::Position;
use crate::caller::Caller;
use crate::error::Error;
use crate::filter::{Filtered, View};
use crate::state::Seal;
use crate::value::Arguments;

const PURPOSE: &str = "cursor";

/// The model copies it, so its names are short and what is empty is left out.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Cursor {
    #[serde(rename = "t")]
    pub tool: String,
    #[serde(rename = "a", skip_serializing_if = "Arguments::is_empty")]
    pub arguments: Arguments,
    /// The arguments as the client sent them, where a hook has changed them.
    #[serde(rename = "s", skip_serializing_if = "Option::is_none")]
    pub sent: Option<Arguments>,
    #[serde(rename = "f", skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    #[serde(rename = "p")]
    pub position: Position,
    #[serde(rename = "v")]
    pub view: View,
    /// `read_more` has taken the arguments out, to pass them through the hooks again.
    #[serde(rename = "r", skip_serializing_if = "std::ops::Not::not")]
    pub is_unpacked: bool,
}

impl Cursor {
    pub fn open(sealed: &str, seal: &Seal, caller: &Caller) -> Option<Self> {
        seal.open(sealed.trim(), PURPOSE, caller)
    }

    pub fn close(&self, seal: &Seal, caller: &Caller) -> Result<String, Error> {
        seal.close(self, PURPOSE, caller)
    }

    /// The same call and search, from the start of what is at `position`.
    pub fn at(&self, position: Position) -> Self {
        let view = View {
            find: self.view.find.clone(),
            ..View::default()
        };
        Self {
            position,
            view,
            ..self.clone()
        }
    }
}

/// Opens and makes the cursors of one call.
pub(super) struct Cursors<'a> {
    pub seal: &'a Seal,
    pub max_bytes: usize,
    tool: &'a Tool,
    caller: &'a Caller,
}

impl<'a> Cursors<'a> {
    pub fn new(seal: &'a Seal, tool: &'a Tool, caller: &'a Caller) -> Self {
        let max_bytes = tool.max_bytes.unwrap_or(MAX_RESULT_BYTES);
        Self {
            seal,
            max_bytes,
            tool,
            caller,
        }
    }

    /// Where a call starts: at its `_cursor`, with the arguments of the call that made that.
    pub fn resume(
        &self,
        mut start: Cursor,
        sealed: Option<Value>,
        definitions: &Definitions,
    ) -> Result<Cursor, Error> {
        let sealed = match sealed {
            None | Some(Value::Null) => return Ok(start),
            Some(sealed) if sealed == "" => return Ok(start),
            Some(sealed) => sealed,
        };
        let mut cursor =
            match Cursor::open(sealed.as_str().unwrap_or_default(), self.seal, self.caller) {
                Some(cursor) if cursor.tool == self.tool.name => cursor,
                _ => {
                    let problem = format_args!(
                        "is no {NEXT} of this tool; pass one unchanged, or start again without it"
                    );
                    return Err(Error::argument(CURSOR, problem));
                }
            };
        if cursor.is_unpacked {
            return Ok(Cursor {
                arguments: start.arguments,
                sent: start.sent,
                is_unpacked: false,
                ..cursor
            });
        }
        self.check_same(&mut start.arguments, &cursor.arguments, definitions)?;
        if self.tool.paging.is_some() {
            // A paged tool's own `_cursor` goes from item to item, and not into one that was cut.
            if cursor.view.start.is_some() {
                cursor.position.skip += 1;
            }
            cursor = cursor.at(cursor.position.clone());
            cursor.fields = start.fields;
        }
        Ok(cursor)
    }

    fn check_same(
        &self,
        given: &mut Arguments,
        original: &Arguments,
        definitions: &Definitions,
    ) -> Result<(), Error> {
        arguments::check_call(self.tool, |_| false, given, definitions)?;
        for input in self.tool.arguments() {
            let default = input
                .default
                .as_deref()
                .or(input.schema.get().default.as_deref());
            if let Some(value) = given.get(&*input.name)
                && original.get(&*input.name).or(default) != Some(value)
            {
                let problem = format_args!("differs from the call that this {CURSOR} continues");
                return Err(Error::argument(&input.name, problem));
            }
        }
        Ok(())
    }

    pub fn close(&self, mut cursor: Cursor) -> Result<String, Error> {
        cursor.position = cursor.position.thinned(self.max_bytes);
        cursor.close(self.seal, self.caller)
    }

    /// Gives a result the cursor for what follows it.
    pub fn lead_on(
        &self,
        result: &mut Filtered,
        cursor: &Cursor,
        next: Position,
    ) -> Result<(), Error> {
        if cursor.view.last || cursor.view.find.is_some() {
            result.notices.push(format!("The list goes on at {NEXT}."));
        }
        result.next = Some(self.close(cursor.at(next))?);
        Ok(())
    }
}
