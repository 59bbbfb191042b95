//! One thing that the model can ask for.

use serde_json::Value;

use super::{FieldRule, Input, Keep, LazySchema, Operation, Paging, Schema, Step, Task, Text};

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: Text,
    /// A name that works too, and is never listed.
    pub alias: Option<Text>,
    pub title: Option<Text>,
    pub description: Text,
    /// The spec's tags, which search ranks by.
    pub tags: Vec<Text>,
    pub read_only: bool,
    pub destructive: bool,
    /// It is `destructive` only so that a host asks first. A server sets this as it starts.
    pub is_only_marked: bool,
    pub idempotent: bool,
    /// Stays in the listing when the other tools are only searched.
    pub listed: bool,
    /// What an HTTP caller needs to see and call it.
    pub scopes: Vec<Text>,
    /// The arguments that its audit lines hold.
    pub audit: Vec<Text>,
    /// A template of the question that the person must agree to first.
    pub confirm: Option<Text>,
    /// Redirects to other origins are followed, with no credential.
    pub follow_redirects: bool,
    pub paging: Option<Box<Paging>>,
    pub keep: Option<Box<Keep>>,
    /// The only dotted paths that come back; empty keeps all.
    pub select: Vec<Text>,
    /// The names and declared types of what `select` or a task's `output` gives.
    pub result_schema: Option<LazySchema>,
    /// The reply's headers that the curation asks for, in lower case.
    pub headers: Vec<Text>,
    pub rules: Vec<FieldRule>,
    pub max_bytes: Option<usize>,
    /// The outlines that its reply may have.
    pub gives: Vec<Text>,
    /// Its reply is a list of those.
    pub gives_list: bool,
    /// For each id that it takes, the tools that give it, best first.
    pub ids_from: Vec<Vec<Text>>,
    pub work: Work,
}

#[derive(Clone, Debug)]
pub enum Work {
    Request(Box<Operation>),
    Task(Box<Task>),
    /// Hand-written code, with its arguments.
    Custom(Vec<Input>),
}

/// What a call does to the API's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

impl Effect {
    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Destructive => "destructive",
        }
    }
}

impl Tool {
    #[inline(never)]
    pub fn new(name: impl Into<Text>, description: impl Into<Text>) -> Self {
        Self {
            name: name.into(),
            alias: None,
            title: None,
            description: description.into(),
            tags: Vec::new(),
            read_only: false,
            destructive: false,
            is_only_marked: false,
            idempotent: false,
            listed: false,
            scopes: Vec::new(),
            audit: Vec::new(),
            confirm: None,
            follow_redirects: false,
            paging: None,
            keep: None,
            select: Vec::new(),
            result_schema: None,
            headers: Vec::new(),
            rules: Vec::new(),
            max_bytes: None,
            gives: Vec::new(),
            gives_list: false,
            ids_from: Vec::new(),
            work: Work::Custom(Vec::new()),
        }
    }

    setters! {
        some alias: Text,
        some title: Text,
        push tag: Text => tags,
        flag read_only,
        flag destructive,
        flag idempotent,
        flag listed,
        push scope: Text => scopes,
        push audit: Text => audit,
        some confirm: Text,
        flag follow_redirects,
        some paging: Box<Paging>,
        some keep: Box<Keep>,
        some result_schema: LazySchema,
        push header: Text => headers,
        push rule: FieldRule => rules,
        push gives: Text => gives,
        flag gives_list,
    }

    pub fn select(mut self, paths: &[&'static str]) -> Self {
        self.select.extend(paths.iter().copied().map(Text::from));
        self
    }

    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = Some(bytes);
        self
    }

    #[inline(never)]
    pub fn request(mut self, operation: Operation) -> Self {
        self.work = Work::Request(Box::new(operation));
        self
    }

    pub fn task(mut self, task: Task) -> Self {
        self.work = Work::Task(Box::new(task));
        self
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }

    /// The name that no better rule for names changes.
    pub fn lasting_name(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.name)
    }

    /// The first line of the description.
    pub fn summary(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    pub fn effect(&self) -> Effect {
        match (self.read_only, self.destructive) {
            (true, _) => Effect::Read,
            (false, false) => Effect::Write,
            (false, true) => Effect::Destructive,
        }
    }

    /// Where a paged reply has its list, unless it is the list.
    pub fn items_path(&self) -> Option<&str> {
        self.paging.as_ref()?.items.as_deref()
    }

    /// The headers that come back because the spec makes them part of the reply.
    pub fn declared_headers(&self) -> &[Text] {
        match self.operations().last() {
            Some(last) if self.select.is_empty() && self.output().is_none() => &last.reply_headers,
            _ => &[],
        }
    }

    pub fn steps(&self) -> &[Step] {
        match &self.work {
            Work::Task(task) => &task.steps,
            _ => &[],
        }
    }

    /// Whether the person is asked, before the call or before one of its steps.
    pub fn asks(&self) -> bool {
        self.confirm.is_some() || self.steps().iter().any(|step| step.confirm.is_some())
    }

    /// The template that stands in place of a task's last reply.
    pub fn output(&self) -> Option<&Value> {
        match &self.work {
            Work::Task(task) => task.output.as_ref(),
            _ => None,
        }
    }

    /// A task's own inputs, and then those of each request to its own API.
    pub fn all_inputs(&self) -> impl Iterator<Item = &Input> {
        let own = match &self.work {
            Work::Request(_) => &[],
            Work::Task(_) | Work::Custom(_) => self.inputs(),
        };
        let sent = self
            .own_operations()
            .flat_map(|operation| &operation.inputs);
        own.iter().chain(sent)
    }

    /// The tool's own inputs, those that the server sets included.
    pub fn inputs(&self) -> &[Input] {
        match &self.work {
            Work::Request(operation) => &operation.inputs,
            Work::Task(task) => &task.inputs,
            Work::Custom(inputs) => inputs,
        }
    }

    /// The inputs that the model is asked for.
    pub fn arguments(&self) -> impl Iterator<Item = &Input> {
        self.inputs()
            .iter()
            .filter(|input| input.is_argument() && input.repeats.is_none())
    }

    /// The request that takes undeclared arguments, and the schema that they have together.
    pub fn others(&self) -> Option<(&Operation, &Schema)> {
        match &self.work {
            Work::Request(operation) => Some((operation, operation.others.as_ref()?.get())),
            Work::Task(_) | Work::Custom(_) => None,
        }
    }

    /// Whether every call must give this argument.
    pub fn requires(&self, input: &Input) -> bool {
        match &self.work {
            Work::Request(operation) => operation.requires(input),
            Work::Task(_) | Work::Custom(_) => input.required && input.default.is_none(),
        }
    }

    /// Its operations, and the read that is paired with its write.
    pub fn all_operations(&self) -> impl Iterator<Item = &Operation> {
        self.operations()
            .chain(self.keep.as_ref().map(|keep| &keep.read))
    }

    /// The requests that do a call's work, in order.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        let (only, steps) = match &self.work {
            Work::Request(operation) => (Some(&**operation), &[][..]),
            Work::Task(task) => (None, &task.steps[..]),
            Work::Custom(_) => (None, &[][..]),
        };
        only.into_iter()
            .chain(steps.iter().map(|step| &step.operation))
    }
}
