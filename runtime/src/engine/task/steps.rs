//! Runs a task's steps in order.

use std::pin::pin;

use futures::{StreamExt, stream};
use indexmap::IndexSet;
use openapi2mcp_contract::expression::{Outline, braced};
use openapi2mcp_contract::naming::HEADERS;
use openapi2mcp_contract::{Step, Task};
use serde_json::Value;

use super::apis::Apis;
use super::arguments::texts;
use super::ledger::Ledger;
use super::plan::{Plan, about_item};
use super::replies::Replies;
use super::views::{Seen, Views};
use crate::engine::{Tools, consent};
use crate::error::Error;
use crate::filter::Filtered;
use crate::upstream::Requester;
use crate::value::Arguments;

/// The reads of a loop that are under way at once. Writes go one by one.
const READS_AT_ONCE: usize = 4;
/// How often the person is asked a question that keeps changing.
const MAX_QUESTIONS: usize = 3;

pub(super) struct Run<'r, 'a> {
    requester: &'r Requester<'a>,
    pub apis: &'r Apis<'r, 'a>,
    pub task: &'a Task,
    pub views: Views,
    /// Some template may show a reply's headers, or send them on.
    pub reads_heads: bool,
    /// What the result must say of the lists that the steps have gone by.
    notices: IndexSet<String>,
}

/// The call's arguments, and the question about them that the person has agreed to.
struct Consent {
    arguments: Arguments,
    agreed: Option<String>,
    questions: usize,
}

enum Ended {
    /// With what the task returns if this is its last step.
    Done(Seen, Filtered),
    /// A poll ran out of time. This is its name, and its last reply.
    Waiting(String, Filtered),
}

pub(crate) async fn steps<'a>(
    requester: &Requester<'a>,
    tools: &'a Tools,
    task: &'a Task,
    arguments: Arguments,
) -> Result<Filtered, Error> {
    let input = requester.input(arguments.clone())?;
    let apis = Apis::new(requester, tools, task);
    if requester.context.dry_run {
        let requests = Run::new(&apis, task, &input).rehearse().await?;
        requester.context.trail().unsent = Some(requests);
        return Err(Error::new("This was a dry run: nothing was sent."));
    }
    let mut consent = Consent {
        arguments,
        agreed: None,
        questions: 0,
    };
    loop {
        let run = Run::new(&apis, task, &input);
        if let Some(result) = run.finish(&mut consent).await? {
            return Ok(result);
        }
    }
}

impl<'r, 'a> Run<'r, 'a> {
    fn new(apis: &'r Apis<'r, 'a>, task: &'a Task, input: &Value) -> Self {
        Self {
            requester: apis.own,
            apis,
            task,
            views: Views::new(input),
            reads_heads: reads_heads(task),
            notices: IndexSet::new(),
        }
    }

    /// The one place where a step gets what sends its requests and filters its replies.
    pub fn requester(&self, step: &Step) -> &'r Requester<'a> {
        self.apis.requester(step)
    }

    /// Gives `None` if the task must start again, since its reads are older than an answer.
    async fn finish(mut self, consent: &mut Consent) -> Result<Option<Filtered>, Error> {
        let (steps, mut ledger) = (&self.task.steps, Ledger::default());
        for step in steps {
            let checked = self.check_limit(step);
            checked.map_err(|error| ledger.blame(&name(step), error))?;
        }
        let mut last = None;
        // A step that was skipped, whose question still stands before the first write.
        let mut unasked = None;
        for (index, step) in steps.iter().enumerate() {
            let later = &steps[index + 1..];
            let progress = || format!("Step {} of {}: {}", index + 1, steps.len(), step.id);
            self.requester.context.progress(progress).await;
            let plan = self.checked_plan(step);
            let plan = plan.map_err(|error| ledger.blame(&name(step), error))?;
            let gives_result = self.gives_result(step);
            let Some(plan) = plan else {
                self.views.set(&step.id, Seen::default());
                if step.confirm.is_some() {
                    unasked = Some(step);
                }
                if gives_result {
                    last = Some(skipped(self.requester, step)?);
                }
                continue;
            };
            let writes = !step.is_read() && !plan.calls.is_empty();
            let asking = unasked.take_if(|_| writes).unwrap_or(step);
            if !self.confirm(asking, &plan, later, consent).await? {
                return Ok(None);
            }
            let trace = &self.requester.context.trace;
            let ended = trace
                .step(&step.id, pin!(self.step(step, &plan, &mut ledger)))
                .await?;
            let (seen, reply) = match ended {
                Ended::Done(seen, reply) => (seen, reply),
                Ended::Waiting(name, mut reply) => {
                    let rest = match later {
                        [] => "",
                        _ => " The later steps did not run.",
                    };
                    reply.notices.push(format!(
                        "{name} had not finished in time; this is its last reply.{rest} {}",
                        ledger.done()
                    ));
                    return Ok(Some(reply));
                }
            };
            self.views.set(&step.id, seen);
            let met = self.check_requirement(step);
            met.map_err(|error| ledger.blame(&name_with_job(step, &plan), error))?;
            if gives_result {
                last = Some(reply);
            } else if is_taken_as_whole(step, later) {
                let notices = reply.notices.iter();
                let named = notices.map(|notice| format!("{}: {notice}", name(step)));
                self.notices.extend(named);
            }
        }
        let mut result = match last {
            Some(last) => last,
            None => self
                .output()
                .map_err(|error| ledger.blame("The output", error))?,
        };
        result.notices.extend(self.notices);
        Ok(Some(result))
    }

    /// A loop of writes does not start if one of its requests could not be written.
    fn checked_plan(&self, step: &'a Step) -> Result<Option<Plan>, Error> {
        let plan = self.plan(step, step.when.as_deref())?;
        if let Some(plan) = &plan
            && step.for_each.is_some()
            && !step.is_read()
        {
            let requester = self.requester(step);
            for call in &plan.calls {
                let request = requester.request(&step.operation, call.arguments.clone());
                request.map_err(|error| about_item(call.position, error))?;
            }
        }
        Ok(plan)
    }

    /// False if the person has just agreed, but took their time: the question may be another by now.
    async fn confirm(
        &self,
        step: &Step,
        plan: &Plan,
        later: &[Step],
        consent: &mut Consent,
    ) -> Result<bool, Error> {
        let Some(template) = &step.confirm else {
            return Ok(true);
        };
        // A loop with no items still asks for the writes that follow it.
        if plan.calls.is_empty() && later.iter().all(Step::is_read) {
            return Ok(true);
        }
        self.check_question(template)?;
        let question = self.apis.screened(&self.views.shown, |shown| {
            consent::question(self.requester, template, shown.clone())
        })?;
        if consent.agreed.as_ref() == Some(&question) {
            return Ok(true);
        }
        if consent.questions == MAX_QUESTIONS {
            return Err(Error::new(
                "The question to confirm keeps changing before it is answered, so nothing was changed.",
            ));
        }
        consent.questions += 1;
        let context = self.requester.context;
        context.release_reply();
        consent::ask(self.requester, &question, &consent.arguments).await?;
        consent.agreed = Some(question);
        Ok(!context.client.as_ref().is_some_and(|client| client.waits()))
    }

    async fn step(&self, step: &'a Step, plan: &Plan, ledger: &mut Ledger) -> Result<Ended, Error> {
        let requester = self.requester(step);
        let is_read = step.is_read() || requester.tool.read_only;
        let sending = Vec::from_iter(plan.calls.iter().map(|call| self.send(step, call)));
        let mut answers = stream::iter(sending).buffered(if is_read { READS_AT_ONCE } else { 1 });
        let mut replies = Replies::new(plan.length);
        for (index, call) in plan.calls.iter().enumerate() {
            if step.for_each.is_some() {
                let progress =
                    || format!("Item {} of {}: {}", index + 1, plan.calls.len(), step.id);
                requester.context.progress(progress).await;
            }
            let earlier_writes = requester.context.trail().writes.len();
            let Some(answer) = answers.next().await else {
                break;
            };
            // A reply that cannot be read may still be that of a write which succeeded.
            if requester.context.trail().writes.len() > earlier_writes {
                ledger.note(step, call);
            }
            let answer = answer.map_err(|error| ledger.blame(&call.name(step), error))?;
            if answer.is_waiting {
                return Ok(Ended::Waiting(call.name(step), answer.filtered));
            }
            if step.for_each.is_none() {
                return Ok(Ended::Done(answer.seen, answer.filtered));
            }
            let added = replies.add(call.position, answer);
            added.map_err(|error| ledger.blame(&name(step), error))?;
        }
        let ended = replies.end(requester, self.gives_result(step));
        let (seen, result) = ended.map_err(|error| ledger.blame(&name(step), error))?;
        Ok(Ended::Done(seen, result))
    }

    fn gives_result(&self, step: &Step) -> bool {
        let last = self.task.steps.last();
        self.task.output.is_none() && last.is_some_and(|last| last.id == step.id)
    }

    fn check_requirement(&self, step: &Step) -> Result<(), Error> {
        let Some((that, otherwise)) = &step.require else {
            return Ok(());
        };
        if self.views.requires(that)? {
            return Ok(());
        }
        let said = self
            .apis
            .screened(&self.views.prose(), |prose| prose.text(otherwise));
        Err(Error::new(
            said.unwrap_or_else(|_| format!("It requires that {that}.")),
        ))
    }

    fn output(&self) -> Result<Filtered, Error> {
        let Some(template) = &self.task.output else {
            return self.requester.filter.output("{}".to_owned());
        };
        let output = self
            .apis
            .screened(&self.views.prose(), |prose| prose.fill_operand(template));
        let output = output.map_err(|cause| super::failed(&cause, "output"))?;
        let json = output.unwrap_or_default().to_json_text();
        self.requester.filter.output(json)
    }
}

fn skipped(requester: &Requester<'_>, step: &Step) -> Result<Filtered, Error> {
    let mut result = requester.filter.assembled("{}".to_owned())?;
    let notice = format!("{} was skipped, since its `when` did not hold.", name(step));
    result.notices.push(notice);
    Ok(result)
}

fn name(step: &Step) -> String {
    format!("Step `{}`", step.id)
}

/// A poll is named with its job, which the model may have no other way to find.
fn name_with_job(step: &Step, plan: &Plan) -> String {
    match &plan.calls[..] {
        [call] if step.for_each.is_none() => call.name(step),
        _ => name(step),
    }
}

/// Whether the task acts on a step's list as if that were all of it.
fn is_taken_as_whole(step: &Step, later: &[Step]) -> bool {
    let mut loops = later.iter().filter_map(|later| later.for_each.as_ref());
    step.paging.is_some()
        || loops.any(|each| Outline::of(&braced(&each.list)).names.contains(&*step.id))
}

/// Conditions do not count, since they see only whole replies.
fn reads_heads(task: &Task) -> bool {
    let mut templates: Vec<&str> = task.output.iter().flat_map(texts).collect();
    for step in &task.steps {
        templates.extend(step.arguments.iter().flat_map(|(_, value)| texts(value)));
        templates.extend(step.for_each.iter().map(|each| &*each.list));
        templates.extend(step.confirm.as_deref());
        templates.extend(step.require.iter().map(|(_, otherwise)| &**otherwise));
    }
    templates.iter().any(|template| template.contains(HEADERS))
}
