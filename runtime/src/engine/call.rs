//! One call of an admitted tool: validate, confirm, do its work, and keep what was asked for.

use std::sync::Arc;

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::{CURSOR, FIELDS};
use openapi2mcp_contract::validate::canonical;
use openapi2mcp_contract::{Text, Tool, Work};
use serde_json::{Value, json};

use super::task::{self, Pager};
use super::{Engine, Invocation, arguments};
use crate::caller::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::filter::{Filtered, Output};
use crate::upstream::Requester;
use crate::value::Arguments;

pub(crate) struct ToolCall<'a> {
    pub tool: &'a Tool,
    engine: &'a Arc<Engine>,
    context: &'a Arc<Context>,
    requester: Requester<'a>,
}

impl<'a> ToolCall<'a> {
    pub(super) fn new(engine: &'a Arc<Engine>, tool: &'a Tool, context: &'a Arc<Context>) -> Self {
        Self {
            tool,
            engine,
            context,
            requester: Requester::new(engine.tools.upstream(tool), tool, context),
        }
    }

    pub async fn output(&self, arguments: Arguments) -> Output {
        self.fit(self.run(arguments).await)
    }

    /// The result when hand-written code gives `value` in the tool's place.
    pub fn answer(&self, value: Value) -> Output {
        let mut paths = self.tool.select.clone();
        if self.tool.paging.is_some() {
            for path in &mut paths {
                *path = Text::from(format!("items.{path}"));
            }
        }
        let filtered = self.requester.filter.value(&value);
        self.fit(filtered.and_then(|filtered| filtered.select(&paths)))
    }

    fn fit(&self, result: Result<Filtered, Error>) -> Output {
        match result {
            Ok(reply) => Output::success(reply, self.tool.max_bytes),
            Err(error) => Output::failure(error, &self.requester.filter, self.tool.max_bytes),
        }
    }

    pub async fn run(&self, mut arguments: Arguments) -> Result<Filtered, Error> {
        let (tool, requester) = (self.tool, &self.requester);
        arguments::rename(tool.inputs(), &mut arguments, |input| &input.name)?;
        let mut fields = Vec::new();
        if tool.read_only {
            fields = arguments::paths(FIELDS, arguments.shift_remove(FIELDS))?;
        }
        if let (Work::Request(operation), Some(paging)) = (&tool.work, &tool.paging) {
            let pager = Pager::new(requester, operation, paging, self.engine.seal());
            let start = pager.resume(arguments.shift_remove(CURSOR), &mut arguments)?;
            self.approve(&mut arguments).await?;
            return pager.pages(arguments, start, &fields).await;
        }
        self.approve(&mut arguments).await?;
        let reply = match &tool.work {
            Work::Request(operation) => {
                let request = requester.request(operation, arguments)?;
                let reply = requester.exchange(operation, request).await?;
                requester.filter.reply(reply)?
            }
            Work::Task(task) => task::steps(requester, task, arguments).await?,
            Work::Custom(_) => self.run_custom(arguments).await?,
        };
        Ok(reply.select(&tool.select)?.narrow(&fields))
    }

    /// What must hold before any work: valid arguments, and the person's consent where it is needed.
    async fn approve(&self, arguments: &mut Arguments) -> Result<(), Error> {
        arguments::check_call(
            self.tool,
            |input| self.tool.requires(input),
            arguments,
            self.requester.upstream.definitions(),
        )?;
        match &self.tool.confirm {
            Some(question) if !self.context.dry_run => self.confirm(question, arguments).await,
            _ => Ok(()),
        }
    }

    async fn confirm(&self, template: &str, arguments: &Arguments) -> Result<(), Error> {
        // A client answers by repeating the whole call, which would repeat those writes.
        if !self.context.trail().writes.is_empty() {
            return Err(Error::new(
                "This tool needs the person to confirm, so it must be the call's first write.",
            ));
        }
        let input = self.requester.input(arguments.clone())?;
        let question = Scope::with("input", &input).for_prose().text(template);
        let question = question.map_err(|cause| {
            Error::new(format!(
                "The question to confirm could not be written: {cause}."
            ))
        })?;
        let question = self.requester.filter.message(question);
        let subject = canonical(json!([self.tool.name, arguments]));
        let answer = match &self.context.client {
            Some(client) => client.confirm(&question, &subject).await,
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

    async fn run_custom(&self, arguments: Arguments) -> Result<Filtered, Error> {
        let Some(handler) = self.engine.extensions.handlers.get(&*self.tool.name) else {
            return Err(Error::new("This tool has no code."));
        };
        let invocation = Invocation::new(self.engine, self.tool, self.context);
        let value = handler(invocation, arguments).await?;
        self.requester.filter.value(&value)
    }
}
