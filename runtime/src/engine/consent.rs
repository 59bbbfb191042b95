//! The question that the person must agree to, before a call or before one of its steps.

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::validate::canonical;
use openapi2mcp_contract::{Contracts, Work};
use serde_json::json;

use crate::caller::Answer;
use crate::error::Error;
use crate::upstream::Requester;
use crate::value::Arguments;

/// `shown` must hold nothing that is withheld.
pub(super) fn question(
    requester: &Requester<'_>,
    template: &str,
    shown: Scope,
) -> Result<String, Error> {
    // A client answers by repeating the whole call, which would repeat those writes.
    if !requester.context.trail().writes.is_empty() {
        return Err(Error::new(
            "This tool needs the person to confirm, so it must be the call's first write.",
        ));
    }
    let question = shown.for_prose().text(template).map_err(|cause| {
        Error::new(format!(
            "The question to confirm could not be written: {cause}."
        ))
    })?;
    Ok(requester.filter.message(question))
}

/// Succeeds if the person agrees to this question about this call.
pub(super) async fn ask(
    requester: &Requester<'_>,
    question: &str,
    arguments: &Arguments,
) -> Result<(), Error> {
    let context = requester.context;
    let subject = canonical(json!([requester.tool.name, arguments]));
    let answer = match &context.client {
        Some(client) => client.confirm(question, &subject).await,
        None => Answer::Unavailable,
    };
    let has_read = !context.trail().requests.is_empty();
    let done = if has_read { "changed" } else { "sent" };
    match answer {
        Answer::Yes => Ok(()),
        Answer::No => Err(Error::new(format!(
            "The person declined to confirm, so nothing was {done}."
        ))),
        Answer::Malformed => Err(Error::new(format!(
            "The client's answer to the question was neither a yes nor a no, so nothing was {done}."
        ))),
        Answer::Unavailable => Err(Error::new(format!(
            "This tool needs the person to confirm, and this client cannot ask them. Nothing was {done}. \
             Whoever runs this server can leave the asking to the host with `--confirm host`, or over HTTP \
             turn on `--sessions`."
        ))),
    }
}

/// Replaces each question by the mark that makes a host ask for its own approval.
pub(super) fn leave_to_host(contracts: &mut Contracts) {
    for tool in &mut contracts.tools {
        let mut asks = tool.confirm.take().is_some();
        if let Work::Task(task) = &mut tool.work {
            for step in &mut task.steps {
                asks |= step.confirm.take().is_some();
            }
        }
        if asks {
            (tool.read_only, tool.destructive) = (false, true);
        }
    }
    contracts.apis.iter_mut().for_each(leave_to_host);
}
