//! One tool's requests within one call.

use openapi2mcp_contract::expression::{Outline, Scope, braced};
use openapi2mcp_contract::{Envelope, Input, Operation, Step, Tool};
use reqwest::StatusCode;
use serde_json::Value;
use url::Url;

use super::bind::Binder;
use super::decode::decode;
use super::encode::{self, Request};
use super::guard::Guard;
use super::send::Sender;
use super::target::Upstream;
use super::transport::Fault;
use super::{envelope, events, others};
use crate::context::Context;
use crate::error::Error;
use crate::filter::{Content, Filter, Reply};
use crate::value::Arguments;

pub(crate) struct Requester<'a> {
    pub upstream: &'a Upstream,
    pub context: &'a Context,
    pub tool: &'a Tool,
    pub filter: Filter<'a>,
}

impl<'a> Requester<'a> {
    pub fn new(upstream: &'a Upstream, tool: &'a Tool, context: &'a Context) -> Self {
        Self {
            upstream,
            context,
            tool,
            filter: upstream.filter(Some(tool), context),
        }
    }

    /// The values that expressions see as `input`: the arguments, their defaults and what is pinned.
    pub fn input(&self, arguments: Arguments) -> Result<Value, Error> {
        let values = self.binder().bind(self.tool.inputs(), arguments)?;
        let mut named = Arguments::new();
        for (input, value) in values {
            if let Some(alias) = &input.alias {
                named.insert(alias.to_string(), value.clone());
            }
            named.insert(input.name.to_string(), value);
        }
        Ok(named.into())
    }

    /// Binds valid arguments to an operation's inputs, and encodes them.
    pub fn request(
        &self,
        operation: &'a Operation,
        mut arguments: Arguments,
    ) -> Result<Request<'a>, Error> {
        let others = others::take(operation, &mut arguments);
        self.encode(operation, self.bind(operation, arguments)?, others)
    }

    /// The inputs that have a value, under the API's own names.
    pub fn bind(
        &self,
        operation: &'a Operation,
        arguments: Arguments,
    ) -> Result<Vec<(&'a Input, Value)>, Error> {
        self.binder().bind(&operation.inputs, arguments)
    }

    /// `others` are the arguments that the spec does not declare.
    pub fn encode(
        &self,
        operation: &'a Operation,
        values: Vec<(&Input, Value)>,
        others: Arguments,
    ) -> Result<Request<'a>, Error> {
        let base_url = self.upstream.base_url(operation)?;
        let others = others::inputs(operation, others, &base_url, &self.upstream.contracts)?;
        let mut values = values;
        values.extend(others.iter().map(|(input, value)| (input, value.clone())));
        let mut request = encode::request(operation, &values, base_url, &self.upstream.contracts)?;
        let shapes = self.guard().check_path(operation, &request)?;
        request.shapes.extend(shapes);
        Ok(request)
    }

    /// The same request for a link that the API gave, if that may be followed.
    pub fn follow(
        &self,
        operation: &Operation,
        request: Request<'a>,
        link: Url,
    ) -> Option<Request<'a>> {
        self.guard().redirect(operation, request, link)
    }

    /// Sends a request and decodes the reply. A reply that is a failure comes back as a filtered error.
    pub async fn exchange(
        &self,
        operation: &'a Operation,
        request: Request<'a>,
    ) -> Result<Reply<'a>, Error> {
        self.finished(self.listen(operation, request).await?)
    }

    /// As `exchange`, on a step's terms.
    pub async fn exchange_in(
        &self,
        step: &'a Step,
        request: Request<'a>,
    ) -> Result<Reply<'a>, Error> {
        self.finished(self.receive(&step.operation, Some(step), request).await?)
    }

    fn finished(&self, reply: Reply<'a>) -> Result<Reply<'a>, Error> {
        if reply.is_unfinished {
            return Err(self.upstream.transport.explain(&Fault::TimedOut));
        }
        Ok(reply)
    }

    /// As `exchange`, but of a stream that has not ended in time it gives what has come.
    pub async fn listen(
        &self,
        operation: &'a Operation,
        request: Request<'a>,
    ) -> Result<Reply<'a>, Error> {
        self.receive(operation, None, request).await
    }

    async fn receive(
        &self,
        operation: &'a Operation,
        step: Option<&Step>,
        request: Request<'a>,
    ) -> Result<Reply<'a>, Error> {
        let mut sender = Sender::new(
            self.upstream,
            self.tool,
            operation,
            self.context,
            &self.filter,
        );
        sender.is_read_only |= step.is_some_and(|step| step.read_only);
        let sent = sender.send(request).await?;
        let status = sent.received.status;
        let reply = decode(sent.received, sent.request).map(|reply| Reply {
            declared_headers: &operation.reply_headers,
            envelope: operation.envelope.as_deref().map(Envelope::Closed),
            ..reply
        });
        if status == StatusCode::NOT_MODIFIED {
            return reply;
        }
        if !status.is_success() && step.is_some_and(|step| step.accept.contains(&status.as_u16())) {
            // A redirect, or an earlier attempt, may have done the work all the same.
            if !sender.doubt().is_empty() {
                sender.note_write();
            }
            return reply;
        }
        if !status.is_success() {
            let message = format!("The API answered {status}.{}", sent.advice);
            return Err(match reply {
                Ok(reply) => self.filter.failure(message, reply),
                Err(error) => error.reworded(|cause| format!("{cause}{}", sent.advice)),
            });
        }
        let reply = reply.and_then(|mut reply| Ok((says_it_failed(operation, &mut reply)?, reply)));
        if let Ok((true, reply)) = reply {
            let message = format!("The API answered {status} with an error.{}", sender.doubt());
            return Err(self.filter.failure(message, reply));
        }
        // The write is done, whether or not its reply can be read.
        sender.note_write();
        let (_, mut reply) = reply?;
        let is_page = self.tool.paging.is_some() || step.is_some_and(|step| step.paging.is_some());
        envelope::open(&mut reply, is_page);
        if operation.events {
            events::list(&mut reply);
        }
        Ok(reply)
    }

    fn binder(&self) -> Binder<'a> {
        Binder::new(self.upstream, self.context)
    }

    fn guard(&self) -> Guard<'a> {
        Guard::new(self.upstream, self.tool, &self.context.caller)
    }
}

/// Some APIs report a failure in the body of a success.
fn says_it_failed(operation: &Operation, reply: &mut Reply<'_>) -> Result<bool, Error> {
    let Some(expression) = &operation.error_when else {
        return Ok(false);
    };
    if !matches!(reply.content, Content::Json(_)) && !Outline::of(&braced(expression)).reads_head {
        return Ok(false);
    }
    let judged = reply.lend(|reply| Scope::with("reply", reply).holds(expression));
    judged.map_err(|cause| {
        Error::new(format!("`error_when` could not judge the reply: {cause}."))
            .with_status(reply.status.as_u16())
    })
}
