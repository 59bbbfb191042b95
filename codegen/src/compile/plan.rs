//! Which tools there will be, and which operations each one calls.

use super::names::ToolName;
use crate::curation::ToolRule;

/// `R` stands for one use of an operation: first as it was selected, then as a built request.
pub(super) struct Plan<'a, R> {
    /// The entries of the curation's `tools`, in its order.
    pub named: Vec<NamedTool<'a, R>>,
    /// The operations that are tools as the spec has them, each with the tool's name.
    pub plain: Vec<(ToolName, R)>,
}

pub(super) struct NamedTool<'a, R> {
    pub name: &'a str,
    pub rule: &'a ToolRule,
    pub requests: Requests<R>,
}

/// `None` is an operation that was reported as unknown or forbidden.
pub(super) enum Requests<R> {
    Single(Option<R>),
    /// One for each of the rule's steps.
    Steps(Vec<Option<R>>),
}

impl<'a, R> Plan<'a, R> {
    /// Converts each use, those of named tools first.
    pub fn map<S>(self, mut convert: impl FnMut(R) -> S) -> Plan<'a, S> {
        let mut named = Vec::new();
        for NamedTool {
            name,
            rule,
            requests,
        } in self.named
        {
            let requests = match requests {
                Requests::Single(only) => Requests::Single(only.map(&mut convert)),
                Requests::Steps(steps) => Requests::Steps(
                    steps
                        .into_iter()
                        .map(|step| step.map(&mut convert))
                        .collect(),
                ),
            };
            named.push(NamedTool {
                name,
                rule,
                requests,
            });
        }
        let plain = self
            .plain
            .into_iter()
            .map(|(name, only)| (name, convert(only)))
            .collect();
        Plan { named, plain }
    }
}
