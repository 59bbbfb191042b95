//! Spans, by OpenTelemetry's conventions for MCP and HTTP. Every attribute is set in this file, and
//! none comes from an argument, a filled path, a reply or an error's message.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use openapi2mcp_contract::naming::clip;
use opentelemetry::trace::{
    SpanBuilder, SpanContext, SpanKind, Status, TraceContextExt, TraceFlags, TraceState,
    TracerProvider,
};
use opentelemetry::{Context, InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SdkTracer;
use reqwest::{Method, StatusCode};
use url::Url;

use super::config::Config;
use super::export::Export;
use super::{Destination, Outgoing, Parent};
use crate::observe::record::{Outcome, Subject};

/// `sampled` and `random`. The others must be zero in a span of our own.
const KNOWN_FLAGS: u8 = 0b11;

tokio::task_local! {
    /// The step that is being polled. Hand-written code may run several tasks in one call.
    static STEP: Context;
}

pub(in crate::observe) struct Tracer {
    source: Source,
    export: Export,
}

/// What starts a span.
#[derive(Clone)]
struct Source {
    tracer: SdkTracer,
    undelivered: Arc<AtomicU64>,
}

/// One that is dropped before its end was cancelled.
pub(super) struct Span {
    context: Context,
    source: Source,
}

impl Tracer {
    pub(super) fn start(config: &Config) -> Result<Self, String> {
        let export = Export::start(config)?;
        let scope = InstrumentationScope::builder("openapi2mcp")
            .with_version(env!("CARGO_PKG_VERSION"))
            .build();
        let source = Source {
            tracer: export.provider.tracer_with_scope(scope),
            undelivered: Arc::clone(&export.undelivered),
        };
        Ok(Self { source, export })
    }

    pub fn flush(&self) {
        self.export.flush();
    }

    pub(super) fn call(&self, subject: &Subject<'_>, parent: Option<&Parent>) -> Span {
        let mut name = subject.method.to_owned();
        let request_id = clip(&subject.request_id.to_string(), 128).to_owned();
        let mut attributes = vec![
            KeyValue::new("mcp.method.name", subject.method),
            KeyValue::new("jsonrpc.request.id", request_id),
        ];
        if let Some(tool) = subject.tool {
            attributes.push(KeyValue::new("gen_ai.tool.name", tool.to_owned()));
            if subject.method == "tools/call" {
                name = format!("{name} {tool}");
                attributes.push(KeyValue::new("gen_ai.operation.name", "execute_tool"));
            }
        }
        let parent = parent.map(remote).unwrap_or_default();
        self.source
            .start(name, SpanKind::Server, attributes, &parent)
    }
}

fn remote(parent: &Parent) -> Context {
    let state = parent.state.as_deref().unwrap_or_default();
    Context::new().with_remote_span_context(SpanContext::new(
        parent.trace_id.into(),
        parent.span_id.into(),
        TraceFlags::new(parent.flags & KNOWN_FLAGS),
        true,
        state.parse::<TraceState>().unwrap_or_default(),
    ))
}

impl Source {
    fn start(
        &self,
        name: String,
        kind: SpanKind,
        attributes: Vec<KeyValue>,
        parent: &Context,
    ) -> Span {
        let span = SpanBuilder::from_name(name)
            .with_kind(kind)
            .with_attributes(attributes)
            .start_with_context(&self.tracer, parent);
        let context = parent.with_span(span);
        if context.span().span_context().is_sampled() {
            self.undelivered.fetch_add(1, Ordering::SeqCst);
        }
        Span {
            context,
            source: self.clone(),
        }
    }
}

impl Span {
    pub fn step(&self, id: &str) -> Span {
        let attributes = vec![KeyValue::new("openapi2mcp.step.id", id.to_owned())];
        let name = format!("step {id}");
        self.source
            .start(name, SpanKind::Internal, attributes, &self.context)
    }

    /// Requests that start within `work` are this step's.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        STEP.sync_scope(self.context.clone(), work)
    }

    pub fn request(&self, method: &Method, url: &Url, outgoing: &Outgoing<'_>) -> Span {
        let mut name = method.to_string();
        let mut attributes = vec![KeyValue::new("http.request.method", name.clone())];
        if let Destination::Api { template } = outgoing.destination {
            name = format!("{name} {template}");
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            let port = url.port_or_known_default().unwrap_or_default();
            attributes.extend([
                KeyValue::new("url.template", template.to_owned()),
                KeyValue::new("server.address", host.to_owned()),
                KeyValue::new("server.port", i64::from(port)),
            ]);
        }
        if outgoing.resends > 0 {
            let count = i64::from(outgoing.resends);
            attributes.push(KeyValue::new("http.request.resend_count", count));
        }
        let step = STEP.try_get();
        let parent = step.as_ref().unwrap_or(&self.context);
        self.source
            .start(name, SpanKind::Client, attributes, parent)
    }

    /// It has no `tracestate` of its own.
    pub fn as_parent(&self) -> Parent {
        let span = self.context.span();
        let own = span.span_context();
        Parent {
            trace_id: u128::from_be_bytes(own.trace_id().to_bytes()),
            span_id: u64::from_be_bytes(own.span_id().to_bytes()),
            flags: own.trace_flags().to_u8(),
            state: None,
        }
    }

    pub fn end_call(&self, outcome: Outcome) {
        self.set("openapi2mcp.outcome", outcome.word());
        self.end(match outcome {
            Outcome::Ok | Outcome::Asked => None,
            Outcome::Error => Some("tool_error"),
            Outcome::Cancelled => Some("cancelled"),
            // JSON-RPC's code for invalid parameters, which the client gets.
            Outcome::Refused => Some("-32602"),
        });
    }

    pub fn end_request(&self, status: Option<StatusCode>, fault: Option<&'static str>) {
        let Some(status) = status else {
            return self.end(fault);
        };
        self.set("http.response.status_code", i64::from(status.as_u16()));
        if fault.is_none() && status.as_u16() >= 400 {
            return self.end(Some(status.as_str()));
        }
        self.end(fault);
    }

    pub fn end(&self, error_type: Option<&str>) {
        if let Some(error_type) = error_type {
            self.set("error.type", error_type.to_owned());
            self.context.span().set_status(Status::error(""));
        }
        self.context.span().end();
    }

    fn set(&self, key: &'static str, value: impl Into<opentelemetry::Value>) {
        self.context.span().set_attribute(KeyValue::new(key, value));
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if self.context.span().is_recording() {
            self.end(Some("cancelled"));
        }
    }
}
