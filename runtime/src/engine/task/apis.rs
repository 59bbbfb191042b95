//! The APIs that a task's steps call, and what may pass from one to another.

use openapi2mcp_contract::expression::{Outline, Scope, braced};
use openapi2mcp_contract::{ForEach, Step, Task};
use serde_json::Value;

use super::views::Views;
use crate::engine::Tools;
use crate::error::Error;
use crate::upstream::Requester;

pub(super) struct Apis<'r, 'a> {
    pub own: &'r Requester<'a>,
    /// One for each other API that a step calls.
    others: Vec<Requester<'a>>,
    task: &'a Task,
}

impl<'r, 'a> Apis<'r, 'a> {
    pub fn new(own: &'r Requester<'a>, tools: &'a Tools, task: &'a Task) -> Self {
        let mut others = Vec::new();
        for api in &tools.apis()[1..] {
            if task
                .steps
                .iter()
                .any(|step| step.api == api.contracts.label)
            {
                others.push(Requester::new(api, own.tool, own.context));
            }
        }
        Self { own, others, task }
    }

    pub fn requester(&self, step: &Step) -> &Requester<'a> {
        if step.api.is_none() {
            return self.own;
        }
        let mut others = self.others.iter();
        others
            .find(|other| other.upstream.contracts.label == step.api)
            .expect("the server does not start without a step's API")
    }

    /// Does `work` on filtered replies. What it decodes of them passes every API's filter too.
    pub fn screened<T>(&self, shown: &Scope, work: impl Fn(&Scope) -> T) -> T {
        shown.screened(|text| self.screen(text), work)
    }

    fn screen(&self, decoded: &str) -> String {
        let text = self.own.filter.decoded(decoded);
        let others = self.others.iter();
        others.fold(text, |text, other| other.filter.decoded(&text))
    }

    /// Refuses an argument that depends on what the filter takes from another API's reply. The
    /// generator finds that where the spec declares it; this holds for any reply.
    pub fn check_passes(
        &self,
        step: &Step,
        name: &str,
        template: &str,
        views: &Views,
    ) -> Result<(), Error> {
        let mut names = Outline::of(template).names.iter();
        if self.others.is_empty() || !names.any(|name| self.is_from_another_api(step, name)) {
            return Ok(());
        }
        // What the step's API may be told: its own replies whole, and the others' filtered.
        let mut allowed = views.shown.clone();
        let own = self.task.steps.iter().map(|earlier| &*earlier.id);
        for value in own.chain([ForEach::ITEM]) {
            if !self.is_from_another_api(step, value)
                && let Ok(Some(whole)) = views.whole.operand(value)
            {
                allowed.set(value, whole);
            }
        }
        let template = Value::from(template);
        if views.whole.fill(&template) == self.screened(&allowed, |allowed| allowed.fill(&template))
        {
            return Ok(());
        }
        Err(Error::new(format!(
            "`{name}` would pass a withheld value to another API, so it was not sent. \
             Only `allow` in the curation permits that."
        )))
    }

    /// An item is another API's if its list reads any reply of one.
    fn is_from_another_api(&self, step: &Step, name: &str) -> bool {
        let mut others = self.task.steps.iter().filter(|other| other.api != step.api);
        match &step.for_each {
            Some(each) if name == ForEach::ITEM => {
                let names = &Outline::of(&braced(&each.list)).names;
                others.any(|other| names.contains(&*other.id))
            }
            _ => others.any(|other| other.id == name),
        }
    }
}
