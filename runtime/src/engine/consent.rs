//! The question that the person must agree to, before a call or before one of its steps.

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::validate::canonical;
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
        Answer::Unavailable => Err(Error::new(format!(
            "This tool needs the person to confirm, and this client cannot ask them. Nothing was {done}."
        ))),
    }
}
