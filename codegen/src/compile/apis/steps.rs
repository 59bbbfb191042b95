//! The steps of the main API's tasks that call another API.
//!
//! That API builds their requests under its own guards, and lends them. Once a task is built, its
//! part goes back as a guest, so that the API's rules judge what is read and its tables keep what
//! is needed.

use openapi2mcp_contract::{Definitions, Tool, Work};

use crate::compile::paths::{Exposure, ReplyPath};
use crate::compile::plan::{NamedTool, Plan, Requests};
use crate::compile::request::Request;
use crate::compile::tool::Tools;
use crate::compiled::{Compiled, ReplyObjects, ToolDetails};
use crate::curation::{Curation, Fields, StepRule};
use crate::spec::model::Api;

/// What the tools of one API are checked against.
#[derive(Clone, Copy)]
pub(in crate::compile) struct Tables<'a> {
    pub label: Option<&'a str>,
    pub api: &'a Api,
    pub fields: &'a Fields,
    pub definitions: &'a Definitions,
    pub replies: &'a ReplyObjects,
}

impl<'a> Tables<'a> {
    /// Those of the API that a step calls. `all` starts with the tool's own.
    pub fn of(step: &StepRule, all: &[Self]) -> Self {
        let mut others = all[1..].iter();
        let other = others.find(|other| other.label == step.api.as_deref());
        *other.unwrap_or(&all[0])
    }
}

/// Starts the names of another API's reply objects while a task is built. No label holds a space,
/// and no spec's name is likely to start so.
fn mark(label: &str) -> String {
    format!("\0{label} ")
}

/// Moves the requests that `lender` built for the tasks of `host` to their places there.
pub(in crate::compile) fn lend<'a>(
    lender: &mut Plan<'a, Request<'a>>,
    curation: &Curation,
    host: &mut Plan<'a, Request<'a>>,
) {
    let mark = mark(curation.label.as_deref().unwrap_or_default());
    let own = curation.tools.as_ref().map_or(0, |tools| tools.len());
    for NamedTool { name, requests, .. } in lender.named.split_off(own) {
        let task = host.named.iter_mut().find(|tool| tool.name == name);
        let (Requests::Steps(lent), Some(Requests::Steps(places))) =
            (requests, task.map(|task| &mut task.requests))
        else {
            continue;
        };
        for (place, request) in places.iter_mut().zip(lent) {
            let Some(mut request) = request else { continue };
            let roots = &mut request.replies;
            // An undeclared reply is that API's too.
            if roots.successes.is_empty() {
                roots.successes.push(String::new());
            }
            for root in roots.successes.iter_mut().chain(&mut roots.all) {
                root.insert_str(0, &mark);
            }
            *place = Some(request);
        }
    }
}

/// Marks what a step's arguments read from a reply of another API than the step's.
pub(in crate::compile) fn mark_crossings(host: &mut Tools<'_>, curation: &Curation) {
    for (name, rule) in curation.tools.iter().flatten() {
        let steps = curation.tool_origin(name).child("steps");
        for read in host.reads.get_mut(&**name).into_iter().flatten() {
            for (index, step) in rule.steps.iter().enumerate() {
                let arguments = steps.child(index).child("arguments").pointer + "/";
                if read.origin.pointer.starts_with(&arguments)
                    && api_of(read) != step.api.as_deref()
                {
                    read.exposure = Exposure::Sent;
                }
            }
        }
    }
}

fn api_of(read: &ReplyPath) -> Option<&str> {
    Some(split_mark(read.roots.first()?)?.0)
}

/// The name of a reply object in its own API.
pub(in crate::compile) fn unmarked(root: &str) -> &str {
    split_mark(root).map_or(root, |(_, name)| name)
}

/// The label and the name.
fn split_mark(root: &str) -> Option<(&str, &str)> {
    root.strip_prefix('\0')?.split_once(' ')
}

/// Adds to an API's tools the parts of `host`'s tasks that call it, with what those read from it.
pub(in crate::compile) fn add_guests<'a>(label: &str, tools: &mut Tools<'a>, host: &mut Tools<'a>) {
    let mark = mark(label);
    for task in &host.contracts {
        let Some(part) = task.part_in(label) else {
            continue;
        };
        if let Some(whole) = host.details.get_mut(&*task.name) {
            let mut details = ToolDetails {
                returns: take_marked(&mut whole.returns, &mark),
                failures: take_marked(&mut whole.failures, &mark),
                ..ToolDetails::default()
            };
            for (id, objects) in &mut whole.step_replies {
                let objects = take_marked(objects, &mark);
                details.step_replies.insert(id.clone(), objects);
            }
            // An `output` may show the reply of a step that is not the task's last.
            if let (Some(_), Some(last)) = (part.output(), part.steps().last())
                && details.returns.is_empty()
            {
                details.returns = last
                    .operation
                    .shapes
                    .iter()
                    .map(|name| name.to_string())
                    .collect();
            }
            tools.details.insert(task.name.to_string(), details);
        }
        tools.contracts.push(part);
        tools.guests += 1;
    }
    for (name, reads) in &mut host.reads {
        for mut read in reads.extract_if(.., |read| api_of(read) == Some(label)) {
            read.roots = take_marked(&mut read.roots, &mark);
            tools.reads.entry(*name).or_default().push(read);
        }
    }
}

fn take_marked(names: &mut Vec<String>, mark: &str) -> Vec<String> {
    let taken = names.extract_if(.., |name| name.starts_with(mark));
    let bare = taken.map(|name| name[mark.len()..].to_owned());
    bare.filter(|name| !name.is_empty()).collect()
}

/// Gives the tasks their requests as the other API has finished them.
pub(super) fn take_back(tasks: &mut [Tool], other: &Compiled) {
    for guest in &other.contracts.guests {
        let task = tasks.iter_mut().find(|tool| tool.name == guest.name);
        let Some(Work::Task(task)) = task.map(|tool| &mut tool.work) else {
            continue;
        };
        let lent = task
            .steps
            .iter_mut()
            .filter(|step| step.api == other.contracts.label);
        for (step, finished) in lent.zip(guest.steps()) {
            step.operation = finished.operation.clone();
        }
    }
}
