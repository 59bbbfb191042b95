//! A running server's state, and the door through which every call enters.

pub(crate) mod arguments;
pub(crate) mod call;
pub(crate) mod catalog;
pub(crate) mod extend;
pub(crate) mod task;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use serde_json::{Map, Value};
use url::Url;

use crate::Error;
use crate::Output;
use crate::context::{Caller, Context};
use crate::engine::catalog::Catalog;
use crate::engine::extend::Extensions;
use crate::filter::Filter;
use crate::observe::audit::Audit;
use crate::settings::{Settings, parse_base_url};
use crate::state::seal::Seal;
use crate::upstream::Transport;
use crate::upstream::credentials::{Credentials, Variables};
use crate::upstream::routes::Routes;
use openapi2mcp_contract::naming;
use openapi2mcp_contract::{Contracts, Operation, Text, Tool};

pub(crate) type Arguments = Map<String, Value>;

/// An object, JSON text of one, or nothing.
pub(crate) fn as_arguments(given: Value) -> Result<Arguments, Error> {
    let arguments = match given {
        Value::Null => Some(Map::new()),
        Value::Object(arguments) => Some(arguments),
        other => other
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok()),
    };
    arguments.ok_or_else(|| Error::new("The arguments must be a JSON object."))
}

pub(crate) struct Engine {
    pub contracts: Contracts,
    pub settings: Settings,
    pub credentials: Credentials,
    pub transport: Transport,
    pub extensions: Extensions,
    pub catalog: Catalog,
    pub audit: Audit,
    by_name: HashMap<Text, usize>,
    routes: OnceLock<Routes>,
    seal: OnceLock<Seal>,
}

impl Engine {
    /// Fails with a message for the person who starts the server.
    pub fn new(
        contracts: Contracts,
        extensions: Extensions,
        settings: Settings,
        variables: &Variables,
    ) -> Result<Self, String> {
        if let Some(url) = &settings.base_url {
            parse_base_url(url.as_str()).map_err(|problem| format!("--base-url: {problem}"))?;
        }
        let mut by_name = HashMap::with_capacity(contracts.tools.len());
        for (index, Tool { name, .. }) in contracts.tools.iter().enumerate() {
            if !naming::is_tool_name(name) {
                return Err(format!(
                    "`{name}` is no tool name; use up to 48 of a-z, 0-9 and _"
                ));
            }
            if naming::OWN_TOOLS.contains(&&**name) || by_name.insert(name.clone(), index).is_some()
            {
                return Err(format!(
                    "two tools are named `{name}`; rename the hand-written one"
                ));
            }
        }
        Ok(Self {
            credentials: Credentials::read(&contracts, variables)?,
            transport: Transport::new(&contracts.name, &settings)?,
            catalog: Catalog::default(),
            audit: Audit::open(settings.audit_log.as_deref())?,
            routes: OnceLock::new(),
            seal: OnceLock::new(),
            contracts,
            settings,
            extensions,
            by_name,
        })
    }

    /// Refuses to serve when no request could go anywhere, or no tool is left.
    pub fn check_ready(&self) -> Result<(), String> {
        if self.tools(&Caller::default()).next().is_none() {
            return Err(if self.contracts.tools.is_empty() {
                "there is no tool; `openapi2mcp inspect` shows why".into()
            } else {
                "--read-only leaves no tool; drop the flag".into()
            });
        }
        let mut problem = None;
        for operation in self.contracts.tools.iter().flat_map(Tool::operations) {
            match self.base_url(operation) {
                Ok(_) => return Ok(()),
                Err(error) => problem = Some(error.message),
            }
        }
        problem.map_or(Ok(()), Err)
    }

    /// The tools that this caller may see and call.
    pub fn tools<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Tool> {
        self.contracts
            .tools
            .iter()
            .filter(|tool| self.admits(tool, caller))
    }

    /// The first stage of a call. A tool that is not admitted does not exist for the caller.
    pub fn admit(&self, name: &str, caller: &Caller) -> Option<&Tool> {
        self.tool(name).filter(|tool| self.admits(tool, caller))
    }

    /// A tool by its name, whoever may call it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        Some(&self.contracts.tools[*self.by_name.get(name)?])
    }

    pub fn admits(&self, tool: &Tool, caller: &Caller) -> bool {
        (tool.read_only || !self.settings.read_only) && caller.may_use(tool)
    }

    /// What to tell a caller who names a tool that they do not have.
    pub fn unknown_tool(&self, name: &str, caller: &Caller) -> String {
        let hint = naming::hint(naming::nearest(
            name,
            self.tools(caller).map(|tool| &*tool.name),
        ));
        format!(
            "There is no tool named `{}`.{hint}",
            naming::clip(name, 100)
        )
    }

    /// Runs a tool, the server's own included. `None` if the caller has no such tool.
    pub async fn call(
        self: &Arc<Self>,
        name: &str,
        arguments: Arguments,
        context: &Arc<Context>,
    ) -> Option<Output> {
        if !catalog::offers(self, name, &context.caller) {
            self.admit(name, &context.caller)?;
        }
        let work = async {
            match catalog::answer(self, name, arguments, &context.caller) {
                Ok(catalog::Answered::Call(tool, arguments)) => {
                    extend::through_hooks(self, tool, arguments, context).await
                }
                Ok(catalog::Answered::Done(output)) => output,
                Err(error) => self.refuse(error, context),
            }
        };
        let output = AssertUnwindSafe(work)
            .catch_unwind()
            .await
            .unwrap_or_else(|_| {
                self.refuse(
                    Error::new("The tool failed with an internal error."),
                    context,
                )
            });
        tracing::debug!(tool = name, failed = output.is_error(), "call");
        Some(output)
    }

    /// As `call`, where there is no protocol to report an unknown tool through.
    pub async fn call_locally(
        self: &Arc<Self>,
        name: &str,
        arguments: Value,
        context: &Arc<Context>,
    ) -> Output {
        let output = match as_arguments(arguments) {
            Ok(arguments) => self.call(name, arguments, context).await,
            Err(error) => Some(self.refuse(error, context)),
        };
        output.unwrap_or_else(|| {
            self.refuse(
                Error::new(self.unknown_tool(name, &context.caller)),
                context,
            )
        })
    }

    pub fn refuse(&self, error: Error, context: &Context) -> Output {
        Output::failure(error, &Filter::for_messages(self, context), None)
    }

    pub fn base_url(&self, operation: &Operation) -> Result<Url, Error> {
        if let Some(url) = &self.settings.base_url {
            return Ok(url.clone());
        }
        let server = operation.server.as_ref().or(self.contracts.server.as_ref());
        server
            .and_then(|server| parse_base_url(server).ok())
            .ok_or_else(|| {
                let variable = naming::setting(&self.contracts.name, "base-url");
                Error::new(format!(
                    "the spec names no usable server; give --base-url or set {variable}"
                ))
            })
    }

    pub fn routes(&self) -> &Routes {
        self.routes.get_or_init(|| Routes::new(&self.contracts))
    }

    pub fn seal(&self) -> &Seal {
        self.seal.get_or_init(|| match &self.settings.state_key {
            Some(key) => Seal::new(&self.contracts.name, [key]),
            None => Seal::new(&self.contracts.name, self.credentials.configured()),
        })
    }
}
