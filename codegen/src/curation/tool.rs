//! The entries under `tools` in a curation file.

use indexmap::IndexMap;
use openapi2mcp_contract::Type;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Number, Value};

use super::{Pinned, present};

/// One operation with changes, or a task of several steps.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolRule {
    /// An operation id, or a method and a path.
    pub operation: Option<String>,
    /// The key under `apis` of the API whose operations the tool calls.
    pub api: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub read_only: Option<bool>,
    pub destructive: Option<bool>,
    /// An idempotent request is tried again after a passing failure.
    pub idempotent: Option<bool>,
    /// Stays in the listing when a large API's tools are searched.
    pub listed: bool,
    /// Which of the operation's media types to send, or else to ask for.
    pub media_type: Option<String>,
    /// What an HTTP caller needs to see and call the tool.
    pub scopes: Vec<String>,
    /// The arguments that go into the audit log. None may be a secret.
    pub audit: Vec<String>,
    /// Why this tool may use an operation that handles credentials.
    pub allow_credentials: Option<String>,
    /// Follows redirects to other origins, carrying no credential.
    pub follow_redirects: bool,
    /// In place of the file's own `error_when`.
    pub error_when: Option<String>,
    /// In place of the file's own `envelope`; `false` for none.
    pub envelope: Option<EnvelopeRule>,
    /// Leaves the spec's rules on values and unknown keys to the API.
    pub loose: bool,
    /// A question over `input` that the person must agree to before any request.
    pub confirm: Option<String>,
    /// What a PUT or a PATCH keeps of the stored resource, which the server reads first.
    pub keep: Option<KeepRule>,
    /// By argument name. A dotted path reaches inside one.
    pub arguments: IndexMap<String, ArgumentRule>,
    pub paginate: Option<Paginate>,
    pub result: ResultRule,
    /// A task's arguments, which its expressions read as `input`.
    pub input: IndexMap<String, InputSchema>,
    pub steps: Vec<StepRule>,
    /// A task's result, with `{{ }}` over filtered replies. By default the last reply.
    pub output: Option<Value>,
}

impl ToolRule {
    pub fn is_task(&self) -> bool {
        !self.steps.is_empty()
    }

    /// The keys of the arguments that are `loose`, or `*` for all.
    pub fn loose_keys(&self) -> Vec<String> {
        if self.loose {
            return vec!["*".to_owned()];
        }
        let loose = self.arguments.iter().filter(|(_, rule)| rule.loose);
        loose.map(|(key, _)| key.clone()).collect()
    }

    pub fn step_ids(&self) -> Vec<&str> {
        self.steps.iter().map(|step| &*step.id).collect()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "this needs a member's name, or `false`")]
pub(crate) enum EnvelopeRule {
    Member(String),
    Flag(#[schemars(extend("const" = false))] bool),
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KeepRule {
    /// What the model could not see or give. This is the default.
    Withheld,
    /// Every member that the model does not give.
    All,
    /// Nothing, and the server does not read.
    None,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(crate) struct ArgumentRule {
    /// The name that the model sees.
    pub name: Option<String>,
    pub description: Option<String>,
    pub required: Option<bool>,
    /// Sent when the model gives nothing.
    #[serde(deserialize_with = "present")]
    pub default: Option<Value>,
    /// Never shown, and sent only if it has a `default`.
    pub hide: bool,
    /// Whether a path value may span segments, be empty and end in a slash.
    pub slashes: Option<bool>,
    /// Leaves the spec's rules on this value to the API. The keywords here still hold.
    pub loose: bool,
    /// Rules out the other types that the spec allows.
    #[serde(rename = "type")]
    pub kind: Option<InputType>,
    /// Narrows each item of a list.
    pub items: Option<Bounds>,
    #[serde(flatten)]
    pub pinned: Pinned,
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// The keywords of JSON Schema that narrow a value.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Bounds {
    #[serde(rename = "enum")]
    pub choices: Option<Vec<Value>>,
    #[serde(rename = "const")]
    pub only: Option<Value>,
    pub format: Option<String>,
    pub minimum: Option<Number>,
    pub maximum: Option<Number>,
    pub exclusive_minimum: Option<Number>,
    pub exclusive_maximum: Option<Number>,
    pub multiple_of: Option<Number>,
    pub min_length: Option<u32>,
    pub max_length: Option<u32>,
    pub pattern: Option<String>,
    pub min_items: Option<u32>,
    pub max_items: Option<u32>,
    pub unique_items: bool,
    pub min_properties: Option<u32>,
    pub max_properties: Option<u32>,
}

/// The JSON Schema of one input. It is required unless it has a `default` or is `optional`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "a schema, such as `{type: string}`"
)]
#[schemars(deny_unknown_fields)]
pub(crate) struct InputSchema {
    #[serde(rename = "type")]
    pub kind: Option<InputTypes>,
    /// Shown if there is no `description`.
    pub title: Option<String>,
    pub description: Option<String>,
    /// Added to the description.
    pub examples: Vec<Value>,
    #[serde(deserialize_with = "present")]
    pub default: Option<Value>,
    pub optional: bool,
    pub nullable: bool,
    pub items: Option<Box<InputSchema>>,
    pub properties: IndexMap<String, InputSchema>,
    pub required: Option<Required>,
    pub additional_properties: Option<Others>,
    pub any_of: Vec<InputSchema>,
    /// Read as `anyOf`.
    pub one_of: Vec<InputSchema>,
    #[serde(flatten)]
    pub bounds: Bounds,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "this needs `false` or a schema")]
pub(crate) enum Others {
    Allowed(bool),
    Schema(Box<InputSchema>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "this needs a list of properties, `true` or `false`"
)]
pub(crate) enum Required {
    /// The properties that an object must have.
    Properties(Vec<String>),
    /// Whether the input must be given.
    Itself(bool),
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "this needs string, integer, number, boolean, array or object"
)]
pub(crate) enum InputTypes {
    One(InputType),
    Several(Vec<InputType>),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum InputType {
    Null,
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl From<InputType> for Type {
    fn from(kind: InputType) -> Self {
        match kind {
            InputType::Null => Self::Null,
            InputType::String => Self::String,
            InputType::Integer => Self::Integer,
            InputType::Number => Self::Number,
            InputType::Boolean => Self::Boolean,
            InputType::Array => Self::Array,
            InputType::Object => Self::Object,
        }
    }
}

/// Gathers several pages into `{"items": [...]}`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Paginate {
    pub by: PaginateBy,
    /// The argument that picks a page, or a dotted path into one. The model no longer sees it.
    pub argument: Option<String>,
    /// An expression over `reply` for the next cursor or link. A link defaults to the `Link` header.
    pub next: Option<String>,
    /// The dotted path of the list in a reply, unless the reply is the list.
    pub items: Option<String>,
    /// The most items in one result (100), or in a step's whole list (1,000).
    pub max_items: Option<std::num::NonZeroUsize>,
    /// The first page number (1) or offset (0).
    pub first: Option<u64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PaginateBy {
    Cursor,
    Link,
    Page,
    Offset,
}

/// What may come back. A rule is a dotted path, a `Schema.property`, or a bare name or glob.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ResultRule {
    /// The only dotted paths that come back.
    pub select: Option<Vec<String>>,
    pub withhold: Vec<String>,
    pub mask: Vec<String>,
    pub allow: Vec<String>,
    /// Headers of the reply that come back in `_headers`. Under `select` no others do.
    pub headers: Vec<String>,
    /// The most bytes in a result; by default 40,000.
    pub max_bytes: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StepRule {
    /// The name of this step's reply in expressions.
    pub id: String,
    /// An operation id, or a method and a path.
    pub operation: String,
    /// In place of the tool's `api`. The server's own name means the main API.
    pub api: Option<String>,
    /// Values with `{{ }}` over `input` and earlier steps, or `{env: ...}` or `{claim: ...}`.
    pub arguments: IndexMap<String, Value>,
    /// The path arguments whose values may span segments.
    pub slashes: Vec<String>,
    /// An expression for a list. The step runs for each `item`, and gives the list of replies.
    pub for_each: Option<String>,
    /// With more items to run than this, none is run. By default 100.
    pub max: Option<usize>,
    /// An expression without which the step, or the item, is skipped. Its value is then none.
    pub when: Option<String>,
    /// Gathers every page. The step gives the list.
    pub paginate: Option<Paginate>,
    /// Statuses that are no failure. Expressions read them as `_status`.
    pub accept: Vec<u16>,
    /// A question over `input` and earlier replies that the person must agree to before this step.
    pub confirm: Option<String>,
    /// For a POST that only searches or rehearses.
    pub read_only: Option<bool>,
    pub require: Option<Require>,
    pub poll: Option<PollRule>,
}

/// Stops the task after this step unless an expression holds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Require {
    pub that: String,
    /// The error for the model.
    #[serde(rename = "else")]
    pub otherwise: Option<String>,
}

/// Repeats this step until an expression holds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PollRule {
    pub until: String,
    /// An expression that means the job has failed.
    pub fail: Option<String>,
    /// By default 2s.
    pub every: Option<String>,
    /// By default 1m. The last reply is then returned with a notice.
    pub timeout: Option<String>,
}
