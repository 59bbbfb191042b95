//! The first stage: makes each operation a tool, a step or skipped.

use std::collections::{HashMap, HashSet};

use openapi2mcp_contract::Text;

use super::plan::{NamedTool, Plan, Requests};
use super::request::{Options, Selected, unexposed_route};
use super::selector::Paths;
use super::{hopeless, names, noise, selector};
use crate::compiled::{SkipKind, Skipped};
use crate::curation::{Curation, Include, ToolRule};
use crate::diagnostic::{Diagnostics, Origin};
use crate::judge::credential_use::credential_operation;
use crate::judge::request::RequestJudge;
use crate::spec::model::{Api, Operation};

pub(super) struct Selection<'a> {
    pub plan: Plan<'a, Selected<'a>>,
    /// The operations that are no tool and no step.
    pub skipped: Vec<Skipped>,
    /// The routes of the operations that are no tool by themselves.
    pub unexposed: Vec<Text>,
}

/// How the curation's tools use an operation. The greatest use counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Step,
    Tool,
}

/// Why an operation cannot be used.
struct Refusal {
    kind: SkipKind,
    reason: String,
}

/// The tasks of `host` that have steps in this API follow its own tools, with those steps alone.
pub(super) fn operations<'a>(
    api: &'a Api,
    curation: &'a Curation,
    host: Option<&'a Curation>,
    judge: &'a RequestJudge<'a>,
    diagnostics: &mut Diagnostics,
) -> Selection<'a> {
    let origin = curation.origin.child("exclude");
    let gate = Gate {
        api,
        judge,
        excluded: selector::matching(
            &curation.exclude,
            Paths::WrittenOrPlain,
            &origin,
            api,
            &judge.schemes,
            diagnostics,
        ),
        included: included(api, curation, judge, diagnostics),
    };
    let (named, roles) = named_tools(curation, host, &gate, diagnostics);
    let (mut plain, mut skipped, mut unexposed) = (Vec::new(), Vec::new(), Vec::new());
    let mut wanted: HashSet<usize> = roles.keys().copied().collect();
    for (index, name) in names::tool_names(&api.operations).into_iter().enumerate() {
        let role = roles.get(&index);
        if role == Some(&Role::Tool) {
            continue;
        }
        let source = &api.operations[index];
        match gate.admit_plain(index) {
            Ok(selected) => {
                wanted.insert(index);
                plain.push((name.prefixed(curation).beside(curation), selected));
            }
            Err(Refusal { kind, reason }) => {
                if kind == SkipKind::Unsupported {
                    wanted.insert(index);
                }
                unexposed.push(unexposed_route(source).into());
                if role.is_none() {
                    skipped.push(Skipped {
                        operation: source.route(),
                        kind,
                        reason,
                        rule: gate.rule_behind(kind, index, curation),
                    });
                }
            }
        }
    }
    noise::mark(api, &wanted, diagnostics);
    Selection {
        plan: Plan { named, plain },
        skipped,
        unexposed,
    }
}

/// The operations that are tools without being named.
fn included(
    api: &Api,
    curation: &Curation,
    judge: &RequestJudge<'_>,
    diagnostics: &mut Diagnostics,
) -> HashSet<usize> {
    match (&curation.include, &curation.tools) {
        (Some(Include::Matching(selectors)), _) => {
            let origin = curation.origin.child("include");
            selector::matching(
                selectors,
                Paths::Written,
                &origin,
                api,
                &judge.schemes,
                diagnostics,
            )
        }
        (None, Some(_)) => HashSet::new(),
        (Some(Include::All(_)), _) | (None, None) => (0..api.operations.len()).collect(),
    }
}

/// The curation's tools, and the role that they give each operation that they name.
fn named_tools<'a>(
    curation: &'a Curation,
    host: Option<&'a Curation>,
    gate: &Gate<'a>,
    diagnostics: &mut Diagnostics,
) -> (Vec<NamedTool<'a, Selected<'a>>>, HashMap<usize, Role>) {
    let mut tools = Vec::new();
    let mut roles = HashMap::new();
    // Each with the `api` that its steps in this API have.
    let mut entries = Vec::new();
    for (name, rule) in curation.tools.iter().flatten() {
        entries.push((name, rule, curation.tool_origin(name), &None));
    }
    if let Some(host) = host {
        for (name, rule) in host.tools.iter().flatten() {
            if rule.operation.is_none() && rule.steps.iter().any(|step| step.api == curation.label)
            {
                entries.push((name, rule, host.tool_origin(name), &curation.label));
            }
        }
    }
    for (name, rule, origin, here) in entries {
        let requests = if let Some(wanted) = &rule.operation {
            let origin = origin.child("operation");
            Requests::Single(gate.admit_named(wanted, rule, &origin, &mut roles, diagnostics))
        } else {
            let mut steps = Vec::new();
            for (index, step) in rule.steps.iter().enumerate() {
                if step.api != *here {
                    steps.push(None);
                    continue;
                }
                let origin = origin.child("steps").child(index).child("operation");
                steps.push(gate.admit_named(
                    &step.operation,
                    rule,
                    &origin,
                    &mut roles,
                    diagnostics,
                ));
            }
            Requests::Steps(steps)
        };
        tools.push(NamedTool {
            name,
            rule,
            requests,
        });
    }
    (tools, roles)
}

/// The guards that an operation must pass. Operations go by their position in the spec.
struct Gate<'a> {
    api: &'a Api,
    judge: &'a RequestJudge<'a>,
    excluded: HashSet<usize>,
    included: HashSet<usize>,
}

impl<'a> Gate<'a> {
    fn admit_plain(&self, index: usize) -> Result<Selected<'a>, Refusal> {
        let source = &self.api.operations[index];
        if self.excluded.contains(&index) {
            return refuse(SkipKind::Excluded, "the curation excludes it");
        }
        if source.deprecated {
            return refuse(SkipKind::Deprecated, "the spec marks it as deprecated");
        }
        if let Some(extension) = source.hidden_by {
            return refuse(
                SkipKind::Internal,
                format!("the spec hides it with {extension}"),
            );
        }
        if !self.included.contains(&index) {
            return match credential_operation(self.api, source) {
                Some(reason) => refuse(SkipKind::Credential, reason),
                None => refuse(SkipKind::Excluded, "the curation does not name it"),
            };
        }
        let selected = self.admit(source, Options::default())?;
        // A curation that names such an operation may know better, or mend its arguments.
        if let Some(reason) = hopeless::reason(self.api, source) {
            return refuse(SkipKind::Unsupported, reason);
        }
        Ok(selected)
    }

    /// The part of the curation that keeps an operation from being a tool.
    fn rule_behind(&self, kind: SkipKind, index: usize, curation: &Curation) -> Option<String> {
        if kind != SkipKind::Excluded {
            return None;
        }
        if self.excluded.contains(&index) {
            let (operation, schemes) = (&self.api.operations[index], &self.judge.schemes);
            let selectors = selector::excluding(&curation.exclude, operation, schemes);
            return Some(format!("exclude: [{}]", selectors.join(", ")));
        }
        let rule = match curation.include {
            Some(_) => "not under `tools`, and nothing in `include` matches it",
            None => "not under `tools`, and there is no `include`",
        };
        Some(rule.to_owned())
    }

    /// Finds an operation that a tool names, and records its role even if it is refused.
    fn admit_named(
        &self,
        wanted: &str,
        rule: &'a ToolRule,
        origin: &Origin,
        roles: &mut HashMap<usize, Role>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Selected<'a>> {
        let index = selector::find(wanted, origin, &self.api.operations, diagnostics)?;
        let role = if rule.operation.is_some() {
            Role::Tool
        } else {
            Role::Step
        };
        let known = roles.entry(index).or_insert(role);
        *known = role.max(*known);
        if self.excluded.contains(&index) {
            diagnostics.error(
                origin,
                format!("`{wanted}` is named here, but `exclude` matches it"),
                "remove it here, or narrow the exclusion",
            );
        }
        match self.admit(&self.api.operations[index], Options::of(rule)) {
            Ok(selected) => return Some(selected),
            Err(Refusal {
                kind: SkipKind::Credential,
                reason,
            }) => diagnostics.error(
                origin,
                format!("`{wanted}` handles credentials: {reason}"),
                "if the model may use it, add `allow_credentials: <your reason>` to the tool",
            ),
            Err(Refusal { reason, .. }) => diagnostics.error(
                origin,
                format!("`{wanted}` cannot be called: {reason}"),
                "correct the spec, with an overlay if it is not yours",
            ),
        }
        None
    }

    /// The guards that hold whether or not the curation names the operation.
    fn admit(&self, source: &'a Operation, options: Options<'a>) -> Result<Selected<'a>, Refusal> {
        if !options.allows_credentials
            && let Some(reason) = self.judge.handles_credentials(source, options.media_type)
        {
            return refuse(SkipKind::Credential, reason);
        }
        if let Some(reason) = &source.unsupported {
            return refuse(SkipKind::Unsupported, reason);
        }
        Ok(Selected { source, options })
    }
}

fn refuse<T>(kind: SkipKind, reason: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal {
        kind,
        reason: reason.into(),
    })
}
