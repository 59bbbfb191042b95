//! Tools of several steps.

use openapi2mcp_contract::{Task, Tool, naming};

use super::{Draft, flow, step};
use crate::compile::apis::steps::Tables;
use crate::compile::arguments;
use crate::compile::expressions::Scope;
use crate::compile::input::local_input;
use crate::compile::paths::Exposure;
use crate::compile::request::Request;
use crate::compiled::ToolDetails;
use crate::curation::{StepRule, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::effect::Behaviour;

/// `requests` has one for each step. An entry without steps is checked, but is no tool.
pub(super) fn build(
    name: &str,
    requests: Vec<Option<Request<'_>>>,
    rule: &ToolRule,
    origin: &Origin,
    tables: &[Tables<'_>],
    diagnostics: &mut Diagnostics,
) -> Option<Draft> {
    let mut inputs = Vec::new();
    for (name, given) in &rule.input {
        inputs.push(local_input(
            name,
            given,
            &origin.child("input").child(name),
            diagnostics,
        ));
    }
    arguments::apply(
        &mut inputs,
        &rule.arguments,
        &origin.child("arguments"),
        tables[0].definitions,
        diagnostics,
    );
    let mut draft = summarize(name, &rule.steps, &requests);

    let mut scope = Scope {
        inputs: Some(&inputs),
        steps: rule.step_ids(),
        ..Scope::default()
    };
    let mut steps = Vec::new();
    for (index, (given, request)) in rule.steps.iter().zip(requests).enumerate() {
        let origin = origin.child("steps").child(index);
        check_id(
            &given.id,
            &rule.steps[..index],
            &origin.child("id"),
            diagnostics,
        );
        let Some(request) = request else {
            // Later steps may still name it, with no error of their own.
            scope.values.push((&given.id, Vec::new()));
            continue;
        };
        let step = step::build(
            given,
            request,
            &mut scope,
            &origin,
            Tables::of(given, tables),
            diagnostics,
        );
        flow::check(&step, given, &steps, rule, &origin, diagnostics);
        steps.push(step);
    }
    if let Some(output) = &rule.output {
        scope.templates(
            output,
            Exposure::Shown,
            &origin.child("output"),
            diagnostics,
        );
    }
    if let Some(expression) = &rule.error_when {
        // It judges the reply of every step, so no field can be asked of it.
        Scope::of_reply(Vec::new()).expression(
            expression,
            &origin.child("error_when"),
            diagnostics,
        );
    }
    if !rule.is_task() {
        return None;
    }
    draft.reads = scope.reads;
    draft.tool = draft.tool.task(Task {
        inputs,
        steps,
        output: rule.output.clone(),
    });
    Some(draft)
}

/// What a task takes from its operations: the first one's tags, the last one's reply, and the
/// effects of all.
fn summarize(name: &str, steps: &[StepRule], requests: &[Option<Request<'_>>]) -> Draft {
    let mut tool = Tool::new(name.to_owned(), "");
    let mut details = ToolDetails::default();
    let mut behaviour = Behaviour::READ;
    for (given, request) in steps.iter().zip(requests) {
        let Some(Request {
            source, replies, ..
        }) = request
        else {
            continue;
        };
        if details.operations.is_empty() {
            tool.tags = source.tags.iter().cloned().map(Into::into).collect();
            details.operation_id.clone_from(&given.operation);
        }
        let curated = ToolRule {
            read_only: given.read_only,
            ..ToolRule::default()
        };
        behaviour = behaviour.and(Behaviour::of(source).curated(&curated));
        details.operations.push(source.route());
        details.failures.extend(replies.failures());
        details.returns = step::reply_objects(given, replies);
        let objects = details.returns.clone();
        details.step_replies.insert(given.id.clone(), objects);
    }
    Draft {
        tool,
        details,
        behaviour,
        reads: Vec::new(),
    }
}

/// Expressions name a step's reply by its id.
fn check_id(id: &str, earlier: &[StepRule], origin: &Origin, diagnostics: &mut Diagnostics) {
    if !naming::is_argument_name(id) || id == "input" || earlier.iter().any(|step| step.id == id) {
        diagnostics.error(
            origin,
            "this step needs an `id` of its own",
            "use letters, digits and `_`, and not `input`",
        );
    }
}
