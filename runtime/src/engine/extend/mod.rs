//! Hand-written tools and hooks.

mod derive;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::engine::call;
use crate::engine::{Arguments, Engine, as_arguments};
use crate::filter::{Filtered, Kept};
use crate::{Error, Output, Server};
use openapi2mcp_contract::naming::NEXT;
use openapi2mcp_contract::{Tool, Work};

type Handler = Box<dyn Fn(Api, Value) -> BoxFuture<'static, Result<Value, Error>> + Send + Sync>;
type Hook = Box<dyn Fn(Call, Next) -> BoxFuture<'static, Result<Output, Error>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Extensions {
    handlers: HashMap<String, Handler>,
    pub hooks: Vec<Hook>,
}

pub(crate) fn add_tool<A, R, F>(
    mut server: Server,
    mut tool: Tool,
    run: impl Fn(Api, A) -> F + Send + Sync + 'static,
) -> Server
where
    A: DeserializeOwned + JsonSchema,
    R: Serialize,
    F: Future<Output = Result<R, Error>> + Send + 'static,
{
    let handler = move |api, arguments| {
        let work = serde_json::from_value(arguments).map(|arguments| run(api, arguments));
        async move { Ok(serde_json::to_value(work?.await?)?) }.boxed()
    };
    server
        .extensions
        .handlers
        .insert(tool.name.to_string(), Box::new(handler));
    tool.work = Work::Custom(derive::inputs::<A>(
        &tool.name,
        &mut server.contracts.definitions,
    ));
    server.contracts.tools.push(tool.listed());
    server
}

pub(crate) async fn run_custom(
    call: &call::Call<'_>,
    arguments: Arguments,
) -> Result<Filtered, Error> {
    let handler = call.engine.extensions.handlers.get(&*call.tool.name);
    let handler = handler.ok_or_else(|| Error::new("This tool has no code."))?;
    let api = Api {
        engine: Arc::clone(call.engine),
        context: Arc::clone(call.context),
        read_only: call.tool.read_only,
    };
    Ok(call.filter.value(handler(api, arguments.into()).await?))
}

/// Lets a hand-written tool call the server's other tools, for the same caller.
#[derive(Clone)]
pub struct Api {
    engine: Arc<Engine>,
    context: Arc<Context>,
    read_only: bool,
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
        let caller = &self.context.caller;
        let tool = self
            .engine
            .admit(tool, caller)
            .ok_or_else(|| Error::new(self.engine.unknown_tool(tool, caller)))?;
        if self.read_only && !tool.read_only {
            return Err(Error::new(format!(
                "A read-only tool cannot call `{}`, which writes.",
                tool.name
            )));
        }
        let call = call::Call::new(&self.engine, tool, &self.context);
        let mut reply = call.run(as_arguments(arguments)?).await?;
        match (reply.next.take(), reply.into_parts().0) {
            (Some(next), Kept::Json(mut page)) => {
                page[NEXT] = next.into();
                Ok(page)
            }
            (_, Kept::Json(value) | Kept::Status(value)) => Ok(value),
            (_, Kept::Text(text)) => Ok(text.into()),
            (_, Kept::Bytes { .. }) => {
                Err(Error::new(format!("`{}` returned binary data.", tool.name)))
            }
        }
    }
}

/// A call that a hook sees before it is validated.
#[derive(Debug)]
pub struct Call {
    tool: String,
    arguments: Arguments,
    caller: Option<String>,
}

impl Call {
    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments, as the client sent them.
    pub fn arguments(&self) -> &Map<String, Value> {
        &self.arguments
    }

    /// The arguments, to change. They are still validated afterwards.
    pub fn arguments_mut(&mut self) -> &mut Map<String, Value> {
        &mut self.arguments
    }

    /// The name of the signed-in HTTP caller, if there is one.
    pub fn caller(&self) -> Option<&str> {
        self.caller.as_deref()
    }
}

/// The rest of a call: the later hooks, and then the tool.
pub struct Next {
    engine: Arc<Engine>,
    context: Arc<Context>,
    position: usize,
}

impl Next {
    /// Carries on with the call. A tool that fails gives an [`Output`] that says so.
    ///
    /// # Errors
    ///
    /// The refusal of a later hook.
    pub async fn run(self, call: Call) -> Result<Output, Error> {
        let Self {
            engine,
            context,
            position,
        } = &self;
        if let Some(hook) = engine.extensions.hooks.get(*position) {
            return hook(
                call,
                Self {
                    engine: Arc::clone(engine),
                    context: Arc::clone(context),
                    position: position + 1,
                },
            )
            .await;
        }
        let tool = engine.admit(&call.tool, &context.caller);
        let tool =
            tool.ok_or_else(|| Error::new(engine.unknown_tool(&call.tool, &context.caller)))?;
        Ok(call::Call::new(engine, tool, context)
            .output(call.arguments)
            .await)
    }
}

pub(crate) async fn through_hooks(
    engine: &Arc<Engine>,
    tool: &Tool,
    arguments: Arguments,
    context: &Arc<Context>,
) -> Output {
    let call = Call {
        tool: tool.name.to_string(),
        arguments,
        caller: context.caller.name.clone(),
    };
    let first = Next {
        engine: Arc::clone(engine),
        context: Arc::clone(context),
        position: 0,
    };
    first
        .run(call)
        .await
        .unwrap_or_else(|error| engine.refuse(error, context))
}

impl fmt::Debug for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Api").finish_non_exhaustive()
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Next").finish_non_exhaustive()
    }
}
