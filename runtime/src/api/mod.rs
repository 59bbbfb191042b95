//! The public face of a server: its extensions, its `main` and its in-process client.

mod custom;
mod derive;
mod embed;
mod hooks;

use std::fmt;
use std::process::ExitCode;
use std::sync::Arc;

use futures::FutureExt;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use custom::{Api, CustomTool};
pub use embed::ServeError;
pub use hooks::{Call, Next};

use crate::caller::Caller;
use crate::context::Context;
use crate::engine::{Engine, Extensions};
use crate::error::Error;
use crate::filter::Output;
use crate::serve::{cli, flags};
use hooks::Hook;
use openapi2mcp_contract::{Contracts, Effect};

/// A generated crate's contracts, with its hand-written tools and hooks.
///
/// ```
/// use openapi2mcp_runtime::{Api, Error, Server};
/// use serde_json::{Value, json};
/// # mod tools { pub fn contracts() -> openapi2mcp_runtime::contract::Contracts {
/// #     openapi2mcp_runtime::contract::Contracts::new("shop") } }
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Price {
///     /// In cents.
///     net: u32,
/// }
///
/// async fn add_tax(_: Api, price: Price) -> Result<Value, Error> {
///     Ok(json!({"gross": price.net * 12 / 10}))
/// }
///
/// let server = Server::new(tools::contracts()).read_tool("add_tax", "Add tax to a price.", add_tax);
/// let client = server.client(&[], &[]).unwrap();
/// assert_eq!(client.call("add_tax", json!({"net": 100})).data(), Some(&json!({"gross": 120})));
/// ```
pub struct Server {
    contracts: Contracts,
    extensions: Extensions,
    hooks: Vec<Hook>,
}

impl Server {
    /// A server for the contracts that `tools::contracts()` gives.
    pub fn new(contracts: Contracts) -> Self {
        Self {
            contracts,
            extensions: Extensions::default(),
            hooks: Vec::new(),
        }
    }

    /// Adds a hand-written tool that may change something.
    ///
    /// Its arguments are the fields of `A`, and are validated before `run` sees them. Its result
    /// and its error go through the filter.
    #[must_use]
    pub fn tool<A, R, F>(
        self,
        name: &str,
        description: &str,
        run: impl Fn(Api, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        self.custom_tool(CustomTool::new(name, description), run)
    }

    /// As [`tool`](Self::tool), for one that changes nothing. It can call only read-only tools,
    /// and stays under `--read-only`.
    #[must_use]
    pub fn read_tool<A, R, F>(
        self,
        name: &str,
        description: &str,
        run: impl Fn(Api, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        let tool = CustomTool::new(name, description).effect(Effect::Read);
        self.custom_tool(tool.idempotent(), run)
    }

    /// As [`tool`](Self::tool), for one with a title, scopes, a confirmation or another effect.
    #[must_use]
    pub fn custom_tool<A, R, F>(
        mut self,
        tool: CustomTool,
        run: impl Fn(Api, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, Error>> + Send + 'static,
    {
        tool.add_to(&mut self.contracts, &mut self.extensions, run);
        self
    }

    /// Runs `hook` around every call of a tool from a client, whether by name, through search mode
    /// or as a resource. The first hook added is the outermost.
    ///
    /// ```
    /// use openapi2mcp_runtime::{Call, Error, Next, Server};
    /// # let server = Server::new(openapi2mcp_runtime::contract::Contracts::new("shop"));
    ///
    /// let server = server.hook(|call: Call, next: Next| async move {
    ///     if call.arguments().contains_key("force") {
    ///         return Err(Error::new("Nothing is forced on this server."));
    ///     }
    ///     next.run(call).await
    /// });
    /// ```
    #[must_use]
    pub fn hook<F>(mut self, hook: impl Fn(Call, Next) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Output, Error>> + Send + 'static,
    {
        self.hooks
            .push(Box::new(move |call, next| hook(call, next).boxed()));
        self
    }

    /// Does what the process's command line asks: serves MCP, by default over stdio.
    pub fn main(self) -> ExitCode {
        let command = cli::command(&self.contracts.name);
        run(self, command)
    }

    /// A client for tests, which calls the server in this process with these flags. It sees only
    /// the variables that are given here, not the environment.
    ///
    /// # Errors
    ///
    /// Whatever would stop the server from starting.
    pub fn client(self, flags: &[&str], variables: &[(&str, &str)]) -> Result<Client, Error> {
        let settings = flags::settings(flags).map_err(Error::new)?;
        Ok(Client {
            engine: self.engine(settings, variables).map_err(Error::new)?,
            runtime: cli::runtime().map_err(Error::new)?,
        })
    }

    fn into_parts(mut self) -> (Contracts, Extensions) {
        hooks::install(self.hooks, &mut self.extensions);
        (self.contracts, self.extensions)
    }
}

/// Does what the process's arguments ask. `command`, or its `serve`, has a server's flags.
pub fn run(server: Server, command: clap::Command) -> ExitCode {
    let (contracts, extensions) = server.into_parts();
    cli::run(contracts, extensions, command)
}

/// Calls a [`Server`] in the same process, down the same path as a call over MCP.
///
/// Its methods block, so use it in a plain `#[test]`. It agrees to every confirmation.
pub struct Client {
    engine: Arc<Engine>,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    /// The names of the tools that can be called, whether they are listed or searched.
    pub fn tools(&self) -> Vec<String> {
        self.engine
            .tools
            .of(&Caller::default())
            .map(|tool| tool.name.to_string())
            .collect()
    }

    /// Calls a tool with a JSON object of arguments.
    pub fn call(&self, tool: &str, arguments: Value) -> Output {
        let context = Arc::new(Context {
            client: Some(Arc::new(cli::Terminal { agrees: true })),
            ..Context::default()
        });
        self.runtime
            .block_on(self.engine.call_locally(tool, arguments, &context))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").finish_non_exhaustive()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}
