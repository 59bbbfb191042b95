//! Tools of several steps.

use std::time::Duration;

use openapi2mcp_contract::Method;
use openapi2mcp_contract::expression::paths_in;
use openapi2mcp_contract::naming;
use openapi2mcp_contract::{Input, Place, Poll, Schema, Source, Step, Task, Tool};
use serde_json::Value;

use super::expressions::Names;
use super::{Compiler, route};
use crate::compiled::ToolDetails;
use crate::curation::{Pinned, PollRule, StepRule, ToolRule};
use crate::diagnostic::Origin;

const USUAL_PAUSE: Duration = Duration::from_secs(2);
const USUAL_PATIENCE: Duration = Duration::from_secs(60);
const POLL_TIMES: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(1)..=Duration::from_secs(24 * 3600);

impl<'a> Compiler<'a> {
    pub(super) fn task(
        &mut self,
        name: &str,
        rule: &'a ToolRule,
        origin: &Origin,
    ) -> Option<(Tool, ToolDetails)> {
        let mut inputs: Vec<Input> = rule
            .input
            .iter()
            .map(|(name, given)| self.local_input(name, given, &origin.child("input").child(name)))
            .collect();
        self.arguments(&mut inputs, &rule.arguments, &origin.child("arguments"));
        let mut names = Names {
            tool: name,
            inputs: Some(&inputs),
            replies: Vec::new(),
            later: rule.steps.iter().map(|step| &*step.id).collect(),
        };
        let mut tool = Tool::new(name.to_owned(), "").read_only().idempotent();
        let mut details = ToolDetails::default();
        let mut steps = Vec::new();
        for (index, given) in rule.steps.iter().enumerate() {
            let origin = origin.child("steps").child(index);
            if !naming::is_argument_name(&given.id)
                || given.id == "input"
                || names.replies.iter().any(|(id, _)| *id == given.id)
            {
                self.diagnostics.error(
                    &origin.child("id"),
                    "this step needs an `id` of its own",
                    "use letters, digits and `_`, and not `input`",
                );
            }
            let Some((source, built)) =
                self.named_operation(&given.operation, rule, &origin.child("operation"))
            else {
                names.replies.push((&given.id, Vec::new()));
                continue;
            };
            tool.read_only &= built.operation.is_read();
            tool.idempotent &= built.operation.is_idempotent();
            tool.destructive |= source.method == Method::Delete;
            if steps.is_empty() {
                tool.tags = source.tags.iter().cloned().map(Into::into).collect();
                details.operation_id.clone_from(&given.operation);
            }
            details.operations.push(route(source));
            details.failures.extend(built.failures());
            details.returns.clone_from(&built.returns);

            let mut step = Step::new(given.id.clone(), built.operation);
            self.step_arguments(&mut step, given, &names, &origin.child("arguments"));
            self.step_slashes(&mut step, given, &origin.child("slashes"));
            names.replies.push((&given.id, built.returns));
            self.step_conditions(&mut step, given, &names, &origin);
            if given.poll.is_some() && !step.operation.is_read() && rule.read_only != Some(true) {
                self.diagnostics.error(
                    &origin.child("poll"),
                    "a poll would repeat this write",
                    "start the job in one step, and poll a read in the next",
                );
            }
            steps.push(step);
        }
        rule.output
            .iter()
            .for_each(|output| self.templates(output, &names, true, &origin.child("output")));
        if let Some(expression) = &rule.error_when {
            self.expression(
                expression,
                &Names {
                    tool: name,
                    replies: vec![("reply", Vec::new())],
                    ..Names::default()
                },
                &origin.child("error_when"),
            );
        }
        (!rule.steps.is_empty()).then(|| {
            (
                tool.task(Task {
                    inputs,
                    steps,
                    output: rule.output.clone(),
                }),
                details,
            )
        })
    }

    fn step_arguments(
        &mut self,
        step: &mut Step,
        given: &StepRule,
        names: &Names<'_>,
        origin: &Origin,
    ) {
        let operation = &mut step.operation;
        for (key, template) in &given.arguments {
            let origin = origin.child(key);
            let Some((index, path)) = self.locate(&operation.inputs, key, &origin) else {
                continue;
            };
            let input = &mut operation.inputs[index];
            if matches!(
                input.source.as_deref(),
                Some(Source::Credential(_) | Source::Nothing)
            ) && is_from_replies(template)
            {
                input.source = None;
            }
            if !path.is_empty() {
                self.diagnostics.error(
                    &origin,
                    "a step gives whole arguments",
                    format!("write the value under `{}` as an object", input.name),
                );
            } else if let Some(source) =
                as_pin(template).and_then(|pinned| self.pinned(&pinned, &origin))
            {
                (input.source, input.default) = (Some(Box::new(source)), None);
            } else if matches!(input.source.as_deref(), Some(Source::Value(own)) if own == template)
            {
                // The spec allows only this value, so the server sends it already.
            } else if !input.is_argument() {
                let help = "leave it out, take it from an earlier step, \
                            or add `allow_credentials: <your reason>` to the tool";
                self.diagnostics.error(
                    &origin,
                    format!("the server sets `{key}`, or leaves it out as a secret"),
                    help,
                );
            } else {
                let mut template = template.clone();
                self.templates(&template, names, false, &origin);
                self.check_template_keys(input.schema.get(), &template, &origin);
                if !["{{", "{%"]
                    .iter()
                    .any(|opening| template.to_string().contains(opening))
                {
                    self.check_value(input.schema.get(), &mut template, &origin);
                }
                step.arguments.push((input.name.clone(), template));
            }
        }
        let is_given = |input: &Input| step.arguments.iter().any(|(name, _)| *name == input.name);
        for input in operation
            .inputs
            .iter()
            .filter(|input| input.is_argument() && operation.requires(input) && !is_given(input))
        {
            self.diagnostics.error(
                origin,
                format!(
                    "`{}` requires the argument `{}`",
                    given.operation, input.name
                ),
                "add it to the step's `arguments`",
            );
        }
    }

    /// An open object takes any key, so validation would let a mistyped one through to the API.
    fn check_template_keys(&mut self, schema: &Schema, template: &Value, origin: &Origin) {
        let schema = self.schemas.definitions.resolve(schema).clone();
        for (index, item) in template.as_array().into_iter().flatten().enumerate() {
            if let Some(items) = &schema.items {
                self.check_template_keys(items, item, &origin.child(index));
            }
        }
        for (key, member) in template.as_object().into_iter().flatten() {
            let mut declared = schema
                .properties
                .keys()
                .filter(|name| template.get(name).is_none());
            if let Some(property) = schema.properties.get(key) {
                self.check_template_keys(property, member, &origin.child(key));
            } else if let Some(meant) = declared.find(|declared| naming::is_slip_of(key, declared))
            {
                let message = format!("there is no property `{key}` here");
                self.diagnostics.error(
                    &origin.child(key),
                    message,
                    format!("did you mean `{meant}`?"),
                );
            }
        }
    }

    fn step_slashes(&mut self, step: &mut Step, given: &StepRule, origin: &Origin) {
        let inputs = &mut step.operation.inputs;
        for name in &given.slashes {
            match self.locate(inputs, name, origin) {
                Some((index, _)) if inputs[index].place == Place::Path => {
                    inputs[index].slashes = true;
                }
                Some(_) => self.diagnostics.error(
                    origin,
                    format!("`{name}` is no path value, so it has no segments"),
                    "remove it from `slashes`",
                ),
                None => {}
            }
        }
    }

    fn step_conditions(
        &mut self,
        step: &mut Step,
        given: &StepRule,
        names: &Names<'_>,
        origin: &Origin,
    ) {
        if let Some(require) = &given.require {
            let that =
                self.expression(&require.that, names, &origin.child("require").child("that"));
            let otherwise = require
                .otherwise
                .clone()
                .unwrap_or_else(|| "Its condition does not hold.".into());
            self.template(
                &otherwise,
                names,
                true,
                &origin.child("require").child("else"),
            );
            step.require = Some((that.into(), otherwise.into()));
        }
        step.poll = given
            .poll
            .as_ref()
            .map(|poll| self.poll(poll, names, &origin.child("poll")));
    }

    fn poll(&mut self, poll: &PollRule, names: &Names<'_>, origin: &Origin) -> Poll {
        let mut time = |key: &str, text: &Option<String>, usual: Duration| {
            let parsed = text
                .as_ref()
                .map_or(Some(usual), |text| humantime::parse_duration(text).ok());
            parsed
                .filter(|time| POLL_TIMES.contains(time))
                .unwrap_or_else(|| {
                    self.diagnostics.error(
                        &origin.child(key),
                        "this is not a time of up to a day",
                        "write it as 500ms, 2s or 5m",
                    );
                    usual
                })
        };
        Poll {
            every: time("every", &poll.every, USUAL_PAUSE),
            timeout: time("timeout", &poll.timeout, USUAL_PATIENCE),
            until: self
                .expression(&poll.until, names, &origin.child("until"))
                .into(),
            fail: poll
                .fail
                .as_ref()
                .map(|fail| self.expression(fail, names, &origin.child("fail")).into()),
        }
    }
}

/// Such a value may be a secret, since neither the model nor the curation holds it.
fn is_from_replies(template: &Value) -> bool {
    let paths = template
        .as_str()
        .and_then(|text| paths_in(text).ok())
        .unwrap_or_default();
    !paths.is_empty()
        && paths
            .iter()
            .all(|path| path.split('.').next() != Some("input"))
}

/// `{env: NAME}` and `{claim: NAME}` pin a step's argument, as they do a tool's.
fn as_pin(template: &Value) -> Option<Pinned> {
    let members = template.as_object().filter(|members| members.len() == 1)?;
    let name = |key: &str| {
        members
            .get(key)?
            .as_str()
            .filter(|name| !name.contains('{'))
            .map(str::to_owned)
    };
    Some(Pinned {
        value: None,
        env: name("env"),
        claim: name("claim"),
    })
}
