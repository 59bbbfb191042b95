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
    /// The API that it calls, if that is not its tool's.
    pub api: Option<Text>,
    pub operation: Operation,
    /// JSON whose strings are templates, by argument name.
    pub arguments: Vec<(Text, Value)>,
    pub for_each: Option<ForEach>,
    /// An expression without which the step, or one of its items, is skipped.
    pub when: Option<Text>,
    /// A template of the question that the person must agree to first.
    pub confirm: Option<Text>,
    /// Here `max_items` is the most that the whole list may have.
    pub paging: Option<Box<Paging>>,
    /// The statuses that are no failure.
    pub accept: Vec<u16>,
    /// It changes nothing, whatever its method suggests.
    pub read_only: bool,
    pub poll: Option<Poll>,
    /// An expression that must hold after the step, and a template of the error if it does not.
    pub require: Option<(Text, Text)>,
}

impl Step {
    pub fn new(id: impl Into<Text>, operation: Operation) -> Self {
        Self {
            id: id.into(),
            api: None,
            operation,
            arguments: Vec::new(),
            for_each: None,
            when: None,
            confirm: None,
            paging: None,
            accept: Vec::new(),
            read_only: false,
            poll: None,
            require: None,
        }
    }

    setters! {
        some api: Text,
        some when: Text,
        some confirm: Text,
        some paging: Box<Paging>,
        flag read_only,
        some poll: Poll,
    }

    pub fn for_each(mut self, list: impl Into<Text>, max: usize) -> Self {
        let list = list.into();
        self.for_each = Some(ForEach { list, max });
        self
    }

    pub fn accept(mut self, status: u16) -> Self {
        self.accept.push(status);
        self
    }

    pub fn is_read(&self) -> bool {
        self.read_only || self.operation.is_read()
    }

    pub fn argument(mut self, name: impl Into<Text>, template: impl Into<Value>) -> Self {
        self.arguments.push((name.into(), template.into()));
        self
    }

    pub fn require(mut self, that: impl Into<Text>, otherwise: impl Into<Text>) -> Self {
        self.require = Some((that.into(), otherwise.into()));
        self
    }
}

/// Runs a step once for each item of a list.
#[derive(Clone, Debug)]
pub struct ForEach {
    /// An expression.
    pub list: Text,
    /// With more items to run than this, none is run.
    pub max: usize,
}

impl ForEach {
    /// What expressions call the item.
    pub const ITEM: &str = "item";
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
    /// Common hosts cancel a call after this, whatever its progress.
    #[doc(hidden)]
    pub const HOSTS_WAIT: Duration = Duration::from_secs(300);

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
