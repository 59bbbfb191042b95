//! One call of an admitted tool: validate, confirm, do its work, and keep what was asked for.

use std::sync::Arc;

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::{CURSOR, FIELDS};
use openapi2mcp_contract::{Input, Text, Tool, Work};
use serde_json::Value;

use super::cursor::{Cursor, Cursors};
use super::keep::Paired;
use super::marks;
use super::{Engine, Invocation, arguments, consent, pages, task};
use crate::context::Context;
use crate::error::Error;
use crate::filter::output::Reading;
use crate::filter::{Filtered, Output};
use crate::upstream::{Fault, Requester};
use crate::value::Arguments;

pub(crate) struct ToolCall<'a> {
    pub tool: &'a Tool,
    /// The arguments before any hook.
    pub(super) sent: Option<&'a Arguments>,
    /// Hand-written code makes this call, within one that was approved.
    is_inner: bool,
    engine: &'a Arc<Engine>,
    context: &'a Arc<Context>,
    requester: Requester<'a>,
}

impl<'a> ToolCall<'a> {
    pub(super) fn new(engine: &'a Arc<Engine>, tool: &'a Tool, context: &'a Arc<Context>) -> Self {
        Self {
            tool,
            sent: None,
            is_inner: false,
            engine,
            context,
            requester: Requester::new(engine.tools.upstream(tool), tool, context),
        }
    }

    pub async fn output(&self, arguments: Arguments) -> Output {
        let (reply, cursor) = match self.call(arguments).await {
            Ok((reply, Some(cursor))) if self.tool.read_only => (reply, cursor),
            other => return self.fit(other.map(|(reply, _)| reply)),
        };
        let reading = Reading {
            view: &cursor.view,
            tool: self.engine.catalog.read_more_name(),
            cursor: &|view| {
                self.cursors()
                    .close(Cursor {
                        view,
                        ..cursor.clone()
                    })
                    .ok()
            },
        };
        Output::success(reply, self.tool.max_bytes, Some(&reading))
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
            Ok(reply) => Output::success(reply, self.tool.max_bytes, None),
            Err(error) => {
                let error = error.after_writes(&self.context.trail().writes);
                Output::failure(error, &self.requester.filter, self.tool.max_bytes)
            }
        }
    }

    /// For hand-written code, which sees no notice, and so gets a whole reply or none.
    pub async fn run(mut self, arguments: Arguments) -> Result<Filtered, Error> {
        // The code may have gone on after that error, and would then do all this twice.
        if self
            .context
            .client
            .as_ref()
            .is_some_and(|client| client.has_stopped())
        {
            return Err(Error::new("This call has stopped for a confirmation."));
        }
        self.is_inner = true;
        let (mut reply, _) = self.call(arguments).await?;
        if reply.is_unfinished {
            return Err(self.requester.upstream.transport.explain(&Fault::TimedOut));
        }
        if let Some(failure) = reply.failure.take() {
            return Err(failure);
        }
        if self.tool.paging.is_none() {
            reply.next = None;
        }
        Ok(reply)
    }

    /// The reply, and for a call that can be resumed, the cursor that gives this reply again.
    async fn call(&self, mut arguments: Arguments) -> Result<(Filtered, Option<Cursor>), Error> {
        let (tool, requester) = (self.tool, &self.requester);
        arguments::rename(tool.inputs(), &mut arguments, |input| &input.name)?;
        if !tool.read_only && tool.paging.is_none() {
            self.approve(&mut arguments).await?;
            return Ok((self.work(arguments).await?, None));
        }
        let (cursors, mut cursor) = (self.cursors(), self.start(arguments)?);
        self.approve(&mut cursor.arguments).await?;
        let reply = match (&tool.work, &tool.paging) {
            (Work::Request(operation), Some(paging)) => {
                pages::gather(requester, operation, paging, &cursors, &mut cursor).await?
            }
            (Work::Request(operation), None) => {
                pages::linked(requester, operation, &cursors, &mut cursor).await?
            }
            _ => self
                .work(cursor.arguments.clone())
                .await?
                .narrow(&cursor.fields),
        };
        Ok((reply, Some(cursor)))
    }

    /// Takes the server's own arguments out, and opens a `_cursor`.
    fn start(&self, mut arguments: Arguments) -> Result<Cursor, Error> {
        let mut start = Cursor {
            tool: self.tool.name.to_string(),
            ..Cursor::default()
        };
        if let Some(sent) = self.sent
            && *sent != arguments
        {
            start.sent.insert(sent.clone()).shift_remove(CURSOR);
        }
        if self.tool.read_only {
            start.fields = arguments::paths(FIELDS, arguments.shift_remove(FIELDS))?;
        }
        let sealed = arguments.shift_remove(CURSOR);
        start.arguments = arguments;
        self.cursors()
            .resume(start, sealed, self.requester.upstream.definitions())
    }

    fn cursors(&self) -> Cursors<'_> {
        Cursors::new(self.engine.seal(), self.tool, &self.context.caller)
    }

    /// The work of a tool that turns no pages.
    async fn work(&self, arguments: Arguments) -> Result<Filtered, Error> {
        let (tool, requester) = (self.tool, &self.requester);
        let reply = match &tool.work {
            Work::Request(operation) => {
                let request = match self.paired() {
                    Some(paired) => paired.request(arguments).await?,
                    None => requester.request(operation, arguments)?,
                };
                let reply = requester.listen(operation, request).await?;
                pages::sole_page(requester, reply)?
            }
            Work::Task(task) => task::steps(requester, &self.engine.tools, task, arguments).await?,
            Work::Custom(_) => self.run_custom(arguments).await?,
        };
        reply.select(&tool.select)
    }

    /// What must hold before any work: valid arguments, and the person's consent where it is needed.
    async fn approve(&self, arguments: &mut Arguments) -> Result<(), Error> {
        self.check(arguments)?;
        if self.context.dry_run {
            return Ok(());
        }
        if let Some(question) = &self.tool.confirm {
            return self.confirm(question, arguments).await;
        }
        // Only a destructive tool can call another, so the person has agreed to an inner call.
        let is_unasked = self.tool.destructive && !self.tool.asks() && !self.is_inner;
        if is_unasked
            && self
                .engine
                .settings
                .asks_before_destructive(&self.tool.name)
        {
            let question = consent::default_question(&self.requester, arguments)?;
            return consent::ask(&self.requester, &question, arguments).await;
        }
        Ok(())
    }

    fn check(&self, arguments: &mut Arguments) -> Result<(), Error> {
        let (tool, definitions) = (self.tool, self.requester.upstream.definitions());
        let is_required = |input: &Input| tool.requires(input);
        if tool.read_only {
            return arguments::check_call(tool, is_required, arguments, definitions);
        }
        marks::screen_remarks(tool, arguments)?;
        if let Some(paired) = self.paired() {
            paired.mark_withheld(arguments);
        }
        arguments::check_call(tool, is_required, arguments, definitions)?;
        // An argument that came as JSON text has been read by now.
        marks::screen_remarks(tool, arguments)
    }

    fn paired(&self) -> Option<Paired<'_, 'a>> {
        Paired::of(&self.requester, &self.engine.tools)
    }

    async fn confirm(&self, template: &str, arguments: &Arguments) -> Result<(), Error> {
        let input = self.requester.input(arguments.clone())?;
        let question = consent::question(&self.requester, template, Scope::with("input", &input))?;
        consent::ask(&self.requester, &question, arguments).await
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
