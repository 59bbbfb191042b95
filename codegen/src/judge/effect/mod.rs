//! What calling an operation does to the API's data.

mod verbs;

use openapi2mcp_contract::{Effect, Method};

use crate::curation::ToolRule;
use crate::spec::model::Operation;

/// What a tool's annotations promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Behaviour {
    pub effect: Effect,
    /// A second call changes nothing more.
    pub is_idempotent: bool,
}

impl Behaviour {
    pub const READ: Self = Self {
        effect: Effect::Read,
        is_idempotent: true,
    };

    pub fn of(operation: &Operation) -> Self {
        let effect = verbs::effect(operation);
        let is_idempotent =
            effect == Effect::Read || matches!(operation.method, Method::Put | Method::Delete);
        Self {
            effect,
            is_idempotent,
        }
    }

    /// Of one request and then another: the worse of the two.
    pub fn and(self, next: Self) -> Self {
        let effect = match (self.effect, next.effect) {
            (Effect::Destructive, _) | (_, Effect::Destructive) => Effect::Destructive,
            (Effect::Write, _) | (_, Effect::Write) => Effect::Write,
            (Effect::Read, Effect::Read) => Effect::Read,
        };
        Self {
            effect,
            is_idempotent: self.is_idempotent && next.is_idempotent,
        }
    }

    /// What the curation says wins over what the spec suggests.
    pub fn curated(self, rule: &ToolRule) -> Self {
        let effect = match (rule.read_only, rule.destructive, self.effect) {
            (Some(true), _, _) => Effect::Read,
            (_, Some(true), _) => Effect::Destructive,
            (Some(false), _, Effect::Read) | (_, Some(false), Effect::Destructive) => Effect::Write,
            (_, _, judged) => judged,
        };
        let is_idempotent = self.is_idempotent || effect == Effect::Read;
        Self {
            effect,
            is_idempotent: rule.idempotent.unwrap_or(is_idempotent),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(method: Method) -> Behaviour {
        Behaviour::of(&Operation {
            method,
            ..Operation::default()
        })
    }

    #[test]
    fn steps_together_are_as_bad_as_the_worst() {
        assert_eq!(of(Method::Get).and(of(Method::Put)), of(Method::Put));
        let both = of(Method::Delete).and(of(Method::Post));
        assert_eq!(
            (both.effect, both.is_idempotent),
            (Effect::Destructive, false)
        );
    }

    #[test]
    fn the_curation_has_the_last_word() {
        let cases = [
            (Method::Post, Some(true), None, Effect::Read, true),
            (Method::Get, Some(false), None, Effect::Write, true),
            (Method::Get, None, Some(true), Effect::Destructive, true),
            (Method::Get, None, Some(false), Effect::Read, true),
            (Method::Delete, Some(false), None, Effect::Destructive, true),
            (Method::Delete, None, Some(false), Effect::Write, true),
            (Method::Post, None, None, Effect::Write, false),
        ];
        for (method, read_only, destructive, effect, is_idempotent) in cases {
            let rule = ToolRule {
                read_only,
                destructive,
                ..ToolRule::default()
            };
            assert_eq!(
                of(method).curated(&rule),
                Behaviour {
                    effect,
                    is_idempotent
                }
            );
        }
    }
}
