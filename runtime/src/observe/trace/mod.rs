//! A call's place in a trace. Without a [`Tracer`] the caller's context is only passed on.

mod config;
#[cfg(feature = "otlp")]
mod export;
mod parent;
#[cfg_attr(not(feature = "otlp"), path = "no_spans.rs")]
mod spans;

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::OnceLock;

use reqwest::StatusCode;

pub(crate) use parent::Parent;
pub(super) use spans::Tracer;

use super::record::{Outcome, Subject};
use config::Config;
use spans::Span;

/// `None` unless the variables ask for traces. A fault in them is no reason not to serve.
pub(super) fn start(name: &str, variable: &dyn Fn(&str) -> Option<String>) -> Option<Tracer> {
    let config = Config::read(name, variable).transpose()?;
    config
        .and_then(|config| Tracer::start(&config))
        .inspect_err(|problem| tracing::warn!("No traces are sent: {problem}"))
        .ok()
}

#[derive(Default)]
pub(crate) struct Trace {
    /// The caller's span.
    parent: Option<Parent>,
    call: OnceLock<Span>,
}

/// One attempt at a request.
#[cfg_attr(not(feature = "otlp"), expect(dead_code))]
pub(crate) struct Outgoing<'a> {
    pub destination: Destination<'a>,
    /// How many attempts and redirects came before it.
    pub resends: u32,
}

#[cfg_attr(not(feature = "otlp"), expect(dead_code))]
pub(crate) enum Destination<'a> {
    /// The operation's path, with no value filled in.
    Api { template: &'a str },
    /// A reply chose it, so it is not recorded, and learns nothing of the trace.
    Foreign,
}

impl Trace {
    pub fn under(parent: Option<Parent>) -> Self {
        Self {
            parent,
            call: OnceLock::new(),
        }
    }

    pub(super) fn id(&self) -> Option<u128> {
        match self.call.get() {
            Some(call) => Some(call.as_parent().trace_id),
            None => Some(self.parent.as_ref()?.trace_id),
        }
    }

    pub(super) fn begin_call(&self, tracer: &Tracer, subject: &Subject<'_>) {
        self.call
            .get_or_init(|| tracer.call(subject, self.parent.as_ref()));
    }

    pub(super) fn end_call(&self, outcome: Outcome) {
        if let Some(call) = self.call.get() {
            call.end_call(outcome);
        }
    }

    /// Does a step's work, whose requests become children of the step's span.
    pub async fn step<T, E>(
        &self,
        id: &str,
        mut work: Pin<&mut impl Future<Output = Result<T, E>>>,
    ) -> Result<T, E> {
        let Some(call) = self.call.get() else {
            return work.await;
        };
        let span = call.step(id);
        let result = poll_fn(|waker| span.enter(|| work.as_mut().poll(waker))).await;
        span.end(result.is_err().then_some("step_error"));
        result
    }

    /// Gives a request to the API its trace context, and starts its span.
    pub fn request(&self, request: &mut reqwest::Request, outgoing: &Outgoing<'_>) -> RequestSpan {
        let call = self.call.get();
        let span = call.map(|call| call.request(request.method(), request.url(), outgoing));
        if let Destination::Api { .. } = outgoing.destination {
            match (&span, &self.parent) {
                (Some(span), caller) => {
                    let state = caller.as_ref().and_then(|caller| caller.state.clone());
                    let own = Parent {
                        state,
                        ..span.as_parent()
                    };
                    own.write(request.headers_mut());
                }
                (None, Some(caller)) => caller.write(request.headers_mut()),
                (None, None) => {}
            }
        }
        RequestSpan(span)
    }
}

/// One that is dropped before its end was cancelled.
pub(crate) struct RequestSpan(Option<Span>);

impl RequestSpan {
    /// `fault` is a fixed word for why there is no whole reply.
    pub fn end(self, status: Option<StatusCode>, fault: Option<&'static str>) {
        if let Some(span) = self.0 {
            span.end_request(status, fault);
        }
    }
}
