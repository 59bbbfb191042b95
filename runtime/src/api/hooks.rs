//! Hand-written code around every call.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::caller::Caller;
use crate::engine::{Extensions, Invocation};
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
        let Caller { name, claims, .. } = &invocation.context.caller;
        let call = Call {
            tool: invocation.tool().to_owned(),
            arguments,
            caller: name.clone(),
            claims: claims.clone(),
        };
        let first = Next {
            invocation,
            hooks: Arc::clone(&hooks),
            position: 0,
        };
        first.run(call).boxed()
    }));
}

/// A call that a hook sees before it is validated.
#[derive(Debug)]
pub struct Call {
    tool: String,
    arguments: Arguments,
    caller: Option<String>,
    claims: Map<String, Value>,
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
