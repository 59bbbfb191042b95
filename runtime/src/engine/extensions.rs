//! Hand-written code, as the engine knows it. Its public face is in `api`.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use openapi2mcp_contract::{Text, Tool};
use serde_json::Value;

use super::{Engine, ToolCall};
use crate::context::Context;
use crate::error::Error;
use crate::filter::Output;
use crate::value::Arguments;

type Code<T> =
    Box<dyn Fn(Invocation, Arguments) -> BoxFuture<'static, Result<T, Error>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Extensions {
    /// By the name of their tool.
    pub handlers: HashMap<String, Code<Value>>,
    /// Runs in place of each call from a client.
    pub interceptor: Option<Code<Output>>,
}

/// A call that owns what it needs, since hand-written code may keep it.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub engine: Arc<Engine>,
    pub context: Arc<Context>,
    tool: Text,
    /// The arguments before any hook, which `read_more` sends again.
    sent: Option<Arc<Arguments>>,
}

impl Invocation {
    pub(super) fn new(engine: &Arc<Engine>, tool: &Tool, context: &Arc<Context>) -> Self {
        Self {
            engine: Arc::clone(engine),
            context: Arc::clone(context),
            tool: tool.name.clone(),
            sent: None,
        }
    }

    pub(super) fn sent_with(mut self, tool: &Tool, arguments: &Arguments) -> Self {
        if tool.read_only {
            self.sent = Some(Arc::new(arguments.clone()));
        }
        self
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// A call of any tool that this one's caller has.
    pub fn call_of(&self, tool: &str) -> Result<ToolCall<'_>, Error> {
        let tool = self.engine.tools.admit(tool, &self.context.caller)?;
        let mut call = ToolCall::new(&self.engine, tool, &self.context);
        if tool.name == self.tool {
            call.sent = self.sent.as_deref();
        }
        Ok(call)
    }
}
