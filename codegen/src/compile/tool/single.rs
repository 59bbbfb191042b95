//! Tools of one request.

use openapi2mcp_contract::{Definitions, Input, Place, Tool};

use super::{Draft, paging};
use crate::compile::expressions::Scope;
use crate::compile::request::Request;
use crate::compile::suggest::suggest;
use crate::compile::{arguments, prose};
use crate::compiled::{ReplyObjects, ToolDetails};
use crate::curation::ToolRule;
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::effect::Behaviour;
use crate::spec::model::Operation;

/// The operation as the spec has it.
pub(super) fn plain(name: String, request: Request<'_>) -> Draft {
    let Request {
        source,
        operation,
        replies,
        dropped,
        ..
    } = request;
    let mut tool = Tool::new(name, prose::describe(source)).request(operation);
    tool.tags = source.tags.iter().cloned().map(Into::into).collect();
    let details = ToolDetails {
        operations: vec![source.route()],
        operation_id: source.id.clone().unwrap_or_else(|| source.route()),
        may_be_list: replies.may_be_list,
        failures: replies.failures(),
        returns: replies.successes,
        dropped,
        ..ToolDetails::default()
    };
    Draft {
        tool,
        details,
        behaviour: Behaviour::of(source),
        reads: Vec::new(),
    }
}

/// The operation with the curation's changes to its arguments, and its paging.
pub(super) fn curated(
    name: &str,
    mut request: Request<'_>,
    rule: &ToolRule,
    origin: &Origin,
    definitions: &Definitions,
    replies: &ReplyObjects,
    diagnostics: &mut Diagnostics,
) -> Draft {
    if let Some(media_type) = &rule.media_type {
        check_media_type(
            media_type,
            request.source,
            &origin.child("media_type"),
            diagnostics,
        );
    }
    // `error_when` sees the envelope too, of which the spec says nothing.
    let mut scope = match request.operation.envelope {
        Some(_) => Scope::of_reply(Vec::new()),
        None => Scope::of_reply(request.replies.all.clone()),
    };
    if let Some(expression) = &rule.error_when {
        scope.expression(expression, &origin.child("error_when"), diagnostics);
    }
    let mut reads = scope.reads;

    let operation = &mut request.operation;
    if let Some(body) = &mut operation.body {
        body.required |= operation
            .inputs
            .iter()
            .any(|input| is_required_member(input, rule));
    }
    arguments::apply(
        &mut operation.inputs,
        &rule.arguments,
        &origin.child("arguments"),
        definitions,
        diagnostics,
    );
    let mut paging = None;
    if let Some(paginate) = &rule.paginate {
        let origin = origin.child("paginate");
        let (built, read) = paging::build(
            paginate,
            &mut request,
            &origin,
            definitions,
            replies,
            diagnostics,
        );
        paging = Some(Box::new(built));
        reads.extend(read);
    }
    let mut draft = plain(name.to_owned(), request);
    draft.tool.paging = paging;
    draft.reads = reads;
    draft
}

fn check_media_type(
    media_type: &str,
    source: &Operation,
    origin: &Origin,
    diagnostics: &mut Diagnostics,
) {
    let of_replies = source.replies.iter().flat_map(|reply| &reply.contents);
    let contents = source.body_contents().chain(of_replies);
    let offered: Vec<&str> = contents.map(|content| &*content.media_type).collect();
    if !offered.contains(&media_type) {
        diagnostics.error(
            origin,
            format!("the operation has no media type `{media_type}`"),
            suggest(media_type, offered),
        );
    }
}

/// To require a member is to require the body that holds it.
fn is_required_member(input: &Input, rule: &ToolRule) -> bool {
    let rules = &rule.arguments;
    let by_name = rules.get(&*input.name).or(rules.get(input.lasting_name()));
    let own = by_name.or(rules.get(&*input.wire));
    input.place == Place::Member && own.is_some_and(|own| own.required == Some(true))
}
