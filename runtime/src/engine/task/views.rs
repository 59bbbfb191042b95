//! Arguments and conditions see earlier replies whole, so that a secret can pass from one request
//! to the next. Whatever becomes text for the model or the person sees them filtered.

use openapi2mcp_contract::expression::{Operand, Scope};
use serde_json::Value;

use super::failed;
use crate::error::Error;

#[derive(Clone)]
pub(super) struct Views {
    pub whole: Scope,
    pub shown: Scope,
}

/// One value in both views.
#[derive(Clone, Default)]
pub(super) struct Seen {
    pub whole: Operand,
    pub shown: Operand,
}

impl Views {
    pub fn new(input: &Value) -> Self {
        let whole = Scope::with("input", input);
        Self {
            shown: whole.clone(),
            whole,
        }
    }

    pub fn set(&mut self, name: &str, value: Seen) {
        self.whole.set(name, value.whole);
        self.shown.set(name, value.shown);
    }

    pub fn prose(&self) -> Scope {
        self.shown.clone().for_prose()
    }

    pub fn holds(&self, expression: &str) -> Result<bool, Error> {
        let holds = self.whole.holds(expression);
        holds.map_err(|cause| failed(&cause, expression))
    }

    pub fn requires(&self, expression: &str) -> Result<bool, Error> {
        let holds = self.whole.requires(expression);
        holds.map_err(|cause| failed(&cause, expression))
    }
}

impl FromIterator<Self> for Seen {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        let pairs = items.into_iter().map(|item| (item.whole, item.shown));
        let (whole, shown): (Vec<_>, Vec<_>) = pairs.unzip();
        Self {
            whole: whole.into(),
            shown: shown.into(),
        }
    }
}
