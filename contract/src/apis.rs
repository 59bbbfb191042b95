//! Several APIs in one server. Each has contracts of its own, and only a task of the main API has
//! steps in another.

use crate::{Contracts, Operation, Step, Task, Text, Tool, Work};

impl Contracts {
    /// Adds another API, once the server's own tools are there.
    pub fn api(mut self, label: impl Into<Text>, mut api: Self) -> Self {
        let label = label.into();
        let parts = self.tools.iter().filter_map(|tool| tool.part_in(&label));
        api.guests = parts.collect();
        api.label = Some(label);
        self.apis.push(api);
        self
    }

    /// Everything that makes requests to this API.
    pub fn callers(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().chain(&self.guests)
    }
}

impl Step {
    /// Such as `GET /orders`, or `billing: GET /invoices` in another API than its tool's.
    pub fn route(&self) -> String {
        match &self.api {
            Some(api) => format!("{api}: {}", self.operation.route()),
            None => self.operation.route(),
        }
    }
}

impl Tool {
    /// Its operations, less the steps that call another API.
    pub fn own_operations(&self) -> impl Iterator<Item = &Operation> {
        let only = match &self.work {
            Work::Request(operation) => Some(&**operation),
            Work::Task(_) | Work::Custom(_) => None,
        };
        let steps = self.steps().iter().filter(|step| step.api.is_none());
        only.into_iter().chain(steps.map(|step| &step.operation))
    }

    /// The task as another API sees it: with only the steps that call that API, as its own.
    pub fn part_in(&self, api: &str) -> Option<Self> {
        let mut steps = Vec::new();
        for step in self.steps() {
            if step.api.as_deref() == Some(api) {
                steps.push(Step {
                    api: None,
                    ..step.clone()
                });
            }
        }
        if steps.is_empty() {
            return None;
        }
        Some(self.clone().task(Task {
            inputs: Vec::new(),
            steps,
            output: self.output().cloned(),
        }))
    }
}
