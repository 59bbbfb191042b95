//! A running server, and the door through which every call enters.
//!
//! [`Tools::admit`] is a call's first stage, [`ToolCall`] takes the tool from there to its filtered
//! reply, and [`Output`] fits that into a result.

pub(crate) mod arguments;
mod audited;
mod call;
pub(crate) mod catalog;
mod consent;
mod cursor;
mod extensions;
mod keep;
mod marks;
mod pages;
mod task;
mod tools;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use openapi2mcp_contract::{Contracts, Tool};
use rmcp::model::RequestId;
use serde_json::Value;

pub(crate) use call::ToolCall;
pub(crate) use consent::REMEDY;
pub(crate) use extensions::{Extensions, Invocation};
pub(crate) use tools::Tools;

use crate::context::Context;
use crate::error::Error;
use crate::filter::{Output, Secrets};
use crate::observe::{Observation, Observers, Subject};
use crate::settings::{Confirm, Settings};
use crate::state::{Seal, Shared, Store};
use crate::upstream;
use crate::upstream::credentials::Variables;
use crate::value::{Arguments, as_arguments};
use catalog::{Answered, Catalog};

pub(crate) struct Engine {
    /// The main API's, with the server's name, resources and prompts.
    pub contracts: Arc<Contracts>,
    pub settings: Settings,
    pub tools: Arc<Tools>,
    pub catalog: Catalog,
    pub observers: Observers,
    pub store: Arc<Store>,
    extensions: Extensions,
    secrets: Arc<Secrets>,
    seal: OnceLock<Seal>,
}

impl Engine {
    /// Fails with a message for the person who starts the server.
    pub fn new(
        mut contracts: Contracts,
        extensions: Extensions,
        settings: Settings,
        variables: &Variables,
    ) -> Result<Self, String> {
        if settings.confirm == Confirm::Host {
            consent::leave_to_host(&mut contracts, &settings);
        }
        let shared = match &settings.store {
            Some(url) => Some(Shared::open(url, &contracts.name, || {
                upstream::trust(&settings)
            })?),
            None => None,
        };
        let (secrets, store) = (Arc::default(), Arc::new(Store::new(shared)));
        let apis = upstream::connect(contracts, &settings, variables, &secrets, &store)?;
        let tools = Arc::new(Tools::new(apis)?);
        Ok(Self {
            catalog: Catalog::new(Arc::clone(&tools), &settings),
            observers: Observers::new(
                &tools.main().contracts.name,
                settings.audit_log.as_deref(),
                &|name| variables.raw(name),
            )?,
            seal: OnceLock::new(),
            contracts: Arc::clone(&tools.main().contracts),
            settings,
            tools,
            store,
            extensions,
            secrets,
        })
    }

    /// Runs a tool, the server's own included. `None` if the caller has no such tool.
    pub async fn call(
        self: &Arc<Self>,
        name: &str,
        arguments: Arguments,
        context: &Arc<Context>,
    ) -> Option<Output> {
        if !self.catalog.offers(name, &context.caller) {
            self.tools.admit(name, &context.caller).ok()?;
        }
        let work = AssertUnwindSafe(self.dispatch(name, arguments, context));
        let outcome = context.run(work.catch_unwind()).await;
        context.release_reply();
        let output = match outcome {
            Ok(Ok(output)) => output,
            Ok(Err(error)) => self.refuse(error, context),
            Err(_) => self.refuse(
                Error::new("The tool failed with an internal error."),
                context,
            ),
        };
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
        let arguments = match as_arguments(arguments) {
            Ok(arguments) => arguments,
            Err(error) => return self.refuse(error, context),
        };
        match self.call(name, arguments, context).await {
            Some(output) => output,
            None => self.refuse(self.tools.unknown(name, &context.caller), context),
        }
    }

    async fn dispatch(
        self: &Arc<Self>,
        name: &str,
        arguments: Arguments,
        context: &Arc<Context>,
    ) -> Result<Output, Error> {
        let (tool, arguments) = if name == self.catalog.read_more_name() {
            self.catalog
                .read_more(arguments, self.seal(), &context.caller)?
        } else {
            match self.catalog.answer(name, arguments, &context.caller)? {
                Answered::Call(tool, arguments) => (tool, arguments),
                Answered::Done(output) => return Ok(output),
            }
        };
        self.note_arguments(tool, &arguments, context);
        let Some(interceptor) = &self.extensions.interceptor else {
            return Ok(ToolCall::new(self, tool, context).output(arguments).await);
        };
        let invocation = Invocation::new(self, tool, context).sent_with(tool, &arguments);
        interceptor(invocation, arguments).await
    }

    /// Tells the observers of a call when what it gives is dropped.
    pub fn observe<'a>(
        &'a self,
        method: &'static str,
        name: &str,
        arguments: &Arguments,
        context: &'a Context,
        request_id: &'a RequestId,
    ) -> Observation<'a> {
        let tool = self.name_on_record(name, arguments, context);
        let through_own = tool.filter(|tool| *tool != name);
        let is_barred = through_own
            .and_then(|tool| self.tools.get(tool))
            .is_some_and(|tool| !self.tools.admits(tool, &context.caller));
        let subject = Subject {
            caller: context.caller.name.as_deref(),
            tool,
            is_barred,
            method,
            request_id,
            trace: &context.trace,
        };
        self.observers.begin(subject, &context.trail)
    }

    /// A call through search or `read_more` is recorded as a call of the tool that it runs.
    pub fn name_on_record(
        &self,
        name: &str,
        arguments: &Arguments,
        context: &Context,
    ) -> Option<&str> {
        let read_more = self.catalog.read_more_name();
        if name == read_more {
            let repeated = Catalog::repeated_by(arguments, self.seal(), &context.caller);
            let tool = repeated.and_then(|name| self.tools.get(&name));
            return Some(tool.map_or(read_more, |tool| &tool.name));
        }
        let target = match arguments.get("name") {
            Some(Value::String(target)) if self.catalog.runs_others(name) => target,
            _ => name,
        };
        match self.tools.get(target) {
            Some(Tool { name, .. }) => Some(name),
            None => self.catalog.own(name).map(|own| &*own.name),
        }
    }

    fn refuse(&self, error: Error, context: &Context) -> Output {
        let error = error.after_writes(&context.trail().writes);
        Output::failure(error, &self.tools.main().filter(None, context), None)
    }

    /// Waits for the renewals of tokens that are under way.
    pub async fn settle(&self) {
        // All at once, so that no API takes a new request while another is awaited.
        let apis = self.tools.apis().iter();
        futures::future::join_all(apis.map(|api| api.credentials.settle())).await;
    }

    /// Waits for the last audit lines and spans to go out.
    pub async fn flush(self: &Arc<Self>) {
        if self.observers.keep_records() {
            let engine = Arc::clone(self);
            let _ = tokio::task::spawn_blocking(move || engine.observers.flush()).await;
        }
    }

    pub fn seal(&self) -> &Seal {
        self.seal.get_or_init(|| match &self.settings.state_key {
            Some(key) => Seal::new(&self.contracts.name, [key]),
            None => Seal::new(&self.contracts.name, &self.secrets.configured()),
        })
    }
}
