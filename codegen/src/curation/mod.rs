//! The curation file. Its doc comments become the descriptions in the file's JSON Schema.

mod credential;
mod read;
mod tool;

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use openapi2mcp_contract::Treatment;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::diagnostic::Origin;

pub(crate) use credential::*;
#[cfg(feature = "scaffold")]
pub(crate) use read::json_schema;
pub(crate) use read::load;
pub(crate) use tool::*;

/// Decides what the model can see and do.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "openapi2mcp curation", extend("required" = ["version"]))]
pub(crate) struct Curation {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    pub version: Option<u32>,
    /// The server's name, which prefixes the variables that it reads.
    pub name: Option<String>,
    /// What the model is told about the server as a whole.
    pub instructions: Option<String>,
    /// OpenAPI Overlay documents to apply to the spec first, relative to this file.
    pub overlays: Vec<String>,
    /// More APIs for the same server, each by the name that prefixes its tools and variables.
    pub apis: IndexMap<String, ApiRule>,
    /// By the name of a security scheme of the spec, or by a new name for one that it forgot.
    pub credentials: IndexMap<String, CredentialRule>,
    /// Sent with every request.
    pub headers: IndexMap<String, Header>,
    /// An expression over `reply` that marks a successful reply as an error.
    pub error_when: Option<String>,
    /// The member of every reply that holds what the spec declares, and alone comes back.
    pub envelope: Option<String>,
    /// The operations that become tools, besides those under `tools`.
    pub include: Option<Include>,
    /// Operations that are never a tool or a step.
    pub exclude: Vec<Selector>,
    pub fields: Fields,
    /// Tools by name.
    pub tools: Option<IndexMap<String, ToolRule>>,
    pub resources: Vec<ResourceRule>,
    /// Prompts by name.
    pub prompts: IndexMap<String, PromptRule>,
    /// The root of the file.
    #[serde(skip)]
    pub origin: Origin,
    /// What the file's paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The key under another curation's `apis` that brought this one in.
    #[serde(skip)]
    pub label: Option<String>,
    /// Where the tools were written that have since got a prefix, or come from another file.
    #[serde(skip)]
    pub tool_origins: HashMap<String, Origin>,
}

/// Another API of the same server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["spec"]))]
pub(crate) struct ApiRule {
    /// Its OpenAPI document: a file, relative to this one.
    pub spec: String,
    /// Its own curation, relative to this file.
    pub curation: Option<String>,
}

impl Curation {
    /// Each overlay's file, with the place that names it.
    pub fn overlay_files(&self) -> Vec<(PathBuf, Origin)> {
        let section = self.origin.child("overlays");
        let overlays = self.overlays.iter().enumerate();
        overlays
            .map(|(index, path)| (self.folder.join(path), section.child(index)))
            .collect()
    }

    pub fn names_tool(&self, name: &str) -> bool {
        self.tools
            .as_ref()
            .is_some_and(|tools| tools.contains_key(name))
    }

    pub fn tool_origin(&self, name: &str) -> Origin {
        match self.tool_origins.get(name) {
            Some(origin) => origin.clone(),
            None => self.origin.child("tools").child(name),
        }
    }

    pub fn sets_header(&self, name: &str) -> bool {
        self.headers
            .keys()
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "this needs text, or one of `env`, `claim` and `value`"
)]
pub(crate) enum Header {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
    Pinned(Pinned),
}

/// A value that the server sets.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(crate) struct Pinned {
    /// Always this value.
    #[serde(deserialize_with = "present")]
    pub value: Option<Value>,
    /// The value of this variable.
    pub env: Option<String>,
    /// This claim of the verified HTTP caller.
    pub claim: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "this needs `all`, or a list of selectors such as `{tag: orders}`"
)]
pub(crate) enum Include {
    All(All),
    Matching(Vec<Selector>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum All {
    All,
}

/// The operations that match every key given. Values may hold `*`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Selector {
    /// An operation id, or a method and a path.
    pub operation: Option<String>,
    pub tag: Option<String>,
    /// `*` stays within a segment, and `**` spans any number.
    pub path: Option<String>,
    pub method: Option<String>,
    /// A security scheme, or `any` for everything that needs a credential.
    pub security: Option<String>,
    /// `true` for the operations that only read, by their method and their words.
    pub read_only: Option<bool>,
}

/// Rules for the fields of every reply, each `Schema.property` or a bare name or glob.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Fields {
    /// Removed. Wins over `mask` and `allow`.
    pub withhold: Vec<String>,
    /// Shown as `[withheld]` and the last four characters. Wins over `allow`.
    pub mask: Vec<String>,
    /// Shown, although the filter would withhold it.
    pub allow: Vec<String>,
    /// What becomes of contact data.
    pub personal: Personal,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Personal {
    #[default]
    Keep,
    Mask,
    Withhold,
}

impl From<Personal> for Treatment {
    fn from(personal: Personal) -> Self {
        match personal {
            Personal::Keep => Self::Allow,
            Personal::Mask => Self::Mask,
            Personal::Withhold => Self::Withhold,
        }
    }
}

/// Something that the client can read by URI: a read-only tool's result, or a file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ResourceRule {
    /// May hold `{argument}` for each argument of the tool.
    pub uri: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub tool: Option<String>,
    /// A text file, relative to this one. It is built into the server.
    pub file: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PromptRule {
    pub description: Option<String>,
    pub arguments: IndexMap<String, PromptArgument>,
    /// A template over the arguments.
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "this needs a description, or a schema with `description`, `enum` or `optional`"
)]
pub(crate) enum PromptArgument {
    Description(String),
    Schema(Box<InputSchema>),
}

/// Tells a null that was written from a key that was not.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
