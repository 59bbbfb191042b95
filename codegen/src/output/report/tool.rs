//! One tool's contract, spelled out for a reader. See [`ToolEntry::new`].

use openapi2mcp_contract::size::json_size;
use openapi2mcp_contract::{
    Applies, Contracts, Credential, CredentialKind, Definitions, Input, Operation, Paging, Schema,
    Source, Step, Target, Text, Tool, Treatment, Type, Work, listing,
};
use serde::Serialize;
use serde_json::Value;

use super::reply::Reply;
use crate::compiled::Compiled;

#[derive(Serialize)]
pub(super) struct ToolEntry<'a> {
    pub name: &'a str,
    pub operations: &'a [String],
    pub description: &'a str,
    pub tags: &'a [Text],
    /// `read`, `write` or `destructive`.
    pub effect: &'static str,
    pub arguments: Vec<Argument<'a>>,
    /// What the server puts into the requests.
    pub adds: Vec<Addition>,
    pub dropped: Vec<Dropped<'a>>,
    pub steps: Vec<StepEntry<'a>>,
    #[serde(flatten)]
    pub reply: Reply<'a>,
    /// What the `allow` rules in force name, whether the spec declares it or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    pub size: Size,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paging: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub scopes: &'a [Text],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_credentials: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follow_redirects: bool,
}

#[derive(Serialize)]
pub(super) struct Argument<'a> {
    pub name: &'a str,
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

#[derive(PartialEq, Serialize)]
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
pub(super) struct StepEntry<'a> {
    pub id: &'a str,
    pub operation: String,
    pub arguments: indexmap::IndexMap<&'a str, &'a Value>,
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

impl<'a> ToolEntry<'a> {
    pub fn new(compiled: &'a Compiled, tool: &'a Tool) -> Self {
        let definitions = &compiled.contracts.definitions;
        let details = compiled.details.get(&*tool.name);
        let dropped = details.into_iter().flat_map(|details| &details.dropped);
        Self {
            name: &tool.name,
            operations: details.map_or(&[], |details| &details.operations),
            description: &tool.description,
            tags: &tool.tags,
            effect: tool.effect().word(),
            arguments: tool
                .arguments()
                .map(|input| argument(tool, input, definitions))
                .collect(),
            adds: additions(&compiled.contracts, tool),
            dropped: dropped
                .map(|(name, reason)| Dropped { name, reason })
                .collect(),
            steps: match &tool.work {
                Work::Task(task) => task.steps.iter().map(step).collect(),
                _ => Vec::new(),
            },
            reply: Reply::new(compiled, tool),
            allow: allow_rules(&compiled.contracts, tool),
            size: size(tool, definitions),
            paging: tool.paging.as_deref().map(paging),
            confirm: tool.confirm.as_deref(),
            scopes: &tool.scopes,
            allow_credentials: details.and_then(|details| details.allow_credentials.as_deref()),
            follow_redirects: tool.follow_redirects,
        }
    }
}

fn argument<'a>(tool: &Tool, input: &'a Input, definitions: &Definitions) -> Argument<'a> {
    Argument {
        name: &input.name,
        kind: type_word(input.schema.get(), definitions),
        required: tool.requires(input),
        place: input.place.word(),
        wire: (*input.wire != *input.name).then_some(&input.wire),
        default: input.default.as_deref(),
    }
}

fn type_word(schema: &Schema, definitions: &Definitions) -> String {
    let word = |schema: &Schema| match schema.kind {
        _ if schema.is_file() => "file",
        _ if !schema.choices.is_empty() => "enum",
        None if !schema.any_of.is_empty() => "union",
        kind => kind.map_or("any", Type::word),
    };
    let schema = definitions.resolve(schema);
    match &schema.items {
        Some(items) => format!("{}[]", word(definitions.resolve(items))),
        None => word(schema).to_owned(),
    }
}

fn additions(contracts: &Contracts, tool: &Tool) -> Vec<Addition> {
    let credentials = tool
        .operations()
        .flat_map(|operation| credentials(contracts, operation));
    let headers = contracts
        .headers
        .iter()
        .map(|(name, source)| (format!("header {name}"), source, false));
    let pinned =
        headers
            .chain(tool.all_inputs().flat_map(pins))
            .filter_map(|(what, source, is_default)| {
                let from =
                    origin(contracts, source)? + if is_default { ", unless given" } else { "" };
                Some(Addition { what, from })
            });
    let mut all = Vec::new();
    for addition in credentials.chain(pinned) {
        if !all.contains(&addition) {
            all.push(addition);
        }
    }
    all
}

/// Each place in an input that the server fills, and whether the model may overrule it.
fn pins(input: &Input) -> impl Iterator<Item = (String, &Source, bool)> {
    let name = || format!("{} {}", input.place.word(), input.wire);
    let whole = input
        .source
        .iter()
        .map(move |source| (name(), &**source, false));
    whole.chain(input.pins.iter().map(move |pin| {
        (
            format!("{}.{}", name(), pin.path.join(".")),
            &pin.source,
            pin.is_default,
        )
    }))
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

fn credentials<'a>(
    contracts: &'a Contracts,
    operation: &'a Operation,
) -> impl Iterator<Item = Addition> + 'a {
    contracts.credentials.iter().filter_map(|credential| {
        let names = |alternative: &Vec<Text>| alternative.contains(&credential.name);
        let is_named = operation.security.iter().any(names);
        let is_needed = match credential.applies {
            Applies::Always => true,
            Applies::WhereNamed if !is_named => return None,
            _ => is_named && operation.security.iter().all(names),
        };
        let from = credential.to_set() + if is_needed { "" } else { ", if set" };
        Some(Addition {
            what: placement(&credential.kind)?,
            from,
        })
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

fn step(step: &Step) -> StepEntry<'_> {
    StepEntry {
        id: &step.id,
        operation: step.operation.route(),
        arguments: step
            .arguments
            .iter()
            .map(|(name, template)| (&**name, template))
            .collect(),
        poll: step.poll.as_ref().map(|poll| {
            let fail = poll
                .fail
                .as_ref()
                .map_or(String::new(), |fail| format!("; fails if {fail}"));
            let [every, timeout] = [poll.every, poll.timeout].map(humantime::format_duration);
            format!(
                "every {every} for up to {timeout}, until {}{fail}",
                poll.until
            )
        }),
        require: step.require.as_ref().map(|(that, _)| &**that),
    }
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
