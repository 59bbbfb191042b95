//! Hand-written tools.

use std::fmt;

use futures::FutureExt;
use openapi2mcp_contract::naming::NEXT;
use openapi2mcp_contract::{Contracts, Effect, Tool, Work};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::derive;
use crate::engine::{Extensions, Invocation};
use crate::error::Error;
use crate::value::{Arguments, as_arguments};

/// What a host and a caller are told of a hand-written tool, for
/// [`Server::custom_tool`](crate::Server::custom_tool).
///
/// ```
/// use openapi2mcp_runtime::{CustomTool, Effect};
///
/// let tool = CustomTool::new("add_note", "Add a note to an order.")
///     .title("Add a note")
///     .effect(Effect::Write)
///     .scope("orders:write")
///     .confirm("Add a note to order {{ input.id }}?");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CustomTool(Tool);

impl CustomTool {
    /// A tool that is destructive until [`effect`](Self::effect) says otherwise.
    pub fn new(name: &str, description: &str) -> Self {
        Self(Tool::new(name.to_owned(), description.to_owned()).destructive())
    }

    /// The name that a host shows to people.
    pub fn title(self, title: &str) -> Self {
        Self(self.0.title(title.to_owned()))
    }

    /// The most that the tool does. It cannot call a tool that does more.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.0.read_only = effect == Effect::Read;
        self.0.destructive = effect == Effect::Destructive;
        self
    }

    /// Says that a second call with the same arguments changes nothing more.
    pub fn idempotent(self) -> Self {
        Self(self.0.idempotent())
    }

    /// Adds a scope that an HTTP caller needs to see and call the tool.
    pub fn scope(self, scope: &str) -> Self {
        Self(self.0.scope(scope.to_owned()))
    }

    /// A question that the person must agree to first. It is a template over `input`, as in a
    /// curation, and is checked when the server starts.
    pub fn confirm(self, question: &str) -> Self {
        Self(self.0.confirm(question.to_owned()))
    }

    pub(super) fn add_to<A, R, F>(
        self,
        contracts: &mut Contracts,
        extensions: &mut Extensions,
        run: impl Fn(Api, A) -> F + Send + Sync + 'static,
    ) where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        let mut tool = self.0.listed();
        let effect = tool.effect();
        let handler = move |invocation, arguments: Arguments| {
            let api = Api { invocation, effect };
            let work = serde_json::from_value(arguments.into()).map(|given| run(api, given));
            async move { Ok(serde_json::to_value(work?.await?)?) }.boxed()
        };
        let name = tool.name.to_string();
        tool.work = Work::Custom(derive::inputs::<A>(&name, &mut contracts.definitions));
        // A tool of the API that has another name leaves this one to hand-written code.
        let others = contracts.apis.iter_mut().flat_map(|api| &mut api.tools);
        for other in contracts.tools.iter_mut().chain(others) {
            if other.name == name
                && let Some(alias) = other.alias.take()
            {
                other.name = alias;
            }
        }
        // A lookup of that name would now be the hand-written tool.
        let others = contracts.apis.iter_mut().flat_map(|api| &mut api.tools);
        for other in contracts.tools.iter_mut().chain(others) {
            for lookups in &mut other.ids_from {
                lookups.retain(|lookup| *lookup != name);
            }
        }
        contracts.tools.push(tool);
        extensions.handlers.insert(name, Box::new(handler));
    }
}

/// Lets a hand-written tool call the server's other tools, for the same caller.
#[derive(Clone)]
pub struct Api {
    invocation: Invocation,
    /// That of the hand-written tool.
    effect: Effect,
}

impl Api {
    /// Calls a tool with a JSON object of arguments.
    ///
    /// The reply is filtered as it is for the model, but neither cut to size nor wrapped: a list
    /// is a list and text is a string. A paged tool's reply has `_next` when there is more.
    ///
    /// # Errors
    ///
    /// Whatever the model would get as a tool error, and a binary reply.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value, Error> {
        let call = self.invocation.call_of(tool)?;
        match (self.effect, call.tool.effect()) {
            (Effect::Read, Effect::Write | Effect::Destructive) => {
                return Err(Error::new(format!(
                    "A read-only tool cannot call `{tool}`, which writes."
                )));
            }
            (Effect::Write, Effect::Destructive) => {
                return Err(Error::new(format!(
                    "Only a destructive tool can call `{tool}`, which deletes or overwrites."
                )));
            }
            _ => {}
        }
        let reply = call.run(as_arguments(arguments)?).await?;
        let Some(mut value) = reply.kept().value() else {
            return Err(Error::new(format!("`{tool}` returned binary data.")));
        };
        if let (Some(next), Value::Object(page)) = (reply.next, &mut value) {
            page.insert(NEXT.to_owned(), next.into());
        }
        Ok(value)
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Api").finish_non_exhaustive()
    }
}
