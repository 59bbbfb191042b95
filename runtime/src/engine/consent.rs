//! The question that the person must agree to, before a call or before one of its steps.

use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::{CUT_MARK, MARK, clip};
use openapi2mcp_contract::validate::canonical;
use openapi2mcp_contract::{Contracts, Definitions, Schema, Work};
use serde_json::{Value, json};

use crate::caller::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::settings::Settings;
use crate::upstream::Requester;
use crate::value::Arguments;

/// What to do about a client that cannot ask.
pub(crate) const REMEDY: &str = "Whoever runs this server can leave the asking to the host with \
                                 `--confirm host`, or over HTTP turn on `--sessions`.";
/// Of each argument in a question, so that a long one cannot push another out of sight.
const SHOWN_BYTES: usize = 300;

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

/// The question before a destructive tool that has none of its own.
pub(super) fn default_question(
    requester: &Requester<'_>,
    arguments: &Arguments,
) -> Result<String, Error> {
    let (tool, upstream) = (requester.tool, requester.upstream);
    let mut question = format!("Run {}? It may delete or overwrite data.", tool.name);
    if arguments.is_empty() {
        return Ok(question);
    }
    let mut given = Value::from(arguments.clone());
    for input in tool.inputs() {
        if let Some(value) = given.get_mut(&*input.name) {
            hide_passwords(value, input.schema.get(), upstream.definitions());
        }
    }
    // What is hidden here was in no reply, so the call must not remember it as withheld.
    let apart = Context {
        known: requester.context.known_at_start().into(),
        ..Context::default()
    };
    let (kept, withheld) = upstream
        .filter(Some(tool), &apart)
        .value(&given)?
        .into_parts();
    let mut shown = kept.value().unwrap_or_default();
    for value in shown
        .as_object_mut()
        .into_iter()
        .flat_map(|all| all.values_mut())
    {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        if text.len() > SHOWN_BYTES {
            *value = format!("{}{CUT_MARK}", clip(&text, SHOWN_BYTES)).into();
        }
    }
    // As JSON, no value can pass for a line of the question.
    question += &format!(" Arguments: {shown}");
    if !withheld.is_empty() {
        question += &format!(" Also given, and hidden here: {}", json!(withheld));
    }
    Ok(question)
}

/// The filter knows a secret by its name or its form. A schema may be the only one to say so.
fn hide_passwords(value: &mut Value, schema: &Schema, definitions: &Definitions) {
    let mut schemas = vec![definitions.resolve(schema)];
    let mut next = 0;
    while let Some(schema) = schemas.get(next).copied() {
        next += 1;
        for branch in schema.any_of.iter().chain(&schema.all_of) {
            let branch = definitions.resolve(branch);
            if !schemas.iter().any(|seen| std::ptr::eq(*seen, branch)) {
                schemas.push(branch);
            }
        }
        match (&mut *value, &schema.items) {
            _ if schema.format.as_deref() == Some("password") => *value = MARK.into(),
            (Value::Array(items), Some(schema)) => {
                for item in items {
                    hide_passwords(item, schema, definitions);
                }
            }
            (Value::Object(members), _) => {
                for (name, member) in members {
                    let others = schema.additional_properties.as_deref();
                    if let Some(schema) = schema.properties.get(name).or(others) {
                        hide_passwords(member, schema, definitions);
                    }
                }
            }
            _ => {}
        }
    }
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
        // Some hosts decline by themselves, and nothing in the answer says so.
        Answer::No => Err(Error::new(format!(
            "The confirmation was declined, by the person or by their host, so nothing was {done}."
        ))),
        Answer::Malformed => Err(Error::new(format!(
            "The client's answer to the question was neither a yes nor a no, so nothing was {done}."
        ))),
        Answer::Void(why) => Err(Error::new(format!(
            "Nothing was {done} by this call. {why}"
        ))),
        Answer::Unavailable => Err(Error::new(format!(
            "This tool needs the person to confirm, and this client cannot ask them. Nothing was {done}. \
             {REMEDY}"
        ))),
    }
}

/// Replaces each question by the mark that makes a host ask for its own approval.
pub(super) fn leave_to_host(contracts: &mut Contracts, settings: &Settings) {
    for tool in &mut contracts.tools {
        if !settings.leaves_to_host(&tool.name) {
            continue;
        }
        let mut asks = tool.confirm.take().is_some();
        if let Work::Task(task) = &mut tool.work {
            for step in &mut task.steps {
                asks |= step.confirm.take().is_some();
            }
        }
        if asks {
            tool.is_only_marked = !tool.destructive;
            (tool.read_only, tool.destructive) = (false, true);
        }
    }
    for api in &mut contracts.apis {
        leave_to_host(api, settings);
    }
}
