//! Hand-written code around every call.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use openapi2mcp_contract::Input;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::caller::Caller;
use crate::engine::{Extensions, Invocation, arguments};
use crate::error::Error;
use crate::filter::Output;
use crate::value::Arguments;

pub(super) type Hook =
    Box<dyn Fn(Call, Next) -> BoxFuture<'static, Result<Output, Error>> + Send + Sync>;

/// Has the engine run each call through `hooks`, the first of them outermost.
pub(super) fn install(hooks: Vec<Hook>, extensions: &mut Extensions) {
    if hooks.is_empty() {
        return;
    }
    let hooks: Arc<[Hook]> = hooks.into();
    extensions.interceptor = Some(Box::new(move |invocation: Invocation, arguments| {
        let call = Call::new(&invocation, arguments);
        let first = Next {
            invocation,
            hooks: Arc::clone(&hooks),
            position: 0,
        };
        async move { first.run(call?).await }.boxed()
    }));
}

/// A call that a hook sees before it is validated.
#[derive(Debug)]
pub struct Call {
    tool: String,
    listed_name: String,
    arguments: Arguments,
    caller: Option<String>,
    claims: Map<String, Value>,
}

impl Call {
    /// A hook may guard by name, so it sees the names that no new generator changes.
    fn new(invocation: &Invocation, mut arguments: Arguments) -> Result<Self, Error> {
        let tool = invocation.call_of(invocation.tool())?.tool;
        arguments::rename(tool.inputs(), &mut arguments, Input::lasting_name)?;
        let Caller { name, claims, .. } = &invocation.context.caller;
        Ok(Self {
            tool: tool.lasting_name().to_owned(),
            listed_name: tool.name.to_string(),
            arguments,
            caller: name.clone(),
            claims: claims.clone(),
        })
    }

    /// The tool's name, or its alias if it has one. [`is_tool`](Self::is_tool) knows both.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// Whether this is a call of the tool with this name or alias.
    pub fn is_tool(&self, name: &str) -> bool {
        self.tool == name || self.listed_name == name
    }

    /// The arguments, as the client sent them. One that has an alias stands under that.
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

    /// The claims of that caller's verified token or key. Without a sign-in there are none.
    pub fn claims(&self) -> &Map<String, Value> {
        &self.claims
    }
}

/// The rest of a call: the later hooks, and then the tool.
pub struct Next {
    invocation: Invocation,
    hooks: Arc<[Hook]>,
    position: usize,
}

impl Next {
    /// Carries on with the call. A tool that fails gives an [`Output`] that says so.
    ///
    /// # Errors
    ///
    /// The refusal of a later hook.
    pub async fn run(mut self, call: Call) -> Result<Output, Error> {
        let hooks = Arc::clone(&self.hooks);
        if let Some(hook) = hooks.get(self.position) {
            self.position += 1;
            return hook(call, self).await;
        }
        let tool = self.invocation.call_of(&call.tool)?;
        Ok(tool.output(call.arguments).await)
    }

    /// Ends the call with `value`, in place of the later hooks and the tool. It goes through the
    /// filter and the tool's `select`, as a reply would.
    ///
    /// # Errors
    ///
    /// A value that cannot be written as JSON.
    pub fn answer(self, value: impl Serialize) -> Result<Output, Error> {
        let tool = self.invocation.call_of(self.invocation.tool())?;
        Ok(tool.answer(serde_json::to_value(value)?))
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Next").finish_non_exhaustive()
    }
}
