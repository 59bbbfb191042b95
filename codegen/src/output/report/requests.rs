//! The requests of one tool, and where each goes.

use openapi2mcp_contract::{Operation, Tool, Work};
use serde::Serialize;

use crate::compiled::Compiled;

#[derive(Serialize)]
pub(super) struct RequestReport<'a> {
    method: &'a str,
    path: &'a str,
    /// `None` where the spec names no server.
    pub server: Option<&'a str>,
}

pub(super) fn requests<'a>(compiled: &'a Compiled, tool: &'a Tool) -> Vec<RequestReport<'a>> {
    if let Work::Request(operation) = &tool.work {
        return vec![request(compiled, operation)];
    }
    let mut all = Vec::new();
    for step in tool.steps() {
        let mut others = compiled.apis.iter();
        let other = others.find(|api| api.contracts.label == step.api);
        all.push(request(other.unwrap_or(compiled), &step.operation));
    }
    all
}

fn request<'a>(api: &'a Compiled, operation: &'a Operation) -> RequestReport<'a> {
    let usual = api.contracts.server.as_deref();
    RequestReport {
        method: operation.method.as_str(),
        path: &operation.path,
        server: operation.server.as_deref().or(usual),
    }
}
