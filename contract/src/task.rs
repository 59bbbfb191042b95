//! Work of more than one request: steps, polls and pages.

use std::time::Duration;

use serde_json::Value;

use super::{Input, Operation, Text};

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub inputs: Vec<Input>,
    pub steps: Vec<Step>,
    /// JSON whose strings are templates. `None` returns the last reply.
    pub output: Option<Value>,
}

impl Task {
    pub fn new() -> Self {
        Self::default()
    }

    setters!(push input: Input => inputs, push step: Step => steps, some output: Value);
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The name of its reply in later expressions.
    pub id: Text,
    pub operation: Operation,
    /// JSON whose strings are templates, by argument name.
    pub arguments: Vec<(Text, Value)>,
    pub poll: Option<Poll>,
    /// An expression that must hold after the step, and a template of the error if it does not.
    pub require: Option<(Text, Text)>,
}

impl Step {
    pub fn new(id: impl Into<Text>, operation: Operation) -> Self {
        Self {
            id: id.into(),
            operation,
            arguments: Vec::new(),
            poll: None,
            require: None,
        }
    }

    setters!(some poll: Poll);

    pub fn argument(mut self, name: impl Into<Text>, template: impl Into<Value>) -> Self {
        self.arguments.push((name.into(), template.into()));
        self
    }

    pub fn require(mut self, that: impl Into<Text>, otherwise: impl Into<Text>) -> Self {
        self.require = Some((that.into(), otherwise.into()));
        self
    }
}

/// Repeats a step until an expression holds.
#[derive(Clone, Debug)]
pub struct Poll {
    pub until: Text,
    pub fail: Option<Text>,
    pub every: Duration,
    pub timeout: Duration,
}

impl Poll {
    pub fn new(until: impl Into<Text>, every: Duration, timeout: Duration) -> Self {
        Self {
            until: until.into(),
            fail: None,
            every,
            timeout,
        }
    }

    setters!(some fail: Text);
}

/// Gathers the items of several pages into one result.
#[derive(Clone, Debug)]
pub struct Paging {
    pub kind: PagingKind,
    /// The input that picks a page, or a dotted path into one. The model does not see it, and a link
    /// needs none.
    pub argument: Option<Text>,
    /// An expression over `reply` for the next cursor or link. A link defaults to the `Link` header.
    pub next: Option<Text>,
    /// The dotted path of the list in a reply. `None` is the reply itself.
    pub items: Option<Text>,
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PagingKind {
    Cursor,
    Link,
    Page { first: u64 },
    Offset { first: u64 },
}

impl PagingKind {
    /// Whether the server works out the next page, and no reply names it.
    pub fn is_counted(self) -> bool {
        matches!(self, Self::Page { .. } | Self::Offset { .. })
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Cursor => "cursor",
            Self::Link => "link",
            Self::Page { .. } => "page",
            Self::Offset { .. } => "offset",
        }
    }
}

impl Paging {
    pub fn new(kind: PagingKind, max_items: usize) -> Self {
        Self {
            kind,
            argument: None,
            next: None,
            items: None,
            max_items,
        }
    }

    setters!(some argument: Text, some next: Text, some items: Text);
}
