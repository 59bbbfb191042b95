//! The third stage: tools from built requests, as the spec has them or as the curation says.

mod audit;
mod conditions;
mod flow;
mod keys;
mod paging;
mod pairing;
mod result;
mod single;
mod step;
mod task;

use std::collections::HashMap;

use openapi2mcp_contract::naming::glob_matches;
use openapi2mcp_contract::{Effect, Operation, Tool};
use serde_json::Value;

use self::pairing::{Candidate, Erasure};
use super::apis::steps::Tables;
use super::expressions::Scope;
use super::fields;
use super::paths::{self, Exposure, ReplyPath};
use super::plan::{NamedTool, Plan, Requests};
use super::request::{Request, overwrites};
use super::suggest::suggest;
use crate::compiled::ToolDetails;
use crate::curation::{Curation, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::effect::Behaviour;

#[derive(Default)]
pub(super) struct Tools<'a> {
    /// The curation's first, then the others in the spec's order.
    pub contracts: Vec<Tool>,
    /// By tool name.
    pub details: HashMap<String, ToolDetails>,
    /// What each named tool reads from its replies.
    pub reads: HashMap<&'a str, Vec<ReplyPath>>,
    /// How many of the last contracts are only parts of another API's tasks.
    pub guests: usize,
}

/// A tool that does its work, and that the curation's other keys may still change.
struct Draft {
    tool: Tool,
    details: ToolDetails,
    behaviour: Behaviour,
    reads: Vec<ReplyPath>,
}

/// `tables` has those of the tools' own API, and then of any other that a step may call.
pub(super) fn build<'a>(
    plan: Plan<'a, Request<'_>>,
    curation: &Curation,
    tables: &[Tables<'_>],
    diagnostics: &mut Diagnostics,
) -> Tools<'a> {
    let (definitions, replies) = (tables[0].definitions, tables[0].replies);
    let mut tools = Tools::default();
    let mut candidates = Vec::new();
    for NamedTool {
        name,
        rule,
        requests,
    } in plan.named
    {
        let origin = &curation.tool_origin(name);
        keys::check(name, rule, origin, diagnostics);
        let draft = match requests {
            Requests::Single(None) => None,
            Requests::Single(Some(mut request)) => {
                candidates.push((
                    tools.contracts.len(),
                    Candidate::curated(&mut request, rule, origin),
                ));
                Some(single::curated(
                    name,
                    request,
                    rule,
                    origin,
                    definitions,
                    replies,
                    diagnostics,
                ))
            }
            Requests::Steps(requests) => {
                for erasure in requests.iter().flatten().filter_map(Erasure::of) {
                    erasure.warn(diagnostics);
                }
                task::build(name, requests, rule, origin, tables, diagnostics)
            }
        };
        let Some(mut draft) = draft else { continue };
        draft.apply_settings(rule);
        draft.apply_confirm(rule, &origin.child("confirm"), diagnostics);
        let result = origin.child("result");
        draft.apply_select(rule, &result.child("select"), diagnostics);
        draft.tool.result_schema = result::schema(&draft, rule, tables);
        draft.tool.rules =
            fields::tool_rules(&rule.result, &result, &draft.tool, tables, diagnostics);
        draft.tool.audit = audit::arguments(
            rule,
            &draft.tool,
            tables,
            &origin.child("audit"),
            diagnostics,
        );
        tools.reads.insert(name, std::mem::take(&mut draft.reads));
        tools.add(draft);
    }
    let named = tools.contracts.len();
    for (name, mut request) in plan.plain {
        check_name_is_free(&name.listed, &request, curation, diagnostics);
        warn_of_bypass(
            &name.listed,
            &request.operation,
            &tools.contracts[..named],
            |name| curation.tool_origin(name),
            diagnostics,
        );
        if overwrites(&request.operation) {
            candidates.push((tools.contracts.len(), Candidate::plain(&mut request)));
        }
        let mut draft = single::plain(name.listed, request);
        draft.tool.alias = name.alias.map(Into::into);
        tools.add(draft);
    }
    pairing::pair(&mut tools.contracts, candidates, diagnostics);
    tools
}

impl Tools<'_> {
    fn add(&mut self, draft: Draft) {
        self.details
            .insert(draft.tool.name.to_string(), draft.details);
        self.contracts.push(Tool {
            read_only: draft.behaviour.effect == Effect::Read,
            destructive: draft.behaviour.effect == Effect::Destructive,
            idempotent: draft.behaviour.is_idempotent,
            ..draft.tool
        });
    }
}

impl Draft {
    /// The keys that are taken as they are.
    fn apply_settings(&mut self, rule: &ToolRule) {
        self.behaviour = self.behaviour.curated(rule);
        self.details
            .allow_credentials
            .clone_from(&rule.allow_credentials);
        self.details.loose = rule.loose_keys();
        let tool = &mut self.tool;
        tool.title = rule.title.clone().map(Into::into);
        if let Some(description) = &rule.description {
            tool.description = description.trim().to_owned().into();
        }
        tool.listed = rule.listed;
        tool.follow_redirects = rule.follow_redirects;
        let headers = rule.result.headers.iter();
        tool.headers = headers
            .map(|name| name.to_ascii_lowercase().into())
            .collect();
        tool.max_bytes = rule.result.max_bytes;
        tool.scopes = rule.scopes.iter().cloned().map(Into::into).collect();
    }

    fn apply_confirm(&mut self, rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
        let Some(question) = &rule.confirm else {
            return;
        };
        let mut scope = Scope {
            inputs: Some(self.tool.inputs()),
            steps: rule.step_ids(),
            ..Scope::default()
        };
        scope.template(question, Exposure::Shown, origin, diagnostics);
        self.reads.extend(scope.reads);
        self.tool.confirm = Some(question.clone().into());
    }

    /// `select` picks from a task's `output` if there is one, and else from the reply.
    fn apply_select(&mut self, rule: &ToolRule, origin: &Origin, diagnostics: &mut Diagnostics) {
        for (index, path) in rule.result.select.iter().flatten().enumerate() {
            let origin = origin.child(index);
            match &rule.output {
                Some(output) => {
                    check_output_has(paths::first_key(path), output, &origin, diagnostics)
                }
                None => self.reads.push(ReplyPath {
                    roots: self.details.returns.clone(),
                    path: paths::from_root(path, &self.tool),
                    exposure: Exposure::Shown,
                    compared: None,
                    origin,
                }),
            }
            self.tool.select.push(path.clone().into());
        }
    }
}

fn check_output_has(key: &str, output: &Value, origin: &Origin, diagnostics: &mut Diagnostics) {
    if let Value::Object(members) = output
        && !members.keys().any(|own| glob_matches(key, own))
    {
        let help = suggest(key, members.keys().map(String::as_str));
        diagnostics.error(origin, format!("`output` has no key `{key}`"), help);
    }
}

fn check_name_is_free(
    name: &str,
    request: &Request<'_>,
    curation: &Curation,
    diagnostics: &mut Diagnostics,
) {
    if curation.names_tool(name) {
        diagnostics.error(
            &curation.tool_origin(name),
            format!(
                "`{name}` is also the name of the tool for {}",
                request.source.route()
            ),
            "choose another name, or exclude that operation",
        );
    }
}

/// `include` may bring in, unguarded, a write that a task puts behind a question or a scope.
pub(super) fn warn_of_bypass(
    name: &str,
    operation: &Operation,
    named: &[Tool],
    origin_of: impl Fn(&str) -> Origin,
    diagnostics: &mut Diagnostics,
) {
    if operation.is_read() {
        return;
    }
    if let Some(task) = named.iter().find(|tool| guards(tool, operation)) {
        diagnostics.warning(
            &origin_of(&task.name),
            format!(
                "`{name}` makes the same write as `{}`, with none of its guards",
                task.name
            ),
            "leave it out of `include`, or name it under `tools` with guards of its own",
        );
    }
}

fn guards(tool: &Tool, operation: &Operation) -> bool {
    let has_guard = tool.asks() || !tool.scopes.is_empty();
    has_guard
        && tool
            .own_operations()
            .any(|own| own.route() == operation.route())
}
