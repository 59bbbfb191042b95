//! A dry run of a task: each request that needs no reply, and an outline of the others.

use std::fmt::Write;

use openapi2mcp_contract::expression::{Outline, braced};
use openapi2mcp_contract::{ForEach, Step};
use serde_json::Value;

use super::arguments::texts;
use super::steps::Run;
use crate::error::Error;

impl<'a> Run<'_, 'a> {
    pub async fn rehearse(&self) -> Result<String, Error> {
        let mut text = String::new();
        for (index, step) in self.task.steps.iter().enumerate() {
            let remarks = self.remarks(step);
            // A task that starts with a plain request shows it first, as any other tool does.
            if index > 0 || !remarks.is_empty() {
                let count = self.task.steps.len();
                let _ = writeln!(text, "\n# Step {} of {count}: {}", index + 1, step.id);
            }
            for remark in remarks {
                let _ = writeln!(text, "# {}", remark.replace('\n', "\n# "));
            }
            let requests = self.requests(step).await;
            text += &requests
                .map_err(|error| error.reworded(|cause| format!("Step `{}`: {cause}", step.id)))?;
        }
        Ok(text.trim_start().to_owned())
    }

    fn remarks(&self, step: &Step) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(each) = &step.for_each {
            remarks.push(format!("For each of {}, at most {}", each.list, each.max));
        }
        if let Some(when) = &step.when {
            remarks.push(format!("Only if {when}"));
        }
        if let Some(question) = &step.confirm {
            let question = self.as_far_as_known(step, &Value::from(&**question));
            remarks.push(format!("Asks first: {question}"));
        }
        if let Some(paging) = &step.paging {
            remarks.push(format!("Every page, by {}", paging.kind.word()));
        }
        if let Some(poll) = &step.poll {
            remarks.push(format!("Repeated until {}", poll.until));
        }
        remarks
    }

    async fn requests(&self, step: &'a Step) -> Result<String, Error> {
        let list = step.for_each.as_ref().map(|each| braced(&each.list));
        let templates = step.arguments.iter().flat_map(|(_, value)| texts(value));
        let mut templates = templates.chain(list.as_deref());
        if templates.any(|template| self.needs_reply(step, template)) {
            return Ok(self.outline(step));
        }
        let when = step.when.as_deref();
        let known = when.filter(|when| !self.needs_reply(step, &braced(when)));
        let calls = match self.plan(step, known) {
            Ok(Some(plan)) => plan.calls,
            Ok(None) => Vec::new(),
            // The step may well be skipped, or run for fewer items.
            Err(_) if known != when => return Ok(self.outline(step)),
            Err(error) => return Err(error),
        };
        if calls.is_empty() {
            return Ok("# Skipped\n".to_owned());
        }
        let mut requests = Vec::new();
        for call in &calls {
            let sent = self.send(step, call).await;
            let unsent = self.requester(step).context.trail().unsent.take();
            match unsent {
                Some(request) => requests.push(request),
                None => drop(sent?),
            }
        }
        Ok(requests.join("\n"))
    }

    fn outline(&self, step: &Step) -> String {
        let mut text = step.route() + "\n";
        for (name, template) in &step.arguments {
            let _ = writeln!(text, "  {name}: {}", self.as_far_as_known(step, template));
        }
        text
    }

    /// The value of a template that reads only `input`, and else the template.
    fn as_far_as_known(&self, step: &Step, template: &Value) -> String {
        let is_known = texts(template).into_iter().all(|text| {
            let reads_item =
                step.for_each.is_some() && Outline::of(text).names.contains(ForEach::ITEM);
            !reads_item && !self.needs_reply(step, text)
        });
        let value = match self.views.shown.fill(template) {
            Ok(Some(value)) if is_known => value.to_string(),
            Ok(None) if is_known => "(left out)".to_owned(),
            _ => template.to_string(),
        };
        self.requester(step).filter.message(value)
    }
}
