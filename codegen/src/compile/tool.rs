//! Tools: an operation as the spec has it, or an entry of the curation's `tools`.

use openapi2mcp_contract::Method;
use openapi2mcp_contract::listing::MAX_DESCRIPTION;
use openapi2mcp_contract::naming;
use openapi2mcp_contract::size::MAX_RESULT_BYTES;
use openapi2mcp_contract::{Input, Operation, Place, Tool};
use serde_json::Value;

use super::expressions::Names;
use super::fields::PathUse;
use super::operation::{Built, Wishes};
use super::{Compiler, Skip, names, prose, route, suggest};
use crate::compiled::{SkipKind, ToolDetails};
use crate::curation::ToolRule;
use crate::diagnostic::Origin;
use crate::spec::model;

/// Leaves room for the server's remarks, and stays within what hosts accept.
const MAX_BYTES: std::ops::RangeInclusive<usize> = 200..=MAX_RESULT_BYTES;

impl<'a> Compiler<'a> {
    pub(super) fn plain_tool(
        &mut self,
        index: usize,
        name: String,
        is_included: bool,
    ) -> Result<(), Skip> {
        let source = &self.api.operations[index];
        let refusal = match source.hidden_by {
            _ if self.excluded.contains(&index) => {
                Some((SkipKind::Excluded, "the curation excludes it".to_owned()))
            }
            _ if source.deprecated => Some((
                SkipKind::Deprecated,
                "the spec marks it as deprecated".to_owned(),
            )),
            Some(extension) => Some((
                SkipKind::Internal,
                format!("the spec hides it with {extension}"),
            )),
            None if is_included => None,
            None => Some(
                match crate::judge::credential_use::credential_operation(self.api, source) {
                    Some(reason) => (SkipKind::Credential, reason),
                    None => (
                        SkipKind::Excluded,
                        "the curation does not name it".to_owned(),
                    ),
                },
            ),
        };
        if let Some(skip) = refusal {
            return Err(skip);
        }
        let built = self.operation(source, Wishes::default())?;
        if self
            .curation
            .tools
            .as_ref()
            .is_some_and(|tools| tools.contains_key(&name))
        {
            let message = format!(
                "`{name}` is also the name of the tool for {}",
                route(source)
            );
            self.diagnostics.error(
                &self.origin.child("tools").child(&name),
                message,
                "choose another name, or exclude that operation",
            );
        }
        self.warn_of_bypass(&name, &built.operation);
        let (tool, details) = single(name, source, built);
        self.add(tool, details);
        Ok(())
    }

    /// `include` may bring in, unguarded, a write that a task puts behind a question or a scope.
    fn warn_of_bypass(&mut self, name: &str, operation: &Operation) {
        let named = self.curation.tools.as_ref().map_or(0, |tools| tools.len());
        let mut guarded = self.contracts.tools.iter().take(named).filter(|tool| {
            let is_same = |step: &Operation| step.route() == operation.route();
            (tool.confirm.is_some() || !tool.scopes.is_empty()) && tool.operations().any(is_same)
        });
        if let Some(task) = guarded.next().filter(|_| !operation.is_read()) {
            self.diagnostics.warning(
                &self.origin.child("tools").child(&task.name),
                format!(
                    "`{name}` makes the same write as `{}`, with none of its guards",
                    task.name
                ),
                "leave it out of `include`, or name it under `tools` with guards of its own",
            );
        }
    }

    fn add(&mut self, tool: Tool, details: ToolDetails) {
        self.details.insert(tool.name.to_string(), details);
        self.contracts.tools.push(tool);
    }

    pub(super) fn named_tool(&mut self, name: &str, rule: &'a ToolRule, origin: &Origin) {
        self.check_keys(name, rule, origin);
        let made = match &rule.operation {
            Some(wanted) => self.changed_operation(name, wanted, rule, origin),
            None => self.task(name, rule, origin),
        };
        let Some((mut tool, mut details)) = made else {
            return;
        };
        details
            .allow_credentials
            .clone_from(&rule.allow_credentials);
        tool.title = rule.title.clone().map(Into::into);
        tool.description = rule
            .description
            .as_ref()
            .map_or(tool.description, |text| text.trim().to_owned().into());
        tool.read_only = rule
            .read_only
            .unwrap_or(tool.read_only && rule.destructive != Some(true));
        tool.destructive = rule
            .destructive
            .unwrap_or(tool.destructive && !tool.read_only);
        tool.idempotent = rule.idempotent.unwrap_or(tool.idempotent || tool.read_only);
        (tool.listed, tool.follow_redirects, tool.max_bytes) =
            (rule.listed, rule.follow_redirects, rule.result.max_bytes);
        tool.scopes = rule.scopes.iter().cloned().map(Into::into).collect();
        if let Some(question) = &rule.confirm {
            let names = Names {
                tool: name,
                inputs: Some(tool.inputs()),
                later: rule.steps.iter().map(|step| &*step.id).collect(),
                ..Names::default()
            };
            self.template(question, &names, true, &origin.child("confirm"));
            tool.confirm = Some(question.clone().into());
        }
        for (index, path) in rule.result.select.iter().flatten().enumerate() {
            let items = tool.items_path();
            let first = path.split('.').next().unwrap_or_default();
            if let Some(Value::Object(output)) = &rule.output
                && !output.keys().any(|key| naming::glob_matches(first, key))
            {
                self.diagnostics.error(
                    &origin.child("result").child("select").child(index),
                    format!("`output` has no key `{first}`"),
                    suggest(first, output.keys().map(String::as_str)),
                );
            }
            self.paths.push(PathUse {
                tool: name.to_owned(),
                roots: if rule.output.is_some() {
                    Vec::new()
                } else {
                    details.returns.clone()
                },
                path: items.map_or_else(|| path.clone(), |items| format!("{items}.{path}")),
                is_shown: rule.output.is_none(),
                origin: origin.child("result").child("select").child(index),
            });
            tool.select.push(path.clone().into());
        }
        self.add(tool, details);
    }

    /// The mistakes that an entry shows by itself.
    fn check_keys(&mut self, name: &str, rule: &ToolRule, origin: &Origin) {
        if !naming::is_tool_name(name) || naming::OWN_TOOLS.contains(&name) {
            let help = format!(
                "use up to 48 of a-z, 0-9 and `_`, such as `{}`, and none of the server's own names",
                names::snake(name)
            );
            self.diagnostics
                .error(origin, format!("`{name}` cannot name a tool"), help);
        }
        let is_task = !rule.steps.is_empty();
        let description = rule.description.as_deref().map(str::trim);
        let select = rule.result.select.as_ref();
        let mistakes = [
            (
                "operation",
                rule.operation.is_some() == is_task,
                "a tool needs either `operation` or `steps`",
                "give it exactly one of them",
            ),
            (
                "input",
                !is_task && !rule.input.is_empty(),
                "`input` belongs to a tool with `steps`",
                "use `arguments` to change an operation's own",
            ),
            (
                "output",
                !is_task && rule.output.is_some(),
                "`output` belongs to a tool with `steps`",
                "use `result.select`, or make the operation a step",
            ),
            (
                "paginate",
                is_task && rule.paginate.is_some(),
                "`paginate` belongs to a tool with one `operation`",
                "make the list a tool of its own",
            ),
            (
                "media_type",
                is_task && rule.media_type.is_some(),
                "`media_type` belongs to a tool with one `operation`",
                "remove it",
            ),
            (
                "description",
                description.map_or(is_task, str::is_empty),
                "this tool has no description",
                "tell the model what it does",
            ),
            (
                "description",
                description.is_some_and(|text| text.len() > MAX_DESCRIPTION),
                "hosts cut a description this long",
                "keep it to 960 bytes",
            ),
            (
                "destructive",
                (rule.read_only, rule.destructive) == (Some(true), Some(true)),
                "a read-only tool is not destructive",
                "keep one of the two",
            ),
            (
                "allow_credentials",
                rule.allow_credentials
                    .as_ref()
                    .is_some_and(|why| why.trim().is_empty()),
                "`allow_credentials` needs a reason",
                "say why this is safe",
            ),
            (
                "result",
                select.is_some_and(|paths| {
                    paths.is_empty() || paths.iter().any(|path| path.split('.').any(str::is_empty))
                }),
                "`select` needs dotted paths",
                "list them, as in `[id, items.sku]`",
            ),
            (
                "result",
                rule.result
                    .max_bytes
                    .is_some_and(|bytes| !MAX_BYTES.contains(&bytes)),
                "`max_bytes` is out of range",
                "give a number from 200 to 40000",
            ),
        ];
        for (key, _, message, help) in mistakes.into_iter().filter(|&(_, is_made, ..)| is_made) {
            self.diagnostics.error(&origin.child(key), message, help);
        }
    }

    /// Builds an operation that the curation names, unless a guard forbids that.
    pub(super) fn named_operation(
        &mut self,
        wanted: &str,
        rule: &ToolRule,
        origin: &Origin,
    ) -> Option<(&'a model::Operation, Built)> {
        let index = self.find(wanted, origin)?;
        let source = &self.api.operations[index];
        *self.named.entry(index).or_default() |= rule.operation.is_some();
        if self.excluded.contains(&index) {
            self.diagnostics.error(
                origin,
                format!("`{wanted}` is named here, but `exclude` matches it"),
                "remove it here, or narrow the exclusion",
            );
        }
        let wishes = Wishes {
            allows_credentials: rule.allow_credentials.is_some(),
            media_type: rule.media_type.as_deref(),
            error_when: rule.error_when.as_deref(),
        };
        let (message, help) = match self.operation(source, wishes) {
            Ok(built) => return Some((source, built)),
            Err((SkipKind::Credential, reason)) => (
                format!("`{wanted}` handles credentials: {reason}"),
                "if the model may use it, add `allow_credentials: <your reason>` to the tool",
            ),
            Err((_, reason)) => (
                format!("`{wanted}` cannot be called: {reason}"),
                "correct the spec, with an overlay if it is not yours",
            ),
        };
        self.diagnostics.error(origin, message, help);
        None
    }

    fn changed_operation(
        &mut self,
        name: &str,
        wanted: &str,
        rule: &ToolRule,
        origin: &Origin,
    ) -> Option<(Tool, ToolDetails)> {
        let (source, mut built) = self.named_operation(wanted, rule, &origin.child("operation"))?;
        let bodies = source.body.iter().flat_map(|body| &body.contents);
        let offered = bodies
            .chain(source.replies.iter().flat_map(|reply| &reply.contents))
            .map(|content| &*content.media_type);
        if let Some(wished) = rule
            .media_type
            .as_deref()
            .filter(|wished| offered.clone().all(|own| own != *wished))
        {
            self.diagnostics.error(
                &origin.child("media_type"),
                format!("the operation has no media type `{wished}`"),
                suggest(wished, offered),
            );
        }
        if let Some(expression) = &rule.error_when {
            let names = Names {
                tool: name,
                replies: vec![("reply", built.objects.clone())],
                ..Names::default()
            };
            self.expression(expression, &names, &origin.child("error_when"));
        }
        let is_required = |input: &Input| {
            let mut keys = [&*input.name, &*input.wire].into_iter();
            let rule = keys.find_map(|key| rule.arguments.get(key));
            input.place == Place::Member && rule.is_some_and(|rule| rule.required == Some(true))
        };
        if let Some(body) = &mut built.operation.body {
            body.required |= built.operation.inputs.iter().any(is_required);
        }
        self.arguments(
            &mut built.operation.inputs,
            &rule.arguments,
            &origin.child("arguments"),
        );
        let paging = rule
            .paginate
            .as_ref()
            .map(|paginate| self.paging(name, paginate, &mut built, &origin.child("paginate")));
        let (tool, details) = single(name.to_owned(), source, built);
        Some((
            Tool {
                paging: paging.map(Box::new),
                ..tool
            },
            details,
        ))
    }
}

/// A tool of one request, with the annotations that follow from its method.
fn single(name: String, source: &model::Operation, built: Built) -> (Tool, ToolDetails) {
    let tool = Tool {
        tags: source.tags.iter().cloned().map(Into::into).collect(),
        read_only: built.operation.is_read(),
        destructive: source.method == Method::Delete,
        idempotent: built.operation.is_idempotent(),
        ..Tool::new(name, prose::describe(source))
    };
    let details = ToolDetails {
        operations: vec![route(source)],
        operation_id: source.id.clone().unwrap_or_else(|| route(source)),
        may_be_list: built.may_be_list,
        failures: built.failures(),
        returns: built.returns,
        dropped: built.dropped,
        allow_credentials: None,
    };
    (tool.request(built.operation), details)
}
