//! One tool's contract, spelled out for a reader. See [`ToolReport::new`].

use indexmap::{IndexMap, IndexSet};
use openapi2mcp_contract::size::json_size;
use openapi2mcp_contract::{
    Applies, Contracts, Credential, CredentialKind, Definitions, Effect, Input, Method, Operation,
    Paging, Poll, Schema, Source, Step, Target, Text, Tool, Treatment, Work, listing,
};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::reply::Reply;
use super::requests::{RequestReport, requests};
use crate::compiled::Compiled;

#[derive(Serialize)]
pub(super) struct ToolReport<'a> {
    pub name: &'a str,
    /// A name that works too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<&'a str>,
    /// Its key under `apis`, unless it is the main API's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<&'a str>,
    pub operations: &'a [String],
    pub requests: Vec<RequestReport<'a>>,
    pub description: &'a str,
    pub tags: &'a [Text],
    #[serde(serialize_with = "effect_word")]
    pub effect: Effect,
    pub arguments: Vec<Argument<'a>>,
    /// Where arguments go that the spec does not declare.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_arguments: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub loose: &'a [String],
    /// What the server puts into the requests.
    pub adds: IndexSet<Addition>,
    pub dropped: Vec<Dropped<'a>>,
    /// The tools that a search names for its ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ids_from: Vec<&'a str>,
    pub steps: Vec<StepReport<'a>>,
    #[serde(flatten)]
    pub reply: Reply<'a>,
    /// What the `allow` rules in force name, whether the spec declares it or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    pub size: Size,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paging: Option<String>,
    /// What a write that overwrites keeps of the stored resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub envelope: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub scopes: &'a [Text],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub audit: &'a [Text],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_credentials: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow_redirects: bool,
}

#[derive(Serialize)]
pub(super) struct Argument<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<&'a str>,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    #[serde(rename = "in")]
    pub place: &'static str,
    /// The API's name, where it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wire: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<&'a Value>,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct Addition {
    pub what: String,
    pub from: String,
}

/// An input that is no argument, because it is a secret.
#[derive(Serialize)]
pub(super) struct Dropped<'a> {
    pub name: &'a str,
    pub reason: &'a str,
}

#[derive(Serialize)]
pub(super) struct StepReport<'a> {
    pub id: &'a str,
    pub operation: String,
    pub arguments: IndexMap<&'a str, &'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub for_each: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paging: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<u16>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poll: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<&'a str>,
}

/// Bytes of compact JSON in a listing.
#[derive(Serialize)]
pub(super) struct Size {
    /// The three parts and the name.
    pub total: usize,
    pub description: usize,
    pub input_schema: usize,
    pub output_schema: usize,
    pub folded: bool,
}

impl<'a> ToolReport<'a> {
    pub fn new(compiled: &'a Compiled, tool: &'a Tool, reply: Reply<'a>) -> Self {
        let definitions = &compiled.contracts.definitions;
        let details = compiled.details.get(&*tool.name);
        let dropped = details.into_iter().flat_map(|details| &details.dropped);
        Self {
            name: &tool.name,
            alias: tool.alias.as_deref(),
            ids_from: tool.lookups(|_| true),
            api: compiled.contracts.label.as_deref(),
            operations: details.map_or(&[], |details| &details.operations),
            requests: requests(compiled, tool),
            description: &tool.description,
            tags: &tool.tags,
            effect: tool.effect(),
            arguments: tool
                .arguments()
                .map(|input| argument(tool, input, definitions))
                .collect(),
            other_arguments: tool
                .others()
                .map(|(operation, _)| operation.place_of_others().word()),
            loose: details.map_or(&[], |details| &details.loose),
            adds: all_additions(compiled, tool),
            dropped: dropped
                .map(|(name, reason)| Dropped { name, reason })
                .collect(),
            steps: match &tool.work {
                Work::Task(task) => task.steps.iter().map(step).collect(),
                _ => Vec::new(),
            },
            reply,
            allow: allow_rules(&compiled.contracts, tool),
            size: size(tool, definitions),
            paging: tool.paging.as_deref().map(paging),
            envelope: tool.operations().find_map(|own| own.envelope.as_deref()),
            keeps: keeps(tool),
            confirm: tool.confirm.as_deref(),
            scopes: &tool.scopes,
            audit: &tool.audit,
            allow_credentials: details.and_then(|details| details.allow_credentials.as_deref()),
            follow_redirects: tool.follow_redirects,
        }
    }
}

fn keeps(tool: &Tool) -> Option<String> {
    if let Some(keep) = &tool.keep {
        let kept = if keep.all {
            "all that is not given"
        } else {
            "what the model cannot see"
        };
        return Some(format!("{kept}, from {}", keep.read.route()));
    }
    match &tool.work {
        Work::Request(write)
            if tool.destructive && write.body.is_some() && write.method != Method::Delete =>
        {
            Some("nothing: a body with something withheld is refused".to_owned())
        }
        _ => None,
    }
}

fn effect_word<S: Serializer>(effect: &Effect, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(effect.word())
}

fn argument<'a>(tool: &Tool, input: &'a Input, definitions: &Definitions) -> Argument<'a> {
    Argument {
        name: &input.name,
        alias: input.alias.as_deref(),
        kind: type_word(input.schema.get(), definitions),
        required: tool.requires(input),
        place: input.place.word(),
        wire: (*input.wire != *input.name).then_some(&input.wire),
        default: input.default.as_deref(),
    }
}

pub(super) fn type_word(schema: &Schema, definitions: &Definitions) -> String {
    let schema = definitions.resolve(schema);
    match &schema.items {
        Some(items) => format!("{}[]", kind_word(definitions.resolve(items))),
        None => kind_word(schema).to_owned(),
    }
}

fn kind_word(schema: &Schema) -> &'static str {
    match schema.kind {
        _ if schema.is_file() => "file",
        _ if !schema.choices.is_empty() => "enum",
        Some(kind) => kind.word(),
        None if schema.any_of.is_empty() => "any",
        None => "union",
    }
}

/// What goes to another API than the tool's own is marked with that API's name.
fn all_additions(compiled: &Compiled, tool: &Tool) -> IndexSet<Addition> {
    let mut all = additions(&compiled.contracts, tool);
    for (api, part) in compiled.parts_of(tool) {
        let label = api.contracts.label.as_deref().unwrap_or_default();
        for Addition { what, from } in additions(&api.contracts, part) {
            let what = format!("{label}: {what}");
            all.insert(Addition { what, from });
        }
    }
    all
}

fn additions(contracts: &Contracts, tool: &Tool) -> IndexSet<Addition> {
    let mut all = IndexSet::new();
    for operation in tool.own_operations() {
        all.extend(
            contracts
                .credentials
                .iter()
                .filter_map(|each| credential(each, operation)),
        );
    }
    for (name, source) in &contracts.headers {
        all.extend(pinned(contracts, format!("header {name}"), source));
    }
    for input in tool.all_inputs() {
        let name = format!("{} {}", input.place.word(), input.wire);
        if let Some(source) = &input.source {
            all.extend(pinned(contracts, name.clone(), source));
        }
        if let Some(wire) = &input.repeats {
            all.insert(Addition {
                what: name.clone(),
                from: format!("the path's {wire}, unless {} is given", input.name),
            });
        }
        for pin in &input.pins {
            let what = format!("{name}.{}", pin.path.join("."));
            if let Some(mut addition) = pinned(contracts, what, &pin.source) {
                if pin.is_default {
                    addition.from += ", unless given";
                }
                all.insert(addition);
            }
        }
    }
    all
}

fn pinned(contracts: &Contracts, what: String, source: &Source) -> Option<Addition> {
    let from = origin(contracts, source)?;
    Some(Addition { what, from })
}

fn origin(contracts: &Contracts, source: &Source) -> Option<String> {
    match source {
        Source::Value(value) => Some(listing::shorten(&value.to_string(), 200).into_owned()),
        Source::Variable(name) => Some(name.to_string()),
        Source::Claim(name) => Some(format!("the caller's claim {name}")),
        Source::Credential(name) => contracts
            .credentials
            .iter()
            .find(|credential| credential.name == *name)
            .map(Credential::to_set),
        Source::Nothing => None,
    }
}

fn credential(credential: &Credential, operation: &Operation) -> Option<Addition> {
    let alternatives = &operation.security;
    let naming = alternatives
        .iter()
        .filter(|names| names.contains(&credential.name));
    let is_needed = match (credential.applies, naming.count()) {
        (Applies::Always, _) => true,
        (Applies::WhereNamed, 0) => return None,
        (Applies::WheneverSet, 0) => false,
        (_, count) => count == alternatives.len(),
    };
    let from = match &credential.login {
        Some(login) => format!("{}, with {}", login.route(), credential.to_set()),
        None if credential.exchange => "an exchange of the caller's token".to_owned(),
        None => credential.to_set(),
    };
    Some(Addition {
        what: placement(&credential.kind)?,
        from: from + if is_needed { "" } else { ", if set" },
    })
}

pub(super) fn placement(kind: &CredentialKind) -> Option<String> {
    kind.placement()
        .map(|(place, name, _)| format!("{} {name}", place.word()))
}

fn allow_rules(contracts: &Contracts, tool: &Tool) -> Vec<String> {
    let rules = contracts.rules.iter().chain(&tool.rules);
    let allowed = rules
        .filter(|rule| rule.treatment == Treatment::Allow)
        .map(|rule| match &rule.target {
            Target::Name(name) | Target::Path(name) => name.to_string(),
            Target::Member { shape, name } => format!("{shape}.{name}"),
        });
    allowed.collect()
}

fn step(step: &Step) -> StepReport<'_> {
    StepReport {
        id: &step.id,
        operation: step.route(),
        arguments: step
            .arguments
            .iter()
            .map(|(name, template)| (&**name, template))
            .collect(),
        for_each: (step.for_each.as_ref()).map(|each| format!("{}, up to {}", each.list, each.max)),
        when: step.when.as_deref(),
        confirm: step.confirm.as_deref(),
        paging: step.paging.as_deref().map(paging),
        accept: step.accept.clone(),
        read_only: step.read_only,
        poll: step.poll.as_ref().map(poll),
        require: step.require.as_ref().map(|(that, _)| &**that),
    }
}

fn poll(poll: &Poll) -> String {
    let [every, timeout] = [poll.every, poll.timeout].map(humantime::format_duration);
    let mut text = format!("every {every} for up to {timeout}, until {}", poll.until);
    if let Some(fail) = &poll.fail {
        text += &format!("; fails if {fail}");
    }
    text
}

fn paging(paging: &Paging) -> String {
    let by = paging.kind.word();
    format!("by {by}, up to {} items for each call", paging.max_items)
}

fn size(tool: &Tool, definitions: &Definitions) -> Size {
    let listed = listing::input_schema(tool, definitions);
    let note = if listed.folded {
        listing::FOLDED_NOTE.len()
    } else {
        0
    };
    let description = json_size(&tool.description, usize::MAX) + note;
    let input_schema = json_size(&listed.schema, usize::MAX);
    let output_schema =
        listing::output_schema(tool).map_or(0, |schema| json_size(&schema, usize::MAX));
    let total = tool.name.len() + description + input_schema + output_schema;
    Size {
        total,
        description,
        input_schema,
        output_schema,
        folded: listed.folded,
    }
}
