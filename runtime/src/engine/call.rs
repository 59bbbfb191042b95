//! The one path of every call: admit, validate, bind, encode, send, decode, filter, fit.
//!
//! [`Engine::admit`] is the first stage, [`Call::run`] takes a tool from there to its filtered
//! reply, and [`Output`] fits that into a result. Steps, pages and hand-written tools reach the API
//! only through [`Call::request`] and [`Call::exchange`].

use std::sync::Arc;

use serde_json::{Value, json};

use super::arguments as validate;
use crate::Output;

use crate::Error;
use crate::context::{Answer, Context};
use crate::engine::extend;
use crate::engine::task;
use crate::engine::{Arguments, Engine};
use crate::filter::{Filter, Filtered};
use crate::upstream::decode::{Content, Reply};
use crate::upstream::encode::{self, Request};
use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::{CURSOR, FIELDS};
use openapi2mcp_contract::{Operation, Tool, Work};

pub(crate) struct Call<'a> {
    pub engine: &'a Arc<Engine>,
    pub context: &'a Arc<Context>,
    pub tool: &'a Tool,
    pub filter: Filter<'a>,
}

impl<'a> Call<'a> {
    pub fn new(engine: &'a Arc<Engine>, tool: &'a Tool, context: &'a Arc<Context>) -> Self {
        Self {
            engine,
            context,
            tool,
            filter: Filter::new(engine, tool, context),
        }
    }

    pub async fn output(&self, arguments: Arguments) -> Output {
        match self.run(arguments).await {
            Ok(reply) => Output::success(reply, self.tool.max_bytes),
            Err(error) => Output::failure(error, &self.filter, self.tool.max_bytes),
        }
    }

    pub async fn run(&self, mut arguments: Arguments) -> Result<Filtered, Error> {
        let fields = self
            .tool
            .read_only
            .then(|| arguments.shift_remove(FIELDS))
            .flatten();
        let fields = validate::paths(FIELDS, fields)?;
        let cursor = self
            .tool
            .paging
            .as_ref()
            .and_then(|_| arguments.shift_remove(CURSOR));
        let resumed = task::resume(self, cursor, &mut arguments)?;

        let definitions = &self.engine.contracts.definitions;
        validate::arguments(
            self.tool.inputs(),
            |input| self.tool.requires(input),
            &mut arguments,
            definitions,
        )?;
        self.confirm(&arguments).await?;

        let reply = match (&self.tool.work, &self.tool.paging) {
            (Work::Request(operation), Some(paging)) => {
                return task::pages(self, operation, paging, arguments, resumed, &fields).await;
            }
            (Work::Request(operation), None) => {
                let reply = self
                    .exchange(operation, self.request(operation, arguments)?)
                    .await?;
                self.filter.reply(reply)?
            }
            (Work::Task(task), _) => task::steps(self, task, arguments).await?,
            (Work::Custom(_), _) => extend::run_custom(self, arguments).await?,
        };
        Ok(reply.select(&self.tool.select)?.narrow(&fields))
    }

    /// Binds valid arguments to an operation's inputs, and encodes them.
    pub fn request(
        &self,
        operation: &'a Operation,
        arguments: Arguments,
    ) -> Result<Request<'a>, Error> {
        let values = self.bind(&operation.inputs, arguments)?;
        let mut request = encode::request(operation, &values, self.engine)?;
        request
            .shapes
            .extend(self.check_route(operation, &request)?);
        Ok(request)
    }

    /// Sends a request and decodes the reply. A reply that is a failure comes back as a filtered error.
    pub async fn exchange(
        &self,
        operation: &'a Operation,
        request: Request<'a>,
    ) -> Result<Reply<'a>, Error> {
        let reply = self.send(operation, request).await?.decode()?;
        let status = reply.status;
        if !status.is_success() {
            let advice = reply.advice.clone().unwrap_or_default();
            return Err(self
                .filter
                .failure(format!("The API answered {status}.{advice}"), reply));
        }
        if let (Some(expression), Content::Json(body)) = (&operation.error_when, &reply.content) {
            let failed = Scope::with("reply", body).holds(expression);
            if failed.map_err(|cause| Error {
                status: Some(status.as_u16()),
                ..Error::new(format!("`error_when` could not judge the reply: {cause}."))
            })? {
                return Err(self
                    .filter
                    .failure(format!("The API answered {status} with an error."), reply));
            }
        }
        if !operation.is_read() && !self.tool.read_only {
            self.context.trail().writes.push(operation.route());
        }
        Ok(reply)
    }

    /// The values that expressions see as `input`: the arguments, their defaults and what is pinned.
    pub fn input(&self, arguments: Arguments) -> Result<Value, Error> {
        let values = self.bind(self.tool.inputs(), arguments)?;
        Ok(values
            .into_iter()
            .map(|(input, value)| (input.name.to_string(), value))
            .collect())
    }

    async fn confirm(&self, arguments: &Arguments) -> Result<(), Error> {
        let Some(template) = self.tool.confirm.as_ref().filter(|_| !self.context.dry_run) else {
            return Ok(());
        };
        // A client answers by repeating the whole call, which would repeat those writes.
        if !self.context.trail().writes.is_empty() {
            return Err(Error::new(
                "This tool needs the person to confirm, so it must be the call's first write.",
            ));
        }
        let question = Scope::with("input", &self.input(arguments.clone())?)
            .for_prose()
            .text(template)
            .map_err(|cause| {
                Error::new(format!(
                    "The question to confirm could not be written: {cause}."
                ))
            })?;
        let subject = openapi2mcp_contract::validate::canonical(json!([self.tool.name, arguments]));
        let answer = match &self.context.client {
            Some(client) => {
                client
                    .confirm(&self.filter.message(question), &subject)
                    .await
            }
            None => Answer::Unavailable,
        };
        match answer {
            Answer::Yes => Ok(()),
            Answer::No => Err(Error::new(
                "The person declined to confirm, so nothing was sent.",
            )),
            Answer::Unavailable => Err(Error::new(
                "This tool needs the person to confirm, and this client cannot ask them. Nothing was sent.",
            )),
        }
    }
}
