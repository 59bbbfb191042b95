//! Runs a task's steps in order.
//!
//! Arguments and conditions see earlier replies whole, so that a secret can pass from one request
//! to the next. Whatever becomes text for the model or the person sees them filtered.

use reqwest::header::LOCATION;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use crate::engine::pages;
use crate::error::Error;
use crate::filter::{Content, Filtered};
use crate::upstream::Requester;
use crate::value::Arguments;
use openapi2mcp_contract::expression::Scope;
use openapi2mcp_contract::naming::clip;
use openapi2mcp_contract::{Place, Step, Task};

pub(super) struct Run<'r, 'a> {
    requester: &'r Requester<'a>,
    pub whole: Scope,
    pub filtered: Scope,
    /// The steps that have changed something.
    writes: Vec<String>,
}

enum Ended {
    Done(Filtered),
    /// A poll ran out of time, with its last reply.
    Waiting(Filtered),
}

pub(crate) async fn steps<'a>(
    requester: &Requester<'a>,
    task: &'a Task,
    arguments: Arguments,
) -> Result<Filtered, Error> {
    let scope = Scope::with("input", &requester.input(arguments)?);
    let mut run = Run {
        requester,
        whole: scope.clone(),
        filtered: scope,
        writes: Vec::new(),
    };
    let mut last = None;
    for (index, step) in task.steps.iter().enumerate() {
        requester
            .context
            .progress(|| format!("Step {} of {}: {}", index + 1, task.steps.len(), step.id))
            .await;
        let ended = run.step(step).await;
        match ended.map_err(|error| run.blame(&run.name(step), error))? {
            Ended::Done(reply) => last = Some(reply),
            Ended::Waiting(mut reply) => {
                let rest = if index + 1 < task.steps.len() {
                    " The later steps did not run."
                } else {
                    ""
                };
                reply.notices.push(format!(
                    "{} had not finished in time; this is its last reply.{rest} {}",
                    run.name(step),
                    run.done()
                ));
                return Ok(reply);
            }
        }
    }
    match (&task.output, last) {
        (None, Some(last)) => Ok(last),
        (output, _) => {
            let output = run.shown().fill(output.as_ref().unwrap_or(&json!({})));
            let output = output.map_err(|cause| run.blame("The output", failed(&cause)))?;
            requester.filter.output(&output.unwrap_or_default())
        }
    }
}

pub(super) fn failed(cause: &str) -> Error {
    Error::new(format!("An expression could not be worked out: {cause}."))
}

impl<'r, 'a> Run<'r, 'a> {
    /// The one place where a step gets what sends its requests and filters its replies.
    pub fn requester(&self, _step: &Step) -> &'r Requester<'a> {
        self.requester
    }

    async fn step(&mut self, step: &'a Step) -> Result<Ended, Error> {
        let arguments = self.arguments(step)?;
        let started = Instant::now();
        let mut reply = self.request(step, arguments.clone()).await?;
        while let Some(poll) = &step.poll {
            if let Some(fail) = &poll.fail
                && self.holds(fail)?
            {
                return Err(self
                    .requester(step)
                    .filter
                    .rejection("The job failed.".into(), reply));
            }
            if self.holds(&poll.until)? {
                break;
            }
            self.requester
                .context
                .progress(|| {
                    format!(
                        "Waiting for {} ({} s)",
                        step.id,
                        started.elapsed().as_secs()
                    )
                })
                .await;
            let again = async {
                sleep(poll.every).await;
                self.request(step, arguments.clone()).await
            };
            match timeout_at(started + poll.timeout, again).await {
                Ok(newer) => reply = newer?,
                Err(_) => return Ok(Ended::Waiting(reply)),
            }
        }
        let Some((that, otherwise)) = &step.require else {
            return Ok(Ended::Done(reply));
        };
        let is_met = self.whole.requires(that);
        if is_met.map_err(|cause| failed(&format!("{cause} in `{that}`")))? {
            return Ok(Ended::Done(reply));
        }
        let said = self.shown().text(otherwise);
        Err(Error::new(
            said.unwrap_or_else(|_| format!("It requires that {that}.")),
        ))
    }

    fn shown(&self) -> Scope {
        self.filtered.clone().for_prose()
    }

    async fn request(&mut self, step: &'a Step, arguments: Arguments) -> Result<Filtered, Error> {
        let earlier_writes = self.requester.context.trail().writes.len();
        let requester = self.requester(step);
        let request = requester.request(&step.operation, arguments)?;
        let reply = requester.exchange(&step.operation, request).await;
        // A reply that cannot be read may still be that of a write which succeeded.
        let has_written = self.requester.context.trail().writes.len() > earlier_writes;
        let write = format!("`{}` ({})", step.id, step.operation.route());
        if has_written && !self.writes.contains(&write) {
            self.writes.push(write);
        }
        let reply = reply?;
        let whole = match &reply.content {
            Content::Json(json) => json.value(&json.root),
            Content::Text(text, _) => text.as_str().into(),
            Content::Bytes { .. } => Value::Null,
            Content::Nothing => {
                let mut status = json!({"status": reply.status.as_u16()});
                if let Some(location) = reply.headers.get(LOCATION) {
                    status["location"] = String::from_utf8_lossy(location.as_bytes()).into();
                }
                status
            }
        };
        let filtered = pages::sole_page(requester, reply)?;
        let shown = filtered.kept().value().unwrap_or_default();
        self.whole.set(&step.id, &whole);
        self.filtered.set(&step.id, &shown);
        Ok(filtered)
    }

    fn holds(&self, expression: &str) -> Result<bool, Error> {
        self.whole
            .holds(expression)
            .map_err(|cause| failed(&format!("{cause} in `{expression}`")))
    }

    /// A poll is named with its job, which the model may have no other way to find.
    fn name(&self, step: &Step) -> String {
        match step.poll {
            Some(_) => format!("Step `{}`{}", step.id, self.subject(step)),
            None => format!("Step `{}`", step.id),
        }
    }

    /// What a poll asked about, since a job's status need not repeat its id. Under `select`, only
    /// the values in its path.
    fn subject(&self, step: &Step) -> String {
        let is_named = |name: &str| {
            let mut inputs = step.operation.inputs.iter();
            self.requester.tool.select.is_empty()
                || inputs.any(|input| input.name == name && input.place == Place::Path)
        };
        let given = step.arguments.iter().filter(|(name, _)| is_named(name));
        let shown = given.filter_map(|(name, template)| {
            let value = self
                .filtered
                .fill(template)
                .ok()?
                .filter(|value| value.is_string() || value.is_number())?;
            Some(format!(" ({name}: {value})"))
        });
        clip(&self.requester.filter.message(shown.collect()), 200).to_owned()
    }

    fn blame(&self, what: &str, error: Error) -> Error {
        Error {
            names_writes: true,
            ..error.reworded(|cause| format!("{what} failed. {cause} {}", self.done()))
        }
    }

    fn done(&self) -> String {
        match &self.writes[..] {
            [] => "No earlier step changed anything.".into(),
            writes => format!(
                "Already done, and not to be repeated: {}.",
                writes.join(", ")
            ),
        }
    }
}
